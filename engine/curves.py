"""The exact output along one feature: the native library's, once in each cell."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from engine.arrays import Floats
from engine.model import Model
from engine.reference import Reference
from engine.results import Curve
from engine.schema import Value

SMOOTH_POINTS = 40
FOLLOWED_POINTS = 400
OUTLIERS = 0.005


def curve(
    models: Sequence[Model],
    output: Callable[[Sequence[Mapping[str, Value]]], Floats],
    reference: Reference,
    facts: Mapping[str, Value],
    feature: str,
) -> Curve:
    """Over the reference's range without its outliers, widened to hold the case."""
    if any(feature in model.formulas for model in models):
        return Curve(feature, (), ())  # It cannot move while all else stays equal.
    uses = [(model, at, field) for model in models for at, field in enumerate(model.fields) if field.name == feature]
    seen = [*reference.columns.get(feature, []), facts[feature]]
    values: list[float | str]
    if uses and uses[0][2].spec.is_category:
        values = list(uses[0][2].categories)
    elif any(isinstance(value, str) for value in seen):
        values = sorted({value for value in seen if isinstance(value, str)})
    else:
        special = list(uses[0][2].spec.special) if uses else []
        numbers = np.array(seen, np.float64)
        numbers[np.isin(numbers, special)] = np.nan
        if np.isnan(numbers).all():
            return Curve(feature, (), ())
        low, high = np.nanquantile(numbers, [OUTLIERS, 1 - OUTLIERS], method="nearest")
        low, high = np.fmin(low, numbers[-1]), np.fmax(high, numbers[-1])
        edges = [np.nextafter(model.forest.axes[at].edges, np.inf) for model, at, _ in uses]
        # An exposure has no cells, and a derived feature steps where its sources have no edge.
        is_followed = any(model.followers(at) for model, at, _ in uses)
        points = np.linspace(low, high, FOLLOWED_POINTS if is_followed else SMOOTH_POINTS)
        points = np.unique(np.concatenate([*edges, points]))
        values = points[(points >= low) & (points <= high) & ~np.isin(points, special)].tolist()
    with np.errstate(all="ignore"):
        outputs = output([{**facts, feature: value} for value in values])
    kept = np.flatnonzero(np.isfinite(outputs))
    return Curve(feature, tuple(values[at] for at in kept), tuple(outputs[kept].tolist()))
