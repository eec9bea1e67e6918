"""Where a model runs against the way that the pack says should help."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.model import Model
from engine.schema import Value

ROWS, POINTS = 200, 64


@dataclass(frozen=True)
class Reversal:
    feature: str
    share: float
    """Of the reference rows tried, those for which some step the better way makes the score worse."""
    start: Value
    end: Value
    """The step that does most harm on average."""


def reversals(model: Model, adverse: float) -> list[Reversal]:
    rows = model.reference[:: -(-len(model.reference) // ROWS)]
    found = []
    for at, field in enumerate(model.fields):
        if not field.spec.better or len(points := _worst_first(model, at)) < 2:
            continue
        trials = np.repeat(rows, len(points), axis=0)
        trials[:, at] = np.tile(points, len(rows))
        # A derived feature is tried by itself; a source takes its followers along.
        raw = model.raw(trials if field.spec.derived else model.derive(trials)).reshape(len(rows), -1)
        harm = adverse * np.diff(raw, axis=1)
        harm = np.where(harm > 1e-9 * (1 + np.abs(raw[:, 1:])), harm, 0)
        if harm.any():
            step = int(harm.sum(axis=0).argmax())
            found.append(
                Reversal(field.name, float(harm.any(axis=1).mean()), *map(field.decode, points[step : step + 2]))
            )
    return found


def _worst_first(model: Model, at: int) -> Floats:
    """Real values, from either end of each cell."""
    field = model.fields[at]
    if isinstance(field.spec.better, list):
        return field.encode(field.spec.better[::-1])
    axis, column = model.forest.axes[at], model.reference[:, at]
    values = np.unique(column[model.reference_cells[:, at] < axis.ordered])
    cells = axis.edges.searchsorted(values)
    points: Floats = values[(np.diff(cells, prepend=-1) != 0) | (np.diff(cells, append=axis.ordered) != 0)]
    points = points[np.unique(np.linspace(0, len(points) - 1, min(POINTS, len(points))).round().astype(np.int64))]
    return points if field.spec.better == "higher" else points[::-1]
