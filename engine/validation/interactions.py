"""Which pairs of features do more together than the sum of their parts.

Give a row a stranger's value of one feature, of the other, and of both: the four scores' second difference is zero
unless the two interact. A quarter of its mean square is the pair's total interaction index (Liu and Owen). Unlike
shap's interaction values, it needs only the model's scores, so it is the same measure for every kind of model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from engine.arrays import Floats
from engine.schema import Value
from engine.validation.effects import Effect
from engine.validation.subject import Subject

MAX_FEATURES = 10
SURFACES = 2
SURFACE_POINTS = 6
NOTICEABLE = 0.02


@dataclass(frozen=True)
class Pair:
    features: tuple[str, str]
    strength: float
    """The root of the index, as a share of the raw score's standard deviation."""

    @property
    def is_noticeable(self) -> bool:
        return self.strength > NOTICEABLE


@dataclass(frozen=True)
class Surface:
    """Partial dependence on two features, less what each does alone."""

    features: tuple[str, str]
    values: tuple[tuple[Value, ...], tuple[Value, ...]]
    joint: tuple[tuple[float, ...], ...]


def pairs(subject: Subject, ranked: Sequence[int], rows: Floats, spread: float) -> list[Pair]:
    """Among the first of the `ranked` columns, the strongest first."""
    strangers, scores = np.roll(rows, 1, axis=0), subject.raw(rows)

    def with_strangers(*columns: int) -> Floats:
        return subject.raw(subject.moved(rows, columns, strangers[:, columns]))

    alone = {at: with_strangers(at) for at in ranked[:MAX_FEATURES]}
    found = []
    for one, other in combinations(alone, 2):
        excess = np.nan_to_num(with_strangers(one, other) - alone[one] - alone[other] + scores)
        names = subject.fields[one].name, subject.fields[other].name
        found.append(Pair(names, float(np.sqrt(np.mean(excess**2) / 4) / (spread or 1))))
    return sorted(found, key=lambda pair: -round(pair.strength, 9))


def surfaces(subject: Subject, found: Sequence[Pair], effects: Mapping[str, Effect], rows: Floats) -> list[Surface]:
    drawable = [pair for pair in found if pair.is_noticeable and set(pair.features) <= set(effects)]
    return [_surface(subject, pair.features, effects, rows) for pair in drawable[:SURFACES]]


def _surface(subject: Subject, names: tuple[str, str], effects: Mapping[str, Effect], rows: Floats) -> Surface:
    one, other = (next(at for at, field in enumerate(subject.fields) if field.name == name) for name in names)
    down, across = (_thinned(effects[name]) for name in names)
    points = product(subject.fields[one].encode(down), subject.fields[other].encode(across))
    scores = np.array([subject.raw(subject.moved(rows, [one, other], np.array(point))) for point in points])
    table = np.ma.masked_invalid(scores).mean(axis=1).reshape(len(down), len(across))
    joint = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    return Surface(names, (down, across), tuple(map(tuple, joint.filled(np.nan).tolist())))


def _thinned(effect: Effect) -> tuple[Value, ...]:
    """Some points of the curve, then the gaps and special codes."""
    values = effect.values
    places = np.unique(np.linspace(0, len(values) - 1, SURFACE_POINTS).round().astype(int))
    return (*(values[at] for at in places), *(level.value for level in effect.levels))
