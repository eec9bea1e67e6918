"""All that the window shows of a case, worked out away from its thread."""

import datetime
from dataclasses import dataclass, replace

from casework import drafts
from casework.case import Case
from casework.queue import Summary
from engine.results import Curve, Explanation, Finding, Walk
from engine.schema import PackSpec, Value
from letters.brief import Choices, Kind
from locales.interface import current, tr
from workflows import corrections
from workflows.desk import Desk
from workflows.holds import Described, describe
from workflows.names import name_of
from workflows.register import lead_reason
from workflows.second_opinion import second_opinion
from workflows.story import Story, anchor_sentences, handler_wording, standing_sentence, story
from workflows.timeline import Moment, deadline_sentence, timeline

SIMILAR_CASES = 5


@dataclass(frozen=True)
class CaseView:
    case: Case
    spec: PackSpec
    summary: Summary
    story: Story
    corrected: Story | None
    holds: list[Described]
    deadlines: list[tuple[str, bool]]
    """Each with whether it is overdue."""
    timeline: list[Moment]
    kinds: list[Kind]
    next_letter: Choices | None
    drafts: dict[str, str]

    @property
    def lead_feature(self) -> str | None:
        found = self.case.finding
        if isinstance(found, Walk):
            return next((line.features[0] for line in (*found.leads, *found.lines) if line.features), None)
        return found.reasons[0].feature if found and found.reasons else None


def case_view(desk: Desk, identifier: str) -> CaseView:
    position = desk.position(desk.case(identifier))
    case = position.case
    return CaseView(
        case=case,
        spec=position.files.spec,
        summary=position.summary,
        story=story(position.files.spec, case.decision, case.finding, position.own_reasons),
        corrected=retold(desk, case, case.review.finding) if case.review and case.review.finding else None,
        holds=describe(position.holds),
        deadlines=[(deadline_sentence(d, position), not d.met and d.due < position.today) for d in position.deadlines],
        timeline=list(timeline(position)),
        kinds=position.kinds,
        next_letter=position.next_letter,
        drafts=drafts.load(desk.database, case.number),
    )


def retold(desk: Desk, case: Case, finding: Finding) -> Story:
    """The story of the same case with other facts, with any refund."""
    spec = desk.files(case.imported.pack).spec
    told = story(spec, replace(case.decision, recorded_outcome=None, notice_reasons=()), finding)
    if (owed := corrections.refund(case.finding, finding)) and owed > 0:
        note = tr("Refund, before tax and other adjustments: {amount}", amount=handler_wording(spec).money(owed))
        return replace(told, notes=(note, *told.notes))
    return told


@dataclass(frozen=True)
class Context:
    """What takes the model or other cases to work out."""

    anchor: list[str]
    standing: list[str]
    similar: list[str]


def context(desk: Desk, case: Case) -> Context:
    found, spec = case.finding, desk.files(case.imported.pack).spec
    if not isinstance(found, Explanation) or found.outcome != "declined":
        return Context([], [], _similar(desk, case, spec))
    explainer = desk.pack(case.imported.pack).explainer(found.model_version)
    standings = (explainer.standing(reason.feature, found.facts[reason.feature]) for reason in found.reasons)
    return Context(
        anchor_sentences(spec, explainer.anchor(found)),
        [standing_sentence(spec, found, standing) for standing in standings],
        _similar(desk, case, spec),
    )


def second_opinion_lines(desk: Desk, case: Case) -> list[str]:
    assert isinstance(case.finding, Explanation)
    return second_opinion(desk.pack(case.imported.pack), case.finding).lines()


def _similar(desk: Desk, case: Case, spec: PackSpec) -> list[str]:
    """The latest closed contests with the same leading reason."""
    lead, lines = lead_reason(case), []
    with desk.store.reading() as reader:
        for other in reader.every_case(contested=True, pack=spec.name, latest=300) if lead else ():
            closing = other.contest.closing if other.contest else None
            if closing and other.number != case.number and lead_reason(other) == lead:
                outcome = ", ".join(map(name_of, filter(None, (closing.outcome, closing.result, closing.root_cause))))
                lines.append((closing.date, f"{other.id}, {current().date(closing.date, 'medium')}: {outcome}"))
    return [line for _, line in sorted(lines, reverse=True)[:SIMILAR_CASES]]


@dataclass(frozen=True)
class TermsView:
    walk: Walk
    story: Story
    head: tuple[str, ...]
    rows: list[tuple[tuple[str, ...], bool]]
    """Each detail in both terms, with whether it changed."""


def terms_view(desk: Desk, case: Case, since: datetime.date | None, until: datetime.date | None) -> TermsView:
    spec = desk.files(case.imported.pack).spec
    walk = corrections.compare_terms(desk, case, since, until) if since or until else case.finding
    assert isinstance(walk, Walk)
    words, terms = handler_wording(spec), [term for term in (walk.earlier, walk.later) if term]
    lines = [(tr("Premium"), *(words.money(term.premium) for term in terms))]
    lines += (
        (words.feature(name), *(words.as_recorded(name, term.facts.get(name)) for term in terms))
        for name in spec.features
        if name in walk.later.facts
    )
    head = (tr("Detail"), *(current().date(term.date, "medium") for term in terms))
    return TermsView(walk, story(spec, case.decision, walk), head, [(line, len(set(line[1:])) > 1) for line in lines])


@dataclass(frozen=True)
class FactField:
    name: str
    label: str
    value: Value
    on_record: str
    categories: list[tuple[str, Value]]
    """Each with its wording. Empty for a number."""


def fact_fields(desk: Desk, case: Case) -> list[FactField]:
    pack, facts = desk.pack(case.imported.pack), corrections.current_facts(case)
    words, fields = handler_wording(pack.spec), []
    known = {} if pack.spec.recorded else {f.name: f for m in pack.models(_version(case)) for f in m.fields}
    for name, feature in pack.spec.features.items():
        if name in facts and not feature.derived:
            value = known[name].canonical(facts[name]) if name in known else facts[name]
            seen = [] if pack.spec.recorded else pack.reference(_version(case)).columns.get(name, [])
            labels = list(known[name].categories if name in known else sorted(set(seen) - {None}, key=str))
            options = dict.fromkeys([*labels, value, None]) if feature.is_category and labels else {}
            categories = [(words.as_recorded(name, option), option) for option in options]
            on_record = words.as_recorded(name, case.decision.facts.get(name))
            fields.append(FactField(name, words.feature(name), value, on_record, categories))
    return fields


@dataclass(frozen=True)
class CurveView:
    """A curve with the words for its axes."""

    title: str
    curve: Curve
    labels: list[str]
    is_category: bool
    own: Value
    own_output: float
    cutoff: float | None
    passes_below: bool
    extremes: tuple[str, str]
    description: str


def explore(desk: Desk, case: Case, facts: dict[str, Value], feature: str) -> tuple[Story | None, CurveView | None]:
    found = corrections.what_if(desk, case, facts)
    pack = desk.pack(case.imported.pack)
    if found is None or pack.spec.recorded:
        return None, None
    words, curve = handler_wording(pack.spec), pack.curve(_version(case), facts, feature)
    told = retold(desk, case, found)
    told = replace(
        told, notes=(*told.notes, *(hold.message for hold in describe(found.holds) if hold.cause != "unconfirmed"))
    )
    if not curve.values:
        return told, None
    labels = [words.as_recorded(feature, value) for value in curve.values]
    if isinstance(found, Walk):
        output, cutoff, below = float(found.later.price), None, True
        low, high = (words.language.money(round(pick(curve.outputs)), pack.spec.currency, True) for pick in (min, max))
        description = tr("Along this detail, the tariff price runs from {low} to {high}.", low=low, high=high)
    else:
        output, cutoff, below = found.score, found.cutoff, found.approve == "below"
        low, high = (current().number(float(f"{pick(curve.outputs):.3g}")) for pick in (min, max))
        description = tr(
            "Along this detail, the score runs from {low} to {high}. The cut-off is {cutoff}. Rules are not shown.",
            low=low,
            high=high,
            cutoff=current().number(cutoff),
        )
    own = (found.later.facts if isinstance(found, Walk) else found.facts).get(feature)
    return told, CurveView(
        words.feature(feature),
        curve,
        labels,
        pack.spec.features[feature].is_category,
        own,
        output,
        cutoff,
        below,
        (low, high),
        description,
    )


def _version(case: Case) -> str | None:
    found = case.finding
    return found.later.model_version if isinstance(found, Walk) else found.model_version if found else None
