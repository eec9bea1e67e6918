"""The premium walk: rates, then the customer's details, then adjustments, then whatever is left."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from engine.arrays import Flags, Floats
from engine.attribution import ESTIMATE
from engine.decisions import Term
from engine.derived import with_derived
from engine.money import rounded, smallest_unit
from engine.parsing import category_key
from engine.premium import ledger
from engine.premium.cover import Rows
from engine.premium.savings import savings
from engine.premium.tariff import Tariff
from engine.results import Hold, Line, PricedTerm, Walk
from engine.schema import FeatureSpec, PremiumSpec, Value

METHOD = "premium walk by Shapley values of the log price"
NOTICEABLE_DETAIL = Decimal("0.01")
MAX_PRICE = 1e15


@dataclass(frozen=True)
class _Money:
    """A batch of walks before rounding, with a row per policy."""

    start: Floats
    general: Floats
    rates: Floats
    all_rates: Floats
    details: Floats
    by_feature: Floats


def walk(spec: PremiumSpec, tariffs: Sequence[Tariff], policies: Sequence[Sequence[Term]]) -> list[Walk]:
    """Each policy has one or two terms, which `tariffs` priced in that order."""
    old, new = tariffs[0], tariffs[-1]
    after = [new.canonical({**dict.fromkeys(old.features), **terms[-1].facts}) for terms in policies]
    after = with_derived(spec.features, after)
    before = [_earlier_details(old, new, terms[0].facts, later) for terms, later in zip(policies, after, strict=True)]
    before = with_derived(spec.features, before)
    models = [model for tariff in tariffs for model in tariff.models]
    is_estimate = any(model.is_estimated for model in models)
    precision = max(1e-7, 10 * max(model.native.precision for model in models))
    method = f"{METHOD}{f', {ESTIMATE}' if is_estimate else ''}; {new.checked_by}"
    details = [before, after][-len(tariffs) :]
    # A price that is not above zero has no logarithm. Such a row comes out as NaN, and is held.
    with np.errstate(all="ignore"):
        prices = np.column_stack([tariff.before_minimum(rows) for tariff, rows in zip(tariffs, details, strict=True)])
        money = _change(old, new, before, after, prices[:, 0]) if len(tariffs) > 1 else _first_price(new, after)
        residue = money.start + money.all_rates + money.details.sum(axis=1) - prices[:, -1]
        priced = np.isfinite(residue + money.rates.sum(axis=1)) & (prices < MAX_PRICE).all(axis=1)
        verified = (
            old.agrees_with_native(before) & new.agrees_with_native(after) & (abs(residue) <= precision * prices[:, -1])
        )
        tenure_raised = _tenure_raised(spec, new, after, money.by_feature)
        options = savings(spec, new, after)

    walks = []
    for row, given in enumerate(policies):
        terms = [replace(term, facts=rows[row]) for term, rows in zip(given, details, strict=True)]
        own = prices[row] if priced[row] else np.zeros(len(terms))
        top_ups = [max(0.0, tariff.spec.minimum - price) for tariff, price in zip(tariffs, own, strict=True)]
        billed = [
            ledger.priced(spec, term, tariff.spec.version, price + top_up)
            for term, tariff, price, top_up in zip(terms, tariffs, own.tolist(), top_ups, strict=True)
        ]
        earlier, later = billed[0] if len(billed) > 1 else None, billed[-1]
        start = earlier.premium if earlier else rounded(money.start[row] if priced[row] else 0, spec.currency)
        gaps = [ledger.beyond_rounding(spec, term, len(new.covers)) for term in billed]
        steps = list(_model_lines(spec, new, money, row, earlier, later)) if priced[row] else []
        steps += ledger.adjustment_lines(spec, terms, top_ups)
        lines = ledger.balanced(steps, later.premium - start, gaps[-1] - sum(gaps[:-1]))
        leads, opposing = ledger.leading(lines, later.premium - start)
        found = Walk(earlier, later, start, lines, leads, opposing, options[row], bool(tenure_raised[row]), (), method)
        holds = [*old.unknown_categories(before[row]), *new.unknown_categories(before[row])]
        holds += new.unknown_categories(after[row])
        if priced[row]:
            holds += _holds(spec, new, found, billed, bool(verified[row]))
        else:
            holds.append(Hold("cannot-price"))
        walks.append(replace(found, holds=tuple(dict.fromkeys(holds)), is_estimate=is_estimate))
    return walks


def _earlier_details(
    old: Tariff, new: Tariff, earlier: Mapping[str, Value], later: Mapping[str, Value]
) -> dict[str, Value]:
    """A detail that the old version never asked for has not changed: pricing by it is a change in our rates."""
    facts = new.canonical({**dict.fromkeys(new.features), **earlier})
    return facts | {name: later[name] for name in new.features if name not in old.features and facts[name] is None}


def _change(old: Tariff, new: Tariff, before: Rows, after: Rows, start: Floats) -> _Money:
    general, rates = new.rates_since(old, before)
    details, by_feature = (new.details_between(before, after, players) for players in (new.by_reason, new.by_feature))
    return _Money(start, general, rates, new.before_minimum(before) - start, details, by_feature)


def _first_price(tariff: Tariff, rows: Rows) -> _Money:
    typical, details = tariff.against_reference(rows)
    nothing = np.zeros(len(rows))
    return _Money(typical, nothing, 0 * details, nothing, details, np.zeros((len(rows), len(tariff.by_feature))))


def _model_lines(
    spec: PremiumSpec, tariff: Tariff, money: _Money, row: int, earlier: PricedTerm | None, later: PricedTerm
) -> Iterator[Line]:
    rates = dict(zip(tariff.codes, money.rates[row].tolist(), strict=False))
    yield from ledger.rate_lines(spec, money.general[row], rates, money.all_rates[row], later.premium)
    for code, amount in zip(tariff.codes, money.details[row].tolist(), strict=False):
        if amount:
            names = [name for name in tariff.features if spec.reason_of(name) == code]
            if earlier:
                names = [name for name in names if _differ(earlier.facts[name], later.facts[name])]
            names.sort(key=lambda name: -amount * money.by_feature[row, tariff.by_feature[name]])
            yield Line("details", code, rounded(amount, spec.currency), tuple(names))


def _differ(a: Value, b: Value) -> bool:
    return a != b and category_key(a) != category_key(b)


def _tenure_raised(spec: PremiumSpec, tariff: Tariff, rows: Rows, by_feature: Floats) -> Flags:
    """Whether another year with us added to the price, or the newest customers would pay less."""
    names = [name for name in tariff.fields if spec.features[name].tenure]
    if not names:
        return np.zeros(len(rows), np.bool_)
    past = {name: filter(spec.features[name].is_quantity, tariff.reference.columns[name]) for name in names}
    newest = {name: min((float(value or 0) for value in values), default=0.0) for name, values in past.items()}
    above_new = tariff.price(rows) - tariff.price([{**row, **newest} for row in rows])
    added = by_feature[:, [tariff.by_feature[name] for name in names]].sum(axis=1)
    raised: Flags = np.maximum(above_new, added) >= float(smallest_unit(spec.currency)) / 2
    return raised


def _holds(
    spec: PremiumSpec, tariff: Tariff, found: Walk, billed: Sequence[PricedTerm], verified: bool
) -> Iterator[Hold]:
    for term in billed:
        if ledger.is_off_tariff(spec, term, len(tariff.covers)):
            yield Hold("premium-differs", (str(term.date), str(term.gap), str(term.price)))
    if not verified:
        yield Hold("check-failed")
    protected = {
        name
        for line in found.lines
        if line.kind in ("rates", "details")
        for name in line.features or (name for name in tariff.features if spec.reason_of(name) == line.code)
        if spec.features[name].protected
    }
    if protected:
        yield Hold("protected-reason", tuple(sorted(protected)))
    for line in found.lines:
        if found.earlier and line.features and abs(line.amount) > NOTICEABLE_DETAIL * found.later.premium:
            name = line.features[0]
            if _improvement(spec.features[name], found.earlier.facts[name], found.later.facts[name]) * line.amount > 0:
                yield Hold("against-better", (name, str(line.amount)))


def _improvement(feature: FeatureSpec, before: Value, after: Value) -> int:
    """1 if the pack says that the change should help the customer, -1 if it should harm, else 0."""
    if isinstance(feature.better, list):
        order = list(map(category_key, feature.better))
        places = [order.index(key) for key in map(category_key, (before, after)) if key in order]
        return (1 if places[1] < places[0] else -1) if len(places) == 2 else 0
    if not (feature.better and feature.is_quantity(before) and feature.is_quantity(after)):
        return 0
    return 1 if (float(after or 0) > float(before or 0)) == (feature.better == "higher") else -1
