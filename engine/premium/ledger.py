"""From a walk's exact amounts to lines that add up to the cent, and the ones that lead."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from engine.decisions import Term
from engine.money import rounded, smallest_unit
from engine.results import GENERAL, MINIMUM, OTHER_RATES, UNEXPLAINED, Line, PricedTerm
from engine.schema import PremiumSpec

NOTICEABLE_RATE = 0.02


def priced(spec: PremiumSpec, term: Term, version: str, price: float) -> PricedTerm:
    amount = rounded(price, spec.currency)
    gap = term.premium - sum(term.adjustments.values()) - sum(term.named_adjustments.values()) - amount
    return PricedTerm(term.date, version, term.facts, term.premium, amount, gap, term.mid_term)


def beyond_rounding(spec: PremiumSpec, term: PricedTerm, covers: int) -> Decimal:
    """A term's gap, unless rounding each cover and each adjustment by itself could have caused it."""
    return term.gap if abs(term.gap) > _rounding_room(spec, covers) else Decimal(0)


def is_off_tariff(spec: PremiumSpec, term: PricedTerm, covers: int) -> bool:
    return abs(beyond_rounding(spec, term, covers)) > Decimal(repr(spec.premium.tolerance)) * term.price


def _rounding_room(spec: PremiumSpec, covers: int) -> Decimal:
    return smallest_unit(spec.currency) * (1 + (covers + len(spec.premium.adjustments)) // 2)


def rate_lines(
    spec: PremiumSpec, general: float, by_reason: dict[str, float], total: float, premium: Decimal
) -> Iterator[Line]:
    """Refitting alone moves factors a little, so the small ones are merged."""
    named = {code: amount for code, amount in by_reason.items() if abs(amount) >= NOTICEABLE_RATE * float(premium)}
    amounts = {GENERAL: general, **named, OTHER_RATES: total - general - sum(named.values())}
    return (Line("rates", code, rounded(amount, spec.currency)) for code, amount in amounts.items())


def adjustment_lines(spec: PremiumSpec, terms: Sequence[Term], top_ups: Sequence[float]) -> Iterator[Line]:
    """`top_ups` is what the minimum premium added to each term."""
    *before, after = terms
    yield Line("adjustment", MINIMUM, rounded(top_ups[-1] - sum(top_ups[:-1]), spec.currency))
    for name, amount in after.adjustments.items():
        yield Line("adjustment", name, amount - sum(term.adjustments.get(name, 0) for term in before))
    for label in dict.fromkeys(label for term in terms for label in term.named_adjustments):
        amounts = [term.named_adjustments.get(label, Decimal(0)) for term in terms]
        yield Line("adjustment", label, amounts[-1] - sum(amounts[:-1]), by_person=True)


def balanced(lines: Sequence[Line], change: Decimal, gap: Decimal) -> tuple[Line, ...]:
    """The lines that are not zero, and the gap. Rounding goes to the largest line that the tariff gave."""
    kept = [line for line in lines if line.amount]
    cents = change - gap - sum(line.amount for line in kept)
    computed = [at for at, line in enumerate(kept) if line.kind != "adjustment" or line.code == MINIMUM]
    if computed:
        largest = max(computed, key=lambda at: abs(kept[at].amount))
        kept[largest] = replace(kept[largest], amount=kept[largest].amount + cents)
    else:
        gap += cents
    return tuple(line for line in (*kept, Line("unexplained", UNEXPLAINED, gap)) if line.amount)


def leading(lines: Sequence[Line], change: Decimal) -> tuple[tuple[Line, ...], Line | None]:
    """The one or two largest lines in the direction of the change, and the largest against it."""
    ranked = sorted((line for line in lines if line.kind != "unexplained"), key=lambda line: -abs(line.amount))
    rises = change > 0 if change or not ranked else ranked[0].amount > 0
    along = [line for line in ranked if (line.amount > 0) == rises]
    leads = tuple(line for line in along[:2] if 2 * abs(line.amount) >= abs(along[0].amount))
    return leads, next((line for line in ranked if line not in along), None)
