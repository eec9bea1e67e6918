"""What a regime's parts and clocks can test, and the facts that its wording can quote."""

from functools import cached_property

from engine.decisions import Decision
from engine.results import Walk
from engine.schema import PackSpec, Party
from letters import decision_text, premium_text
from letters.brief import Brief
from letters.document import Items, Paragraph, Span
from letters.regime import Regime
from letters.wording import Wording

MOST_KEY_FACTORS = 5
MOST_CREDIT_REASONS = 4


def pack_conditions(spec: PackSpec) -> set[str]:
    return {spec.sector, *(["credit_report"] if spec.credit_report else [])}


def conditions(brief: Brief, words: Wording) -> set[str]:
    spec, found = brief.spec, brief.finding
    # A model that takes the score as an input shows when an applicant had none.
    scoreless = "credit_score" in spec.features and not spec.features["credit_score"].is_quantity(
        brief.applicant.credit_score
    )
    tests = {
        "credit_score": spec.credit_report and spec.bureau and spec.bureau.uses_score and not scoreless,
        "outside_sources": any(feature.source == "other" for feature in spec.features.values()),
        "model": found.is_checked if isinstance(found, Walk) else found,
        "automated": spec.kind == "premium" or spec.final,
        "translated": words.language.locale.language != "en",
        "renewal": isinstance(found, Walk) and premium_text.is_coming_renewal(brief, found),
        "fourth_renewal": (_renewals(spec, brief.decision) or 0) >= 4,
        "withdrawn": brief.complaint and brief.complaint.outcome == "withdrawn",
    }
    return pack_conditions(spec) | {name for name, holds in tests.items() if holds}


def _renewals(spec: PackSpec, decision: Decision) -> float | None:
    """Counting this one. The terms on file are only a floor, which settles the matter from the fourth on."""
    if decision.renewals is not None:
        return decision.renewals
    for name, feature in spec.features.items():
        tenure = decision.facts.get(name)
        if feature.tenure and isinstance(tenure, float) and feature.is_quantity(tenure):
            return tenure / 12 if feature.unit == "months" else tenure
    on_file = sum(not term.mid_term for term in decision.terms) - 1
    return on_file if on_file >= 4 else None


def _contact_details(party: Party) -> str:
    return ", ".join(filter(None, [*party.address, party.phone, party.email]))


def in_a_line(party: Party | None) -> str | None:
    return f"{party.name}, {_contact_details(party)}" if party else None


class Facts:
    """One attribute for each of `letters.regime.Fact`. None means that it is missing."""

    def __init__(self, brief: Brief, regime: Regime, words: Wording) -> None:
        self._brief, self._words = brief, words
        spec, person, bureau = brief.spec, brief.applicant, brief.spec.bureau
        self.sender, self.sender_contact = spec.sender.name, _contact_details(spec.sender)
        self.regulator = in_a_line(spec.regulator)
        self.dispute_body = in_a_line(regime.dispute_body or spec.regulator)
        self.bureau, self.bureau_name = in_a_line(bureau), bureau and bureau.name
        scale = bureau.score_range if bureau else None
        self.score_low, self.score_high = scale[0] if scale else None, scale[1] if scale else None
        self.score = None if person.credit_score is None else f"{person.credit_score:g}"
        self.score_date = person.credit_score_date and words.language.date(person.credit_score_date)
        self.previous_basis = spec.premium.previous if spec.kind == "premium" else None
        self.renews_automatically = spec.premium.renews_automatically if spec.kind == "premium" else None
        self.renewals = _renewals(spec, brief.decision)

    @cached_property
    def score_factors(self) -> Items | None:
        factors, bureau, words = self._brief.applicant.credit_score_factors, self._brief.spec.bureau, self._words
        if not bureau or not 0 < len(factors) <= MOST_KEY_FACTORS:
            return None
        texts = (
            words.required(bureau.factors[factor], f"bureau.factors.{factor}")
            if factor in bureau.factors
            else decision_text.row_text(self._brief, words, factor, "credit_score_factors")
            for factor in factors
        )
        return Items(tuple(map(words.paragraph, texts)), numbered=True)

    @cached_property
    def credit_reasons(self) -> Items | None:
        """The factors from the credit report that counted against the customer, each with how to improve it."""
        spec, found, words = self._brief.spec, self._brief.finding, self._words
        from_bureau = {spec.reason_of(name) for name, feature in spec.features.items() if feature.source == "bureau"}
        harm: dict[str, float] = {}
        if isinstance(found, Walk):
            for line in found.lines:
                harm[line.code] = harm.get(line.code, 0) + float(line.amount) * (line.kind in ("rates", "details"))
        elif found:
            harm = {code: found.adverse * share for code, share in found.contributions.items()}
        codes = sorted((code for code in from_bureau if harm.get(code, 0) > 0), key=lambda code: (-harm[code], code))
        items = []
        for code in codes[:MOST_CREDIT_REASONS]:
            if code not in spec.reasons or not (advice := spec.reasons[code].improve):
                return None
            label = Paragraph((Span(words.say("{reason}.", reason=words.printed_reason(code)), strong=True),))
            effect = words.say("This counted against you.")
            items.append(words.paragraph(label, effect, words.required(advice, f"reasons.{code}.improve")))
        return Items(tuple(items)) if from_bureau else None
