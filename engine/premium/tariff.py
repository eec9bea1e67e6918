"""One version of a tariff: its covers, and the money that each step of a walk moves."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.fields import Field
from engine.model import Model
from engine.premium.cover import Cover, Players, Rows, log_mean, rate_change
from engine.reference import Reference
from engine.results import Hold
from engine.schema import PremiumSpec, TariffSpec, Value


class Tariff:
    def __init__(self, pack: PremiumSpec, spec: TariffSpec, reference: Reference, load: Callable[[str], Model]) -> None:
        self.spec = spec
        self.reference = reference
        self.codes = pack.reason_codes
        self.by_reason: Players = {name: self.codes.index(pack.reason_of(name)) for name in pack.features}
        self.by_feature: Players = {name: at for at, name in enumerate(pack.features)}
        self.covers = {
            cover.name: Cover(cover, list(map(load, cover.files)), spec.loading, self.by_reason)
            for cover in spec.all_covers
        }
        self.models = [model for cover in self.covers.values() for model in cover.models]
        self.fields: dict[str, Field] = {field.name: field for model in self.models for field in model.fields}
        used = {*self.fields, *(name for cover in spec.all_covers for name in (cover.exposure, cover.taken))}
        self.features = [name for name in pack.features if name in used]
        reference.require(self.features)

    @cached_property
    def checked_by(self) -> str:
        return self.models[0].checked_by

    def canonical(self, facts: Mapping[str, Value]) -> dict[str, Value]:
        return {
            name: self.fields[name].canonical(value) if name in self.fields else value for name, value in facts.items()
        }

    def unknown_categories(self, facts: Mapping[str, Value]) -> Iterator[Hold]:
        for model in self.models:
            yield from model.unknown_categories(facts)

    def breaks_a_tie(self, before: Mapping[str, Value], after: Mapping[str, Value]) -> bool:
        return any(model.breaks_a_tie(before, after) for model in self.models)

    def cover_prices(self, rows: Rows) -> dict[str, Floats]:
        """Zero for a cover that is not taken; NaN for one that cannot be priced."""
        return {name: np.where(cover.is_taken(rows), cover.price(rows), 0) for name, cover in self.covers.items()}

    def before_minimum(self, rows: Rows) -> Floats:
        total: Floats = np.sum(list(self.cover_prices(rows).values()), axis=0)
        return total

    def price(self, rows: Rows) -> Floats:
        return np.maximum(self.before_minimum(rows), self.spec.minimum)

    def agrees_with_native(self, rows: Rows) -> Flags:
        return np.asarray(np.all([cover.agrees_with_native(rows) for cover in self.covers.values()], axis=0))

    def against_reference(self, rows: Rows) -> tuple[Floats, Floats]:
        """For each row, the typical price of the covers that it has, and the money by reason from there."""
        typical, money = np.zeros(len(rows)), np.zeros((len(rows), max(self.by_reason.values()) + 1))
        for name, price in self.cover_prices(rows).items():
            breakdown, taken = self.covers[name].breakdown(rows, self.reference), price != 0
            base = float(np.exp(breakdown.base))
            typical[taken] += base
            money[taken] += (breakdown.shares * log_mean(base, price)[:, None])[taken]
        return typical, money

    def rates_since(self, old: "Tariff", rows: Rows) -> tuple[Floats, Floats]:
        """The same details priced anew: the general change, and the money by reason.

        A cover that only one of the versions has is in neither.
        """
        general, money = np.zeros(len(rows)), np.zeros((len(rows), max(self.by_reason.values()) + 1))
        was, now = old.cover_prices(rows), self.cover_prices(rows)
        for name in (name for name in self.covers if name in old.covers and old is not self):
            change, shares = rate_change(old.covers[name], self.covers[name], rows, old.reference)
            scale, taken = log_mean(was[name], now[name]), (was[name] != 0) & (now[name] != 0)
            general[taken] += (change * scale)[taken]
            money[taken] += (shares * scale[:, None])[taken]
        return general, money

    def details_between(self, before: Rows, after: Rows, players: Players) -> Floats:
        """The money that the change of details moves, by player."""
        money = np.zeros((len(before), max(players.values()) + 1))
        was, now = self.cover_prices(before), self.cover_prices(after)
        for name, cover in self.covers.items():
            kept = (was[name] != 0) & (now[name] != 0)
            money[kept] += (cover.between(before, after, players) * log_mean(was[name], now[name])[:, None])[kept]
            if cover.spec.taken:
                money[~kept, players[cover.spec.taken]] += (now[name] - was[name])[~kept]
        return money
