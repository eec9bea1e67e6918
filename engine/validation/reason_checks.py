"""Whether the reasons that letters give are faithful to the model, consistent and stable."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest, rankdata
from sklearn.neighbors import NearestNeighbors

from engine.arrays import Floats
from engine.validation import estimates
from engine.validation.bins import is_quantity
from engine.validation.estimates import Estimate
from engine.validation.subject import Case, Subject

Leads = Sequence[tuple[str, ...]]
MIN_CASES = 30
DONORS = 20
UNSTABLE = 0.8
ONE_REASON_RULES = 0.9
"""Above this chance of agreeing anyway, a test of neighbours can show nothing."""


@dataclass(frozen=True)
class Frequency:
    reason: str
    first: Estimate
    lead: Estimate


@dataclass(frozen=True)
class Rival:
    """Other reasons, moved in place of the named ones."""

    gain: Estimate
    margin: Estimate | None
    """How much more the named ones gain, over the cases in which the two differ. None if those are too few."""
    is_beaten: bool | None


@dataclass(frozen=True)
class Fidelity:
    """How much the score improves when reasons are moved to the comparison rows' values."""

    cases: int
    gain: Estimate
    random: Rival
    borrowed: Rival
    """Another case's reasons. Shuffled reasons still beat random ones, since they name what usually matters."""

    @property
    def passes(self) -> bool | None:
        verdicts = [rival.is_beaten for rival in (self.random, self.borrowed) if rival.is_beaten is not None]
        return all(verdicts) if verdicts else None


@dataclass(frozen=True)
class Consistency:
    """How often the most similar other case has the same first reason, and how often any other case has."""

    agreement: Estimate
    chance: float
    passes: bool | None


@dataclass(frozen=True)
class Stability:
    comparison: str | None
    """None for the pack's own comparison rows, drawn again with replacement."""
    rows: int
    same_first: float
    same_leads: float
    lowest_same_first: float
    draws: int


def frequencies(cases: Sequence[Case]) -> list[Frequency]:
    first = Counter(case.leads[0] for case in cases if case.leads)
    lead = Counter(code for case in cases for code in set(case.leads))
    return [
        Frequency(code, estimates.share(first[code], len(cases)), estimates.share(lead[code], len(cases)))
        for code in sorted(lead, key=lambda code: (-first[code], -lead[code], code))
    ]


def fidelity(subject: Subject, rows: Floats, leads: Leads) -> Fidelity:
    """`rows` are in random order, and `leads` are the score's reasons for each."""
    random, codes = np.random.default_rng(0), list(subject.groups)
    donors = random.choice(subject.peers, len(rows) * DONORS)
    copies, before = np.repeat(rows, DONORS, axis=0), subject.raw(rows)

    def gains(moved: Leads) -> Floats:
        altered = copies.copy()
        for chosen in set(moved):
            own = np.repeat([reasons == chosen for reasons in moved], DONORS)
            columns = [at for code in chosen for at in subject.groups[code]]
            altered[own] = subject.moved(copies[own], columns, donors[own][:, columns])
        changes = before[:, None] - subject.raw(altered).reshape(len(rows), DONORS)
        return np.asarray(subject.adverse * np.nan_to_num(changes).mean(axis=1))

    named = gains(leads)

    def rival(moved: Leads) -> Rival:
        gain = gains(moved)
        margins = (named - gain)[[set(own) != set(other) for own, other in zip(leads, moved, strict=True)]]
        if len(margins) < MIN_CASES:
            return Rival(estimates.mean(gain), None, None)
        return Rival(estimates.mean(gain), estimates.mean(margins), estimates.is_above_zero(margins))

    drawn = [tuple(codes[at] for at in random.choice(len(codes), len(own), replace=False)) for own in leads]
    return Fidelity(len(rows), estimates.mean(named), rival(drawn), rival(_borrowed(leads)))


def _borrowed(leads: Leads) -> Leads:
    """For each case, those of the previous case that has as many."""
    last = {len(own): own for own in leads}
    borrowed = []
    for own in leads:
        borrowed.append(last[len(own)])
        last[len(own)] = own
    return borrowed


def consistency(subject: Subject, rows: Floats, leads: Leads, importance: Floats) -> Consistency:
    """Distance is in percentiles, and each feature counts by its `importance`, so that unused ones add no noise."""
    parts = []
    for field, column, weight in zip(subject.fields, rows.T, importance, strict=True):
        quantity = is_quantity(field, column)
        percentile = np.full(len(rows), 0.5)
        percentile[quantity] = rankdata(column[quantity]) / max(1, quantity.sum())
        others = (np.isnan(column) if np.isnan(code) else column == code for code in np.unique(column[~quantity]))
        parts += [weight * percentile, *(weight * flags / 2 for flags in others)]
    nearest = NearestNeighbors(n_neighbors=1, algorithm="ball_tree").fit(np.column_stack(parts)).kneighbors()[1][:, 0]
    first = np.array([own[0] for own in leads])
    counts = np.unique(first, return_counts=True)[1]
    chance, same = float(counts @ (counts - 1) / (len(rows) * (len(rows) - 1))), int((first[nearest] == first).sum())
    beyond_chance = binomtest(same, len(rows), chance, alternative="greater").pvalue < estimates.CONVINCING
    # With few cases, failing to show agreement is no evidence against it.
    undecided = chance > ONE_REASON_RULES or estimates.share(same, len(rows)).high > (1 + 2 * chance) / 3
    return Consistency(
        estimates.share(same, len(rows)), chance, True if beyond_chance else None if undecided else False
    )


def stability(subject: Subject, rows: Floats, draws: int, advance: Callable[[float], None]) -> list[Stability]:
    own, random = subject.leads(rows, subject.peers), np.random.default_rng(0)

    def agreement(peers: Floats) -> tuple[float, float]:
        both = list(zip(own, subject.leads(rows, peers), strict=True))
        return float(np.mean([a[:1] == b[:1] for a, b in both])), float(np.mean([set(a) == set(b) for a, b in both]))

    def summary(name: str | None, size: int, results: list[tuple[float, float]]) -> Stability:
        same_first, same_leads = np.mean(results, axis=0).tolist()
        return Stability(name, size, same_first, same_leads, min(results)[0], len(results))

    resampled = []
    for draw in range(draws):
        advance(draw / draws)
        resampled.append(agreement(random.choice(subject.peers, len(subject.peers))))
    others = [summary(name, len(peers), [agreement(peers)]) for name, peers in subject.other_comparisons()]
    return [summary(None, len(subject.peers), resampled), *others]
