"""One cover's price: a loading, times an exposure, times the output of one or more models.

Every split is worked out as shares of a log price, in which those factors add up. A model that gives money
directly has its shares divided by the logarithmic mean of its two outputs, which the walk later undoes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.attribution import Attribution, change_between
from engine.errors import InputError
from engine.model import Model, in_own_order
from engine.parsing import NO, category_key
from engine.reference import Reference
from engine.schema import CoverSpec, Value

Rows = Sequence[Mapping[str, Value]]
Players = Mapping[str, int]
"""For each of the pack's features, the column of a table of shares that it counts towards."""


def log_mean(a: Floats | float, b: Floats | float) -> Floats:
    """(b - a) / (log b - log a), which is a where the two are equal."""
    growth = np.log(np.divide(b, a))
    mean: Floats = a * np.divide(np.expm1(growth), growth, out=np.ones_like(growth), where=growth != 0)
    return mean


@dataclass(frozen=True)
class Breakdown:
    """A log price as a base, which is the same for every row, and each row's shares by player."""

    base: float
    shares: Floats


class Cover:
    def __init__(self, spec: CoverSpec, models: Sequence[Model], loading: float, reasons: Players) -> None:
        for model in models:
            link = model.native.link.name
            if link != "log" and (link != "identity" or len(models) > 1):
                raise InputError(
                    f"{model.source.place}: its objective cannot be part of this price. Use poisson, gamma or tweedie"
                    ", or squared error for a cover that has only one model."
                )
        self.spec = spec
        self.models = models
        self.loading = loading
        self.is_additive = models[0].native.link.name == "identity"
        self._reasons = reasons
        self._baselines: dict[tuple[int, str], Attribution] = {}

    def is_taken(self, rows: Rows) -> Flags:
        name = self.spec.taken
        return np.array([name is None or category_key(row[name]) not in NO for row in rows], np.bool_)

    def price(self, rows: Rows) -> Floats:
        """By the native library, as if taken. NaN where a factor is not above zero."""
        factors = np.array([self._exposure(rows), *(model.predict(model.encode(rows)) for model in self.models)])
        return np.where((factors > 0).all(axis=0), self.loading * factors.prod(axis=0), np.nan)

    def agrees_with_native(self, rows: Rows) -> Flags:
        values = [model.encode(rows) for model in self.models]
        pairs = zip(self.models, values, strict=True)
        agreed = [model.agrees(model.raw(v), model.predict(v)) for model, v in pairs]
        return np.asarray(np.all(agreed, axis=0))

    def breakdown(self, rows: Rows, reference: Reference) -> Breakdown:
        mean, shares = self.raw_breakdown(rows, reference)
        if self.is_additive:
            mean, shares = float(np.log(mean)), shares / log_mean(mean, mean + shares.sum(axis=1))[:, None]
        offset = self.offset(rows, reference)
        return Breakdown(mean + offset.base, shares + offset.shares)

    def raw_breakdown(self, rows: Rows, reference: Reference) -> tuple[float, Floats]:
        """The models' mean raw score over a reference, and each row's contributions by reason."""
        mean, shares = 0.0, _no_shares(rows, self._reasons)
        for at, model in enumerate(self.models):
            baseline = self._baseline(at, reference)
            found = baseline(model.encode(rows))
            shares[:, : found.shape[1]] += found
            mean += baseline.mean
        return mean, shares

    def offset(self, rows: Rows, reference: Reference) -> Breakdown:
        """The loading and the exposure."""
        base, shares = float(np.log(self.loading)), _no_shares(rows, self._reasons)
        if name := self.spec.exposure:
            past = np.array(reference.columns.get(name, []), np.float64)
            typical = float(np.log(np.sort(past[past > 0])).mean()) if (past > 0).any() else 0.0
            shares[:, self._reasons[name]] = np.log(self._exposure(rows)) - typical
            base += typical
        return Breakdown(base, shares)

    def between(self, before: Rows, after: Rows, players: Players) -> Floats:
        """The Shapley split of the change in each row's log price."""
        shares = _no_shares(before, players)
        for model in self.models:
            values = model.encode(before), model.encode(after)
            found = change_between(model, _player_of(model, players), *values)
            if self.is_additive:
                found /= log_mean(*map(model.raw, values))[:, None]
            shares[:, : found.shape[1]] += found
        if self.spec.exposure:
            shares[:, players[self.spec.exposure]] += np.log(self._exposure(after) / self._exposure(before))
        return shares

    def _exposure(self, rows: Rows) -> Floats:
        name = self.spec.exposure
        return np.array([row[name] for row in rows], np.float64) if name else np.ones(len(rows))

    def _baseline(self, at: int, reference: Reference) -> Attribution:
        if (at, reference.place) not in self._baselines:
            model = self.models[at]
            rows = _as_seen_by(model, reference)
            self._baselines[at, reference.place] = Attribution(model, _player_of(model, self._reasons), rows)
        return self._baselines[at, reference.place]


def rate_change(old: Cover, new: Cover, rows: Rows, reference: Reference) -> tuple[Floats, Floats]:
    """The change in each row's log price between versions: the general part, and the shares by reason."""
    if not (old.is_additive and new.is_additive):
        was, now = old.breakdown(rows, reference), new.breakdown(rows, reference)
        return np.full(len(rows), now.base - was.base), now.shares - was.shares
    (old_mean, old_shares), (new_mean, new_shares) = (cover.raw_breakdown(rows, reference) for cover in (old, new))
    outputs = old_mean + old_shares.sum(axis=1), new_mean + new_shares.sum(axis=1)
    shares = (new_shares - old_shares) / log_mean(*outputs)[:, None]
    # A flat percentage scales every contribution, but changes how no one factor is priced.
    shares[np.isclose(new_shares * old_mean, old_shares * new_mean, 0, 1e-6 * abs(old_mean * new_mean)).all(axis=1)] = 0
    was, now = old.offset(rows, reference), new.offset(rows, reference)
    general = np.log(outputs[1] / outputs[0]) - shares.sum(axis=1) + now.base - was.base
    return general, shares + now.shares - was.shares


def _no_shares(rows: Rows, players: Players) -> Floats:
    return np.zeros((len(rows), max(players.values()) + 1))


def _player_of(model: Model, players: Players) -> Ints:
    return np.array([players[field.name] for field in model.fields], np.int64)


def _as_seen_by(model: Model, reference: Reference) -> Floats:
    """A reference's rows for a model that may be another version's. A column it lacks is drawn from the model's own."""
    known = [at for at, field in enumerate(model.fields) if field.name in reference.columns]
    size = len(next(iter(reference.columns.values())))
    rows = np.resize(np.random.default_rng(0).permutation(model.reference), (size, len(model.fields)))
    if known:
        rows[:, known] = in_own_order(
            [model.fields[at].encode(reference.columns[model.fields[at].name]) for at in known]
        )
    # A model that needs every value cannot be measured on a category that it has dropped.
    return rows[model.scorable(model.derive(rows))]
