"""One version of a tariff, as the checks see it.

A reference has one row for each policy, so the reasons checked are those of a first price: why it is above the typical
price of the same covers. The raw score is the logarithm of the price.
"""

import datetime
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.decisions import Decision, Term
from engine.fields import Field
from engine.model import in_own_order
from engine.money import rounded
from engine.pack import Pack
from engine.premium.cover import log_mean
from engine.premium.ledger import leading
from engine.premium.tariff import Tariff
from engine.reference import Reference
from engine.results import Line, Walk
from engine.schema import PremiumSpec
from engine.validation.subject import Case, Subject


class PriceSubject(Subject):
    adverse, scale, is_quick = 1.0, "log-price", False

    def __init__(self, pack: Pack, version: str | None) -> None:
        assert isinstance(pack.spec, PremiumSpec)
        self._pack, self._spec = pack, pack.spec
        self._tariff = tariff = pack.tariff(version)
        self.version = self.comparison = tariff.spec.version
        self.models, self.reference = tariff.models, tariff.reference
        self.fields = list(map(self._field, tariff.features))
        self.peers = in_own_order(list(self.rows.T))
        rated = {*tariff.fields, *(cover.spec.exposure for cover in tariff.covers.values())}
        self.groups = {}
        for at, name in enumerate(tariff.features):
            if name in rated:
                self.groups.setdefault(pack.spec.reason_of(name), []).append(at)

    def raw(self, rows: Floats) -> Floats:
        prices = self._tariff.price(self.facts(rows))
        return np.log(np.where(prices > 0, prices, np.nan))

    def can_vary(self, at: int) -> bool:
        """A tariff works out every derived feature afresh."""
        return not self.fields[at].spec.derived

    def is_adverse(self, rows: Floats) -> Flags:
        facts = self.facts(rows)
        typical = sum(
            cover.is_taken(facts) * np.exp(cover.breakdown(facts[:1], self.reference).base)
            for cover in self._tariff.covers.values()
        )
        return np.asarray(self._tariff.before_minimum(facts) > typical)

    def by_field(self, rows: Floats) -> Floats:
        typical, money = self._split(self._ungrouped, rows)
        shares = money / log_mean(typical, typical + money.sum(axis=1))[:, None]
        return shares[:, [self._ungrouped.by_reason[field.name] for field in self.fields]]

    def cases(self, rows: Floats) -> list[Case]:
        facts = self.facts(rows)
        terms = (
            Term(datetime.date.min, self.version, row, rounded(price, self._spec.currency))
            for row, price in zip(facts, self._tariff.price(facts).tolist(), strict=True)
        )
        walks = self._pack.explain([Decision("", term.facts, terms=(term,), compared=(0,)) for term in terms])
        return [_case(walk) for walk in walks if isinstance(walk, Walk)]

    def leads(self, rows: Floats, peers: Floats) -> list[tuple[str, ...]]:
        columns = {field.name: list(map(field.decode, peers[:, at].tolist())) for at, field in enumerate(self.fields)}
        tariff = self._variant(self._spec, Reference(self.reference.place, columns))
        leads = []
        for amounts in self._split(tariff, rows)[1].tolist():
            lines = [
                Line("details", code, rounded(amount, self._spec.currency))
                for code, amount in zip(tariff.codes, amounts, strict=False)
            ]
            leads.append(tuple(line.code for line in leading(lines, Decimal(sum(amounts)))[0]))
        return leads

    def other_comparisons(self) -> Iterator[tuple[str, Floats]]:
        for entry in self._spec.models:
            columns = self._pack.reference(entry.version).columns
            if entry.reference != self._tariff.spec.reference and set(self._tariff.features) <= set(columns):
                yield entry.version, in_own_order([field.encode(columns[field.name]) for field in self.fields])

    def _split(self, tariff: Tariff, rows: Floats) -> tuple[Floats, Floats]:
        with np.errstate(divide="ignore"):  # A cover that is not taken has a price of zero, and is left out.
            return tariff.against_reference(self.facts(rows))

    def _field(self, name: str) -> Field:
        """Each cover's models number the categories in their own way, so the subject has a numbering of its own."""
        feature = self._spec.features[name]
        if not feature.is_category:
            return Field(name, feature, {})
        known = self._tariff.fields.get(name)
        seen = {self._tariff.canonical({name: value})[name] for value in set(self.reference.columns[name])}
        labels = sorted(
            {label for label in seen if label is not None} | set(known.categories if known else ()), key=str
        )
        return Field(name, feature, {label: float(code) for code, label in enumerate(labels)})

    @cached_property
    def _ungrouped(self) -> Tariff:
        features = {name: feature.model_copy(update={"reason": None}) for name, feature in self._spec.features.items()}
        return self._variant(self._spec.model_copy(update={"features": features, "reasons": {}}), self.reference)

    def _variant(self, spec: PremiumSpec, reference: Reference) -> Tariff:
        files = (file for cover in self._tariff.spec.all_covers for file in cover.files)
        return Tariff(spec, self._tariff.spec, reference, dict(zip(files, self.models, strict=True)).__getitem__)


def _case(walk: Walk) -> Case:
    return Case(
        leads=tuple(line.code for line in walk.leads),
        by_rule=any(line.kind != "details" for line in walk.leads),
        remedy="found" if walk.savings else "none",
        effort=float(walk.savings[0].amount / walk.later.price) if walk.savings else None,
        holds=tuple(dict.fromkeys(hold.cause for hold in walk.holds)),
    )
