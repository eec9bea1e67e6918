"""A premium walk where there is no model: the steps are the firm's, and only their sum is checked."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from engine.decisions import Term
from engine.premium import ledger
from engine.results import GENERAL, Hold, Line, PricedTerm, Walk
from engine.schema import PremiumSpec


def recorded_walk(spec: PremiumSpec, terms: Sequence[Term]) -> Walk:
    def step(label: str, amount: Decimal) -> Line:
        if label == GENERAL:
            return Line("rates", label, amount)
        return (
            Line("details", label, amount)
            if label in spec.reason_codes
            else Line("adjustment", label, amount, (), True)
        )

    steps = [step(label, amount) for label, amount in terms[-1].named_adjustments.items()]
    steps += ledger.adjustment_lines(spec, [replace(term, named_adjustments={}) for term in terms], [0.0])
    *before, later = (
        PricedTerm(
            term.date, term.model_version or "", term.facts, term.premium, term.premium, Decimal(0), term.mid_term
        )
        for term in terms
    )
    total = sum(line.amount for line in steps)
    start = before[0].premium if before else later.premium - total
    gap = later.premium - start - total
    lines = ledger.balanced(steps, later.premium - start, gap)
    holds = (Hold("steps-differ", (str(gap),)),) if gap else ()
    leads, opposing = ledger.leading(lines, later.premium - start)
    earlier = before[0] if before else None
    return Walk(earlier, later, start, lines, leads, opposing, (), False, holds, "recorded, not checked", False)
