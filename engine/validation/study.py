"""Runs the checks on the model, on its reasons and on groups."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats
from engine.errors import InputError
from engine.parsing import category_key
from engine.validation import estimates, groups, interactions, reason_checks
from engine.validation.columns import Grouping, Outcome
from engine.validation.direction import Reversal, reversal
from engine.validation.effects import Effect, effect
from engine.validation.estimates import Estimate
from engine.validation.importance import Permutation, permutation
from engine.validation.price_subject import PriceSubject
from engine.validation.proxies import joint_auc, proxies
from engine.validation.sample import Advance, Sample
from engine.validation.support import Unseen, unseen_combinations

MAX_GROUPS = 16


@dataclass(frozen=True)
class ModelFigures:
    spread: float
    """The standard deviation of the raw score."""
    mean_contributions: dict[str, float]
    """Absolute, by feature, the largest first."""
    effects: dict[str, Effect]
    directed: list[str]
    """The features that were tried against their `better`."""
    reversals: list[Reversal]
    unseen: list[Unseen]
    pairs: list[interactions.Pair]
    surfaces: list[interactions.Surface]


@dataclass(frozen=True)
class ReasonFigures:
    cases: int
    frequencies: list[reason_checks.Frequency]
    remedies: dict[str, Estimate]
    """The share of cases by status."""
    holds: dict[str, int]
    by_score: int
    """The cases whose reasons are the score's alone. With too few, the checks below are not made."""
    fidelity: reason_checks.Fidelity | None
    consistency: reason_checks.Consistency | None
    stability: list[reason_checks.Stability]


def study_model(sample: Sample, advance: Advance) -> ModelFigures:
    subject, size, spread = sample.subject, sample.sizes.curves, float(sample.scores.std())
    names = [field.name for field in subject.fields]
    ranked = np.argsort(-sample.importance, kind="stable").tolist()
    effects, turns = {}, {}
    for done, at in enumerate(ranked):
        advance(0.9 * done / len(ranked))
        if subject.can_vary(at) and (found := effect(subject, at, sample.rows, sample.scores, size)):
            effects[names[at]] = found
            if subject.fields[at].spec.better:
                turns[names[at]] = reversal(subject, at, sample.rows, spread, size // 2)
    used = [at for at in ranked if sample.importance[at] > 0]
    pairs = interactions.pairs(subject, used, sample.rows[:size], spread)
    return ModelFigures(
        spread=spread,
        mean_contributions={names[at]: float(sample.importance[at]) for at in ranked},
        effects=effects,
        directed=list(turns),
        reversals=[turn for turn in turns.values() if turn],
        unseen=unseen_combinations([names[at] for at in used], [sample.bins[at] for at in used], subject.followers),
        pairs=pairs,
        surfaces=interactions.surfaces(subject, pairs, effects, sample.rows[: size // 3]),
    )


def study_outcome(sample: Sample, outcome: Outcome, advance: Advance) -> Permutation:
    actual = outcome.values[sample.file_rows]
    known = np.flatnonzero(~np.isnan(actual))[: sample.sizes.permutation]
    if len(set(actual[known])) < 2:
        raise InputError(
            f"{sample.subject.reference.place}, column “{outcome.column}”: the outcomes of {len(known):,} sampled "
            "rows are all alike. Name another column, or none."
        )
    return permutation(sample.subject, sample.rows[known], outcome, actual[known], sample.sizes.repeats, advance)


def study_reasons(sample: Sample, advance: Advance) -> ReasonFigures:
    subject, places = sample.subject, np.flatnonzero(sample.is_adverse)[: sample.sizes.cases]
    cases = sample.cases(places, lambda done: advance(done / 2))
    by_score = [at for at, case in enumerate(cases) if case.leads and not case.by_rule]
    rows, leads = sample.rows[places[by_score]], [cases[at].leads for at in by_score]
    enough = len(rows) >= reason_checks.MIN_CASES
    statuses = Counter(case.remedy for case in cases).most_common()
    return ReasonFigures(
        cases=len(cases),
        frequencies=reason_checks.frequencies(cases),
        remedies={status: estimates.share(count, len(cases)) for status, count in statuses},
        holds=dict(Counter(cause for case in cases for cause in case.holds).most_common()),
        by_score=len(rows),
        fidelity=reason_checks.fidelity(subject, rows, leads) if enough else None,
        consistency=reason_checks.consistency(subject, rows, leads, sample.importance) if enough else None,
        stability=reason_checks.stability(subject, rows, sample.sizes.resamples, lambda done: advance(0.6 + 0.4 * done))
        if enough
        else [],
    )


def members_of(sample: Sample, grouping: Grouping, baseline: str | None, smallest: int) -> dict[str, Flags]:
    """Those large enough to show: the baseline (by default the largest), then bands in order, then by size."""
    labels = grouping.labels[sample.file_rows]
    names, counts = np.unique(labels, return_counts=True)
    shown = [str(names[at]) for at in np.argsort(-counts, kind="stable")[:MAX_GROUPS] if counts[at] >= smallest]
    if baseline is not None:
        if category_key(baseline) not in map(category_key, shown):
            raise InputError(
                f"{sample.subject.reference.place}, column “{grouping.column}”: “{baseline}” is not a group of "
                f"{smallest} rows or more. As the baseline, name one of: {', '.join(shown)}."
            )
        shown.sort(key=lambda name: category_key(name) != category_key(baseline))
    shown[1:] = sorted(shown[1:], key=_band_order)
    return {name: labels == name for name in shown}


def _band_order(label: str) -> tuple[float, bool]:
    number = re.search(r"\d+(\.\d+)?", label)
    return float(number[0]) if number else np.inf, not label.startswith(("under", "<"))


def study_attribute(
    sample: Sample,
    grouping: Grouping,
    members: Mapping[str, Flags],
    contests: Sequence[tuple[str | None, bool]] | None,
    smallest: int,
    advance: Advance,
) -> groups.Attribute:
    """`contests` has the group of each decided contest, if it is known, and whether the customer won."""
    subject, baseline, size = sample.subject, next(iter(members), None), max(sample.sizes.group_cases, smallest)
    cases, contributions = {}, {}
    for done, (group, member) in enumerate(members.items()):
        advance(0.7 * done / len(members))
        if len(places := np.flatnonzero(member & sample.is_adverse)[:size]) >= smallest:
            cases[group] = sample.cases(places)
        contributions[group] = subject.adverse * subject.by_field(sample.rows[member][: 2 * size]).mean(axis=0)

    def large(lists: Mapping[str, Sequence[object]]) -> dict[str, Any]:
        return {group: np.array(own) for group, own in lists.items() if len(own) >= smallest}

    if isinstance(subject, PriceSubject):
        outcomes = groups.compare_means({g: np.exp(sample.scores[member]) for g, member in members.items()}, baseline)
    else:
        outcomes = groups.compare_shares({g: ~sample.is_adverse[member] for g, member in members.items()}, baseline)
    remedies = large({group: [case.remedy == "found" for case in own] for group, own in cases.items()})
    efforts = large({group: [case.effort for case in own if case.effort is not None] for group, own in cases.items()})
    won = large({group: [upheld for label, upheld in contests or () if label == group] for group in members})
    first_reasons, reasons_p = groups.compare_reasons(cases)

    # A feature is no proxy for itself.
    others = [at for at, field in enumerate(subject.fields) if field.name != grouping.column]
    names = [subject.fields[at].name for at in others]
    categories = [place for place, at in enumerate(others) if subject.fields[at].spec.is_category]
    found, joint = {}, {}
    for done, group in enumerate(list(members)[1:] if others else ()):
        advance(0.7 + 0.3 * done / len(members))
        both = members[group] | members[str(baseline)]
        gaps: Floats = (contributions[group] - contributions[str(baseline)])[others]
        bins = [sample.bins[at][both] for at in others]
        found[group] = proxies(names, bins, members[group][both], gaps, sample.importance[others] > 0)
        joint[group] = joint_auc(sample.rows[both][:, others], categories, members[group][both])
    return groups.Attribute(
        column=grouping.column,
        baseline=baseline,
        suppressed=len(set(grouping.labels[sample.file_rows])) - len(members),
        outcomes=outcomes,
        first_reasons=first_reasons,
        reasons_p=reasons_p,
        remedies=groups.compare_shares(remedies, baseline),
        efforts=groups.compare_means(efforts, baseline),
        contests=None if contests is None else groups.compare_shares(won, baseline),
        contests_unmatched=sum(label is None for label, _ in contests or ()),
        proxies=found,
        joint_auc=joint,
    )
