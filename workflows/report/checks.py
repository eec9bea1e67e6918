"""From the figures to a verdict on each question that a report answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from engine.validation.groups import Attribute, Measure
from engine.validation.proxies import MATERIAL_GAP
from engine.validation.reason_checks import MIN_CASES, UNSTABLE
from workflows.report.evidence import Evidence
from workflows.report.phrases import Phrases, counted, interval, number, p_equals, percent, ratio

Verdict = Literal["attention", "note", "passed", "measured", "not-run"]
VERDICTS: dict[Verdict, str] = {
    "attention": "Needs attention",
    "note": "Note",
    "passed": "No fault found",
    "measured": "Measured",
    "not-run": "Not tested",
}
COMMON_REVERSAL = 0.01


@dataclass(frozen=True)
class Finding:
    subjects: tuple[str, ...]
    """The names of the features, columns and groups that it is about."""
    text: str
    is_serious: bool = True
    size: float = 0.0
    """Ranks the findings of one check."""


@dataclass(frozen=True)
class Check:
    code: str
    question: str
    verdict: Verdict
    answer: str
    findings: tuple[Finding, ...] = ()


Answer = tuple[Verdict, str] | tuple[Verdict, str, tuple[Finding, ...]]


def run_checks(evidence: Evidence) -> list[Check]:
    words = Phrases(evidence.spec)
    questions = {
        "reading": ("Is the model read correctly?", _reading),
        "ranking": ("Does the score rank real outcomes?", _ranking),
        "direction": ("Does improving a detail ever count against a customer?", _direction),
        "hidden": ("Does a flat-looking feature move real scores?", _hidden),
        "curves": ("Can the plots of average effects be taken at face value?", _curves),
        "fidelity": ("Are the named reasons the ones that matter?", _fidelity),
        "consistency": (f"Do similar {words.people} get similar reasons?", _consistency),
        "stability": ("Would another sample give the same reasons?", _stability),
        "remedies": ("Can customers change the result?", _remedies),
        "outcomes": (
            "Do prices differ by group?" if words.is_price else "Do approval rates differ by group?",
            _outcomes,
        ),
        "treatment": ("Do reasons, remedies or contests differ by group?", _treatment),
        "proxies": ("Does a feature stand in for a protected group?", _proxies),
    }
    return [Check(code, question, *answer(evidence, words)) for code, (question, answer) in questions.items()]


def _judged(findings: list[Finding], found: str, otherwise: str) -> Answer:
    if not findings:
        return "passed", otherwise
    ranked = tuple(sorted(findings, key=lambda finding: (not finding.is_serious, -finding.size)))
    return "attention" if ranked[0].is_serious else "note", found, ranked


def _reading(evidence: Evidence, words: Phrases) -> Answer:
    if failed := evidence.reasons.holds.get("check-failed"):
        return "attention", f"{counted(failed, 'explanation')} did not add up to the model's own score."
    if evidence.sample.subject.is_estimated:
        return "note", "This kind of model can only be called, not read, so its contributions are estimates."
    return "passed", "Our scores match the model's own on every probe row and in every sampled explanation."


def _ranking(evidence: Evidence, words: Phrases) -> Answer:
    if not (found := evidence.permutation):
        return "not-run", "No column of real outcomes was named."
    if found.metric == "Gini":
        return "measured", f"Gini {found.baseline:.3f} on {found.rows:,} reference rows: 0 is chance, and 1 is perfect."
    return "measured", (
        f"Of two {words.people} with different outcomes, the one with “{found.adverse_goes_with}” has the worse score "
        f"{percent(found.baseline)} of the time (the AUC). Chance is 50%."
    )


def _direction(evidence: Evidence, words: Phrases) -> Answer:
    if not evidence.model.directed:
        return "not-run", "The pack says of no feature which way is better."
    findings = [
        Finding(
            (turn.feature,),
            f"“{words.feature(turn.feature)}” runs against its better direction somewhere for {percent(turn.share)} of "
            f"rows, by up to {number(turn.largest)}. It does most harm from {words.value(turn.feature, turn.start)} to "
            f"{words.value(turn.feature, turn.end)}.",
            is_serious=turn.share >= COMMON_REVERSAL,
            size=turn.share * turn.largest,
        )
        for turn in evidence.model.reversals
    ]
    declared = f"{counted(len(evidence.model.directed), 'feature')} with a declared direction"
    return _judged(findings, f"Yes, in {len(findings)} of {declared}.", f"Not at the values tried, in {declared}.")


def _hidden(evidence: Evidence, words: Phrases) -> Answer:
    findings = [
        Finding(
            (name,),
            f"“{words.feature(name)}” looks flat in its partial dependence (range {number(_range(effect.pdp))}), yet "
            f"single rows move by {number(effect.row_range)} on average; its ALE spans {number(_range(effect.ale))}.",
        )
        for name, effect in evidence.model.effects.items()
        if effect.is_hidden
    ]
    found = f"Yes: the average plot hides the effect of {counted(len(findings), 'feature')}."
    return _judged(findings, found, "No flat average plot hides a large effect on single rows.")


def _range(curve: tuple[float, ...]) -> float:
    return max(curve) - min(curve)


def _curves(evidence: Evidence, words: Phrases) -> Answer:
    findings = [
        Finding(
            (name,),
            f"For “{words.feature(name)}”, PDP and ALE differ by {number(effect.gap)} on average.",
            is_serious=False,
        )
        for name, effect in evidence.model.effects.items()
        if effect.disagrees
    ]
    findings += (
        Finding(
            (unseen.feature, unseen.partner),
            f"For “{words.feature(unseen.feature)}”, {percent(unseen.share)} of the rows behind PDP pair it with "
            f"“{words.feature(unseen.partner)}” in a way that never occurs.",
            is_serious=False,
        )
        for unseen in evidence.model.unseen
    )
    features = counted(len({finding.subjects[0] for finding in findings}), "feature")
    found = f"Not for {features}, where they disagree with local effects or rest on rows that never occur."
    return _judged(findings, found, "They agree with local effects, and rest on pairs of values that do occur.")


def _too_few(evidence: Evidence, words: Phrases) -> Answer:
    return (
        "not-run",
        f"It takes {MIN_CASES} {words.cases} that the score explains; there are {evidence.reasons.by_score}.",
    )


def _fidelity(evidence: Evidence, words: Phrases) -> Answer:
    if not (found := evidence.reasons.fidelity):
        return _too_few(evidence, words)
    if found.passes is None:
        return "not-run", "Nearly every case names the same reasons, so there are no others to compare with."
    gains = (
        f"Moving them improves the score by {number(found.gain.value)}; random ones, by "
        f"{number(found.random.gain.value)}; another case's, by {number(found.borrowed.gain.value)}."
    )
    return ("passed", f"Yes. {gains}") if found.passes else ("attention", f"That could not be shown. {gains}")


def _consistency(evidence: Evidence, words: Phrases) -> Answer:
    if not (found := evidence.reasons.consistency):
        return _too_few(evidence, words)
    shares = (
        f"{percent(found.agreement.value)} share a first reason with the most similar case; "
        f"{percent(found.chance)} would by chance."
    )
    if found.passes is None:
        return "measured", f"The cases are too few or too alike to say. {shares}"
    return ("passed", f"Yes. {shares}") if found.passes else ("attention", f"No. {shares}")


def _stability(evidence: Evidence, words: Phrases) -> Answer:
    if not evidence.reasons.stability:
        return _too_few(evidence, words)
    same = evidence.reasons.stability[0].same_first
    answer = f"The first reason stays the same for {percent(same)} when the comparison rows are drawn again."
    return "passed" if same >= UNSTABLE else "attention", answer


def _remedies(evidence: Evidence, words: Phrases) -> Answer:
    if not evidence.reasons.cases:
        return "not-run", f"The reference has no {words.cases}."
    if not any(field.spec.is_changeable for field in evidence.sample.subject.fields):
        return "note", "The pack lets no feature change, so no letter offers a way to."
    shares = {status: share.value for status, share in evidence.reasons.remedies.items()}
    found, none = (percent(shares.get(status, 0)) for status in ("found", "impossible"))
    if words.is_price:
        return "measured", f"{found} of {words.cases} could save 1% or more with one change."
    answer = f"{found} of declines have a remedy; {none} are proved to have none within the pack's limits."
    return "measured", answer + (f" For {percent(shares['unknown'])} it is not known." if "unknown" in shares else "")


def _without_groups(evidence: Evidence) -> Answer | None:
    if not evidence.groups:
        return "not-run", "No protected groups were named, so this report says nothing about fairness."
    if all(len(attribute.outcomes) < 2 for attribute in evidence.groups):
        return "not-run", "No column has two groups that are large enough to compare."
    return None


def _differing(
    attribute: Attribute, measures: dict[str, Measure], words: Phrases
) -> Iterator[tuple[tuple[str, str], str, Measure, Measure]]:
    """The subjects and name of each group that differs, with its measure and the baseline's."""
    for group, measure in measures.items():
        if measure.differs:
            name = f"{words.feature(attribute.column)}, “{group}”"
            yield (attribute.column, group), name, measure, measures[str(attribute.baseline)]


def _outcomes(evidence: Evidence, words: Phrases) -> Answer:
    what, style = ("a mean price of", words.money) if words.is_price else ("an approval rate of", percent)
    findings = [
        Finding(
            subjects,
            f"{name}: {what} {style(own.estimate.value)}, against {style(base.estimate.value)} for "
            f"“{attribute.baseline}”"
            + (f" (ratio {ratio(own.ratio.value)}, {interval(own.ratio, ratio)})." if own.ratio else "."),
            own.differs_widely,
            abs(own.estimate.value - base.estimate.value),
        )
        for attribute in evidence.groups
        for subjects, name, own, base in _differing(attribute, attribute.outcomes, words)
    ]
    wide = "a ratio outside 0.8 to 1.25" if words.is_price else "a gap beyond the four-fifths rule"
    serious = sum(finding.is_serious for finding in findings)
    found = (
        f"Yes, for {counted(len(findings), 'group')}; {serious or 'none'} {'have' if serious > 1 else 'has'} {wide}."
    )
    return _without_groups(evidence) or _judged(
        findings, found, "No difference beyond chance. That is no proof of fairness."
    )


def _treatment(evidence: Evidence, words: Phrases) -> Answer:
    findings = []
    for attribute in evidence.groups:
        if attribute.reasons_differ:
            text = f"{words.feature(attribute.column)}: first reasons differ ({p_equals(attribute.reasons_p)})."
            findings.append(Finding((attribute.column,), text, is_serious=False))
        tables = {
            "the share with a saving" if words.is_price else "the share of declines with a remedy": attribute.remedies,
            "the mean saving" if words.is_price else "the mean effort of a remedy": attribute.efforts,
            "the share of contests upheld": attribute.contests or {},
        }
        findings += (
            Finding(
                subjects,
                f"{name}: {what} is {percent(own.estimate.value)}, against {percent(base.estimate.value)} for "
                f"“{attribute.baseline}”.",
                is_serious=False,
            )
            for what, measures in tables.items()
            for subjects, name, own, base in _differing(attribute, measures, words)
        )
    if answer := _without_groups(evidence):
        return answer
    if all(max(len(attribute.remedies), len(attribute.contests or ())) < 2 for attribute in evidence.groups):
        return "not-run", f"No two groups have enough {words.cases} to compare."
    gap = (
        ""
        if any(len(attribute.contests or ()) > 1 for attribute in evidence.groups)
        else " Contests were not compared."
    )
    found = f"Yes: {counted(len(findings), 'difference')} beyond chance.{gap}"
    return _judged(findings, found, f"No difference beyond chance.{gap}")


def _proxies(evidence: Evidence, words: Phrases) -> Answer:
    direct = [
        Finding(
            (name,),
            f"The model uses “{words.feature(name)}” itself"
            + (", which the pack marks as protected." if feature.protected else ". Confirm that this is lawful here."),
            feature.protected,
            evidence.model.mean_contributions[name],
        )
        for name, feature in evidence.spec.features.items()
        if name in evidence.settings.groups and evidence.model.mean_contributions.get(name)
    ]
    standing_in = [finding for attribute in evidence.groups for finding in _standing_in(attribute, evidence, words)]
    count = len({finding.subjects[0] for finding in standing_in})
    found = [f"Yes: {counted(count, 'feature')} in use can reveal a group."] if count else []
    found += [f"The model uses {counted(len(direct), 'group column')} directly."] if direct else []
    answer = _judged([*direct, *standing_in], " ".join(found), "No single feature in use reveals a group.")
    return answer if direct else _without_groups(evidence) or answer


def _standing_in(attribute: Attribute, evidence: Evidence, words: Phrases) -> Iterator[Finding]:
    """One for each proxy, about the group whose score it moves most."""
    found = [(group, proxy) for group, proxies in attribute.proxies.items() for proxy in proxies if proxy.is_proxy]
    found.sort(key=lambda pair: -abs(pair[1].score_gap))
    for feature in dict.fromkeys(proxy.feature for _, proxy in found):
        (group, proxy), *others = (pair for pair in found if pair[1].feature == feature)
        yield Finding(
            (feature, attribute.column, group),
            f"“{words.feature(feature)}” is a proxy for “{words.feature(attribute.column)}”: it tells “{group}” from "
            f"“{attribute.baseline}” (AUC {ratio(proxy.auc.value)}), and counts {number(abs(proxy.score_gap))} "
            f"{'more' if proxy.score_gap > 0 else 'less'} against that group."
            + (f" It also reveals {counted(len(others), 'other group')}." if others else ""),
            is_serious=abs(proxy.score_gap) > MATERIAL_GAP * evidence.model.spread,
            size=abs(proxy.score_gap),
        )
