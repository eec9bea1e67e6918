"""How the raw score moves along one feature: partial dependence (PDP), ICE curves and accumulated local effects (ALE).

PDP sets the feature to each value in every row, whether or not such a row could exist. ALE moves only the rows that
lie in a step of the grid, and only across that step.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.fields import Field
from engine.schema import Value
from engine.validation.bins import is_quantity, quantile_grid
from engine.validation.subject import Subject

STEPS = 20
TRIM = 0.01
MAX_CATEGORIES = 15
# Sizes are judged against the standard deviation of the raw score.
NOTICEABLE_GAP, NOTICEABLE_RANGE = 0.05, 0.25
DISAGREEMENT = 0.35
FLAT = 0.25


@dataclass(frozen=True)
class Level:
    """A gap or a special code, which has no place on the curve."""

    value: Value
    share: float
    pdp: float


@dataclass(frozen=True)
class Effect:
    feature: str
    values: tuple[Value, ...]
    weights: tuple[float, ...]
    """How the rows are distributed over `values`."""
    covered: float
    """The share of rows that lie on the grid."""
    pdp: tuple[float, ...]
    ale: tuple[float, ...]
    """Centred on zero under `weights`."""
    ice: Floats
    levels: tuple[Level, ...]
    gap: float
    """The root mean square difference between centred PDP and ALE."""
    disagrees: bool
    row_range: float
    """The mean range of the ICE curves."""
    is_hidden: bool
    """PDP looks flat, although the feature moves the scores of real rows."""


def effect(subject: Subject, at: int, rows: Floats, scores: Floats, sample: int) -> Effect | None:
    """`rows` are in random order, with their raw `scores`. None if there is no value to draw a curve through."""
    field = subject.fields[at]
    grid, places = _grid(field, rows[:, at], scores)
    ice = individual_curves(subject, at, rows[:sample], grid) if len(grid) else np.empty((0, 0))
    scored = np.isfinite(ice).all(axis=1)
    if not scored.any():
        return None
    ice, on_grid = ice[scored], ~np.isnan(places)
    weights = np.array([np.interp(places[on_grid], range(len(grid)), unit).mean() for unit in np.eye(len(grid))])
    pdp, ale = ice.mean(axis=0), _accumulated(subject, at, rows, grid, places, sample // 2)
    centred, ale = pdp - weights @ pdp, ale - weights @ ale
    gap, *sizes = (float(np.sqrt(weights @ curve**2)) for curve in (centred - ale, centred, ale))
    spread, row_range = float(scores.std()), float(np.ptp(ice, axis=1).mean())
    real_range = max(row_range, float(np.ptp(ale)))
    return Effect(
        feature=field.name,
        values=tuple(map(field.decode, grid.tolist())),
        weights=tuple(weights.tolist()),
        covered=float(on_grid.mean()),
        pdp=tuple(pdp.tolist()),
        ale=tuple(ale.tolist()),
        ice=ice,
        levels=_levels(subject, at, rows[:, at], rows[:sample][scored]),
        gap=gap,
        disagrees=gap > max(DISAGREEMENT * max(sizes), NOTICEABLE_GAP * spread),
        row_range=row_range,
        is_hidden=bool(np.ptp(pdp) < FLAT * real_range and real_range > NOTICEABLE_RANGE * spread),
    )


def individual_curves(subject: Subject, at: int, rows: Floats, grid: Floats) -> Floats:
    """Rows by values of the grid."""
    varied = subject.varied(np.repeat(rows, len(grid), axis=0), at, np.tile(grid, len(rows)))
    return subject.raw(varied).reshape(len(rows), len(grid))


def _grid(field: Field, column: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The values, and each row's place among them: fractional between two, and NaN if it is off the grid."""
    if not field.spec.is_category:
        quantity = is_quantity(field, column)
        grid = quantile_grid(column[quantity], STEPS, TRIM)
        if len(grid) < 2:  # Nearly everyone has one value, so the few who do not are the whole effect.
            grid = quantile_grid(column[quantity], STEPS)
        places = np.interp(column, grid, range(len(grid)), np.nan, np.nan) if len(grid) else column
        return grid, np.where(quantity, places, np.nan)
    codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    common = codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]].tolist()
    ranked = field.encode(field.spec.better or []).tolist()
    # ALE steps between neighbours. Failing an order in the pack, those whose rows score alike are neighbours.
    common.sort(key=ranked.index if set(common) <= set(ranked) else lambda code: scores[column == code].mean())
    places = np.full(len(column), np.nan)
    for place, code in enumerate(common):
        places[column == code] = place
    return np.array(common), places


def _accumulated(subject: Subject, at: int, rows: Floats, grid: Floats, places: Floats, sample: int) -> Floats:
    steps = [0.0]
    for step in range(len(grid) - 1):
        inside = rows[np.flatnonzero((places >= step) & (places <= step + 1))[:sample]]
        changes = np.diff(individual_curves(subject, at, inside, grid[step : step + 2]))
        steps.append(changes[np.isfinite(changes)].mean() if np.isfinite(changes).any() else 0.0)
    return np.cumsum(steps)


def _levels(subject: Subject, at: int, column: Floats, rows: Floats) -> tuple[Level, ...]:
    field = subject.fields[at]
    apart = np.isnan(column) if field.spec.is_category else ~is_quantity(field, column)
    codes, counts = np.unique(column[apart], return_counts=True)
    means = individual_curves(subject, at, rows, codes).mean(axis=0) if len(codes) else codes
    return tuple(
        Level(field.decode(code), count / len(column), mean)
        for code, count, mean in zip(codes.tolist(), counts.tolist(), means.tolist(), strict=True)
        if np.isfinite(mean)
    )
