"""Deciding a case again with other facts, by the model version that decided it."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby, islice

from casework.case import Case
from casework.events import FactsCorrected
from casework.store import BATCH
from engine.decisions import Decision
from engine.errors import InputError, suggestion
from engine.parsing import MAX_MONEY, category_key, parse_number, parse_value, text_of
from engine.results import Explanation, Finding, Walk
from engine.schema import PackSpec, Value
from letters.brief import Correction
from locales.interface import current, tr
from workflows.contests import filled
from workflows.desk import Desk
from workflows.exports import Datum
from workflows.story import handler_wording


def _decimal_mark() -> str:
    return "comma" if "," in current().number(0.5) else "point"


def as_typed(value: Value) -> str:
    """As the handler would type it."""
    text = text_of(value) or ""
    return text.replace(".", ",") if isinstance(value, float) and _decimal_mark() == "comma" else text


def typed_money(text: str) -> Decimal:
    try:
        amount = parse_number(text, _decimal_mark())
    except ValueError:
        amount = None
    if amount is None or abs(amount) > MAX_MONEY:
        raise InputError(
            tr("“{text}” is not an amount. Write it like {example}.", text=text, example=as_typed(1234.56))
        )
    return Decimal(repr(amount))


def typed_facts(spec: PackSpec, texts: Mapping[str, str]) -> dict[str, Value]:
    """What a person typed, read as strictly as a file's cells."""
    facts = {}
    for name, text in texts.items():
        if name not in spec.features:
            raise InputError(tr("The pack has no feature “{name}”.", name=name) + suggestion(name, spec.features))
        if spec.features[name].derived:
            raise InputError(tr("“{name}” is worked out from other details. Correct those instead.", name=name))
        try:
            facts[name] = parse_value(spec.features[name], text, _decimal_mark())
        except ValueError as error:
            values = {"feature": handler_wording(spec).feature(name), "text": text, "example": as_typed(1234.5)}
            raise InputError(
                tr("{feature}: “{text}” is not a number. Write it like {example}, or leave it empty.", **values)
            ) from error
    return facts


def current_facts(case: Case) -> dict[str, Value]:
    return case.decision.facts | {change.feature: change.after for change in case.corrections}


def what_if(desk: Desk, case: Case, facts: Mapping[str, Value]) -> Finding | None:
    return _decide_again(desk, [(case, facts)])[0]


def compare_terms(desk: Desk, case: Case, since: datetime.date | None, until: datetime.date | None) -> Finding | None:
    pack = desk.pack(case.imported.pack)
    return pack.explain([case.decision.comparing(pack.spec, since, until)])[0]


def correct(desk: Desk, case: Case, changes: Mapping[str, Value], evidence: str) -> Case:
    evidence = filled(evidence, tr("Say what evidence the correction rests on."))
    original, before = case.decision.facts, current_facts(case)
    if all(_same(before.get(name), value) for name, value in changes.items()):
        raise InputError(tr("Those are the values on record, so there is nothing to correct."))
    facts = before | dict(changes)
    corrections = (Correction(name, original.get(name), value) for name, value in facts.items())
    standing = tuple(change for change in corrections if not _same(change.before, change.after))
    finding = what_if(desk, case, facts)
    for hold in finding.holds if finding else ():
        if hold.cause == "unknown-category" and hold.subjects[0] in changes:
            raise InputError(
                tr("The model does not know “{value}”. Choose one of its categories.", value=hold.subjects[1])
            )
    return desk.record(case.id, FactsCorrected(standing, evidence, finding), case.version)


def refund(before: Finding | None, after: Finding | None) -> Decimal | None:
    """What the tariff overcharged, before tax and other adjustments."""
    return before.later.price - after.later.price if isinstance(before, Walk) and isinstance(after, Walk) else None


@dataclass(frozen=True)
class Fault:
    """One feature recorded wrongly for many customers: as `wrong` instead of `right`, or too small by `factor`."""

    feature: str
    wrong: Value = None
    right: Value = None
    factor: float | None = None
    since: datetime.date | None = None
    until: datetime.date | None = None

    def corrected(self, decision: Decision) -> dict[str, Value] | None:
        """None if the fault does not touch the decision."""
        value, day = decision.facts.get(self.feature), decision.date
        if self.feature not in decision.facts or (day and not (self.since or day) <= day <= (self.until or day)):
            return None
        if self.factor is not None:
            return {self.feature: value * self.factor} if isinstance(value, float) and value else None
        return {self.feature: self.right} if _same(value, self.wrong) else None


def possible_faults(spec: PackSpec, case: Case) -> list[tuple[str, Fault]]:
    """The ways in which this case's corrections could be one instance of a wider fault, each in words."""
    words, faults = handler_wording(spec), []
    for change in case.corrections:
        name, before, after = change.feature, change.before, change.after
        values = {
            "feature": words.feature(name),
            "wrong": words.as_recorded(name, before),
            "right": words.as_recorded(name, after),
        }
        faults.append((tr("{feature}: {wrong} should be {right}", **values), Fault(name, before, after)))
        if isinstance(before, float) and isinstance(after, float) and before:
            factor = current().number(float(f"{after / before:.4g}"))
            faults.append(
                (
                    tr("{feature}: every value should be {factor} times as much", factor=factor, **values),
                    Fault(name, factor=after / before),
                )
            )
    return faults


@dataclass(frozen=True)
class Affected:
    id: str
    name: str
    outcome: str
    corrected_outcome: str
    refund: Decimal | None

    @property
    def changes(self) -> bool:
        return self.outcome != self.corrected_outcome


def affected(
    desk: Desk, case: Case, fault: Fault, on_progress: Callable[[int], None] = lambda done: None
) -> Iterator[Affected]:
    """The pack's other cases that a fault touches. Nothing is changed."""
    spec = desk.files(case.imported.pack).spec
    special = spec.features[fault.feature].special if fault.factor is not None else {}
    with desk.store.reading() as reader:
        others = (other for other in reader.every_case(pack=spec.name) if other.number != case.number and other.finding)
        done = 0
        while batch := list(islice(others, BATCH)):
            touched = [
                (other, current_facts(other) | change)
                for other in batch
                if (change := fault.corrected(other.decision)) and other.decision.facts[fault.feature] not in special
            ]
            for (other, _), after in zip(touched, _decide_again(desk, touched), strict=True):
                outcomes = _outcome(other.finding), _outcome(after)
                yield Affected(other.id, other.decision.name or "", *outcomes, refund(other.finding, after))
            on_progress(done := done + len(batch))


def affected_table(rows: Iterable[Affected]) -> list[tuple[Datum, ...]]:
    """Those that would change come first."""
    ranked = sorted(rows, key=lambda row: not row.changes)
    lines = [(r.id, r.name, r.outcome, r.corrected_outcome, "yes" if r.changes else "no", r.refund) for r in ranked]
    return [("id", "name", "as_decided", "corrected", "changes", "refund"), *lines]


def _outcome(finding: Finding | None) -> str:
    return finding.outcome if isinstance(finding, Explanation) else str(finding.later.price) if finding else ""


def _same(a: Value, b: Value) -> bool:
    return a == b or (a is not None and b is not None and category_key(a) == category_key(b))


def _decide_again(desk: Desk, changes: Sequence[tuple[Case, Mapping[str, Value]]]) -> list[Finding | None]:
    findings: list[Finding | None] = []
    for number, alike in groupby(changes, lambda change: change[0].imported.pack):
        pack, group = desk.pack(number), list(alike)
        decisions = [_with_facts(case, facts) for case, facts in group]
        if pack.spec.kind == "premium" and not pack.spec.recorded:
            # The premium moves with the tariff's price; billed adjustments stay as they were.
            priced = zip(group, decisions, pack.explain(decisions), strict=True)
            decisions = [
                _rebilled(decision, refund(case.finding, walk) or Decimal(0)) for (case, _), decision, walk in priced
            ]
        findings += pack.explain(decisions)
    return [
        found and replace(found, holds=tuple(hold for hold in found.holds if hold.cause != "outcome-differs"))
        for found in findings
    ]


def _with_facts(case: Case, facts: Mapping[str, Value]) -> Decision:
    decision, found = case.decision, case.finding
    terms = (*decision.terms[:-1], *(replace(term, facts=dict(facts)) for term in decision.terms[-1:]))
    # A score that was reproduced has identified the version, and is not expected of other facts.
    causes = {hold.cause for hold in found.holds} if found else set()
    if isinstance(found, Explanation) and not causes & {"score-differs", "version-unknown"}:
        decision = replace(decision, recorded_score=None, model_version=found.model_version)
    return replace(decision, facts=dict(facts), terms=terms)


def _rebilled(decision: Decision, less: Decimal) -> Decision:
    latest = decision.terms[-1]
    return replace(decision, terms=(*decision.terms[:-1], replace(latest, premium=latest.premium - less)))
