"""Rows on which the internal form has to score as the native library does."""

import numpy as np

from engine.arrays import Floats
from engine.forest import Forest

BACKGROUND_ROWS = 500
LEAF_PROBES = 10_000


def probe_rows(forest: Forest, reference: Floats) -> Floats:
    """Real rows; every edge with its neighbours, zero, every code and a gap; and rows inside the leaves."""
    random = np.random.default_rng(0)
    parts = [reference[random.permutation(len(reference))[:BACKGROUND_ROWS]], _rows_in_leaves(forest, random)]
    for field, axis in enumerate(forest.axes):
        if axis.is_category:
            values = np.append(axis.codes, np.nan)
        else:
            neighbours = [np.nextafter(axis.edges, side) for side in (-np.inf, np.inf)]
            values = np.concatenate([axis.edges, *neighbours, axis.codes, [0.0, np.nan, -1e30, 1e30]])
        rows = reference[random.integers(len(reference), size=len(values))]
        rows[:, field] = values
        parts.append(rows)
    return np.concatenate(parts)


def _rows_in_leaves(forest: Forest, random: np.random.Generator) -> Floats:
    """A row at a corner of each leaf's box, since real rows reach only some leaves."""
    boxes, axes = forest.boxes, forest.axes
    leaves = random.permutation(np.flatnonzero(np.diff(boxes.condition_start)))[:LEAF_PROBES]
    cells = random.integers(axes.sizes, size=(len(leaves), len(axes)))
    row_of_leaf = np.full(len(boxes.value), -1)
    row_of_leaf[leaves] = np.arange(len(leaves))
    row_of_condition = np.repeat(row_of_leaf, np.diff(boxes.condition_start))
    conditions = np.flatnonzero((row_of_condition >= 0) & (np.diff(boxes.run_start) > 0))
    runs = random.integers(boxes.run_start[conditions], boxes.run_start[conditions + 1])
    corners = np.where(random.random(len(runs)) < 0.5, boxes.run_first[runs], boxes.run_stop[runs] - 1)
    cells[row_of_condition[conditions], boxes.field[conditions]] = corners
    values: Floats = np.concatenate([axis.representatives() for axis in axes])[axes.offsets[:-1] + cells]
    return values
