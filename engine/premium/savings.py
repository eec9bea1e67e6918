"""What the customer could change to pay less. Every saving is the native library's price of the printed value."""

from collections.abc import Sequence
from decimal import Decimal
from math import ceil, floor

from engine.derived import with_derived
from engine.money import rounded
from engine.parsing import category_key
from engine.premium.cover import Rows
from engine.premium.tariff import Tariff
from engine.results import Saving
from engine.schema import FeatureSpec, PremiumSpec, Value

WORTHWHILE = 0.01
MAX_STEPS = 24
MAX_SAVINGS = 3


def savings(spec: PremiumSpec, tariff: Tariff, rows: Rows) -> list[tuple[Saving, ...]]:
    """For each changeable feature, the nearest value that saves at least 1%; the largest savings first."""
    prices = tariff.price(rows)
    found: list[list[Saving]] = [[] for _ in rows]
    for name in tariff.features:
        feature = spec.features[name]
        if not feature.is_changeable:
            continue
        labels = list(tariff.fields[name].categories) if name in tariff.fields else []
        canonical = [tariff.canonical({name: label})[name] for label in feature.better or [] if feature.is_category]
        untried = {at: _candidates(feature, row[name], canonical or labels) for at, row in enumerate(rows)}
        # Most rows are settled by their first few candidates, so the rest are priced only where needed.
        while untried := {at: values for at, values in untried.items() if values}:
            trials = with_derived(spec.features, [{**rows[at], name: values[0]} for at, values in untried.items()])
            for (at, values), trial, price in zip(untried.items(), trials, tariff.price(trials), strict=True):
                value = values.pop(0)
                if price <= prices[at] * (1 - WORTHWHILE) and not tariff.breaks_a_tie(rows[at], trial):
                    amount = rounded(prices[at], spec.currency) - rounded(price, spec.currency)
                    found[at].append(Saving(name, value, amount))
                    values.clear()
    return [tuple(sorted((s for s in row if s.amount), key=lambda s: -s.amount)[:MAX_SAVINGS]) for row in found]


def _candidates(feature: FeatureSpec, current: Value, ranked: Sequence[Value]) -> list[float | str]:
    """The values that the pack allows, nearest first. Categories are ranked best first."""
    if feature.is_category:
        if current not in ranked:
            return []
        place = ranked.index(current)
        better, worse = ranked[:place][::-1], ranked[place + 1 :]
        allowed = {"up": better, "down": worse}.get(feature.change, [*better, *worse])
        targets = set(map(category_key, feature.targets or allowed))
        return [label for label in allowed if label is not None and category_key(label) in targets][:MAX_STEPS]
    if not feature.is_quantity(current):
        return []
    step, least, most, own = (Decimal(repr(number)) for number in (feature.step, feature.min, feature.max, current))
    lowest, highest = ceil(least / step), floor(most / step)
    up = range(max(floor(own / step) + 1, lowest), highest + 1) if feature.change != "down" else range(0)
    down = range(min(ceil(own / step) - 1, highest), lowest - 1, -1) if feature.change != "up" else range(0)
    multiples = [multiple for way in (up, down) for multiple in way[:: max(1, ceil(len(way) / MAX_STEPS))]]
    values = [float(multiple * step) for multiple in sorted(multiples, key=lambda multiple: abs(multiple * step - own))]
    return [value for value in values if feature.is_quantity(value)]
