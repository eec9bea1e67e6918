"""Where a remedy may land: for each cell, the printable value in it that is nearest to the case."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Cells, Flags, Floats
from engine.axes import Axes, Axis
from engine.fields import Field
from engine.grid import Grid

UNORDERED_EFFORT = 0.5
TIE_BREAK = 1e-9


class Moves(NamedTuple):
    """One case's possible changes, over all fields' cells."""

    value: Floats
    effort: Floats
    reach: Cells


class Targets:
    """Arrays over all fields' cells. Row 0 serves a move down into the cell, row 1 a move up.

    Within a cell the score is constant, and the nearest value has both the least effort and the shortest
    stretch over which it has to stay sturdy, so it is the only candidate.
    """

    def __init__(self, fields: Sequence[Field], axes: Axes, reference: Floats) -> None:
        self._axes = axes
        total = axes.offsets[-1]
        self.nearest = np.full((2, total), np.nan)
        """The highest (row 0) and lowest (row 1) printable value that the cell's edges allow."""
        self._open = np.zeros((2, total), np.bool_)
        self._reach = np.zeros((2, total), np.int32)
        self._percentile = np.zeros((2, total))
        self._position = np.full(total, np.nan)
        self._flat_effort = np.full(total, np.nan)
        self._scale = np.zeros(len(fields))
        self._weight = np.array([field.spec.effort for field in fields])
        self._sorted: dict[int, Floats] = {}
        for at, field in enumerate(fields):
            if field.spec.is_changeable:
                add = self._add_categories if field.spec.is_category else self._add_numbers
                add(at, field, axes[at], reference[:, at])
                self._open[0, axes.span(at)] &= field.spec.change != "up"
                self._open[1, axes.span(at)] &= field.spec.change != "down"

    def for_case(self, values: Floats, cells: Cells) -> Moves:
        owner = self._axes.field_of_cell
        own_cells = self._axes.offsets[:-1] + cells
        own_percentile = self._percentile[0, own_cells]
        for at, ascending in self._sorted.items():
            own_percentile[at] = _percentiles(ascending, values[at])
        # A gap, a special code or a fixed field has no position, so neither comparison holds.
        own_position = self._position[own_cells][owner]
        up, down = self._position > own_position, self._position < own_position
        value = np.where(up, self.nearest[1], self.nearest[0])
        shift = np.abs(np.where(up, self._percentile[1], self._percentile[0]) - own_percentile[owner])
        effort = (
            np.fmax(shift, self._flat_effort) * self._weight[owner] + np.abs(value - values[owner]) * self._scale[owner]
        )
        possible = up & self._open[1] | down & self._open[0]
        return Moves(value, np.where(possible, effort, np.inf), np.where(up, self._reach[1], self._reach[0]))

    def quantities(self, at: int) -> Floats:
        """Up to a thousand of a number's values in the reference, ascending and evenly spread."""
        return self._sorted[at][:: len(self._sorted[at]) // 1000 + 1]

    def effort(self, at: int, own: float, values: Floats) -> Floats:
        """Of moving a number to any values."""
        shift = np.abs(_percentiles(self._sorted[at], values) - _percentiles(self._sorted[at], own))
        return np.asarray(shift * self._weight[at] + np.abs(values - own) * self._scale[at])

    def _add_numbers(self, at: int, field: Field, axis: Axis, column: Floats) -> None:
        grid = Grid(field.spec)
        printed, last_within = grid.printed, grid.last_within(axis.edges)
        highest = np.minimum(np.append(last_within, np.inf), grid.highest)
        lowest = np.maximum(np.append(-np.inf, last_within + 1), grid.lowest)
        for _ in axis.codes:
            highest -= np.isin(printed(highest), axis.codes)
            lowest += np.isin(printed(lowest), axis.codes)

        cells = slice(self._axes.offsets[at], self._axes.offsets[at] + axis.ordered)
        self._sorted[at] = np.sort(column[~np.isnan(column) & ~np.isin(column, axis.codes)])
        self._position[cells] = np.arange(axis.ordered)
        self._open[:, cells] = lowest <= highest
        self._scale[at] = TIE_BREAK / grid.width
        for row, (multiples, direction) in enumerate([(highest, -1), (lowest, 1)]):
            self.nearest[row, cells] = printed(multiples) + 0.0
            self._reach[row, cells] = np.searchsorted(axis.edges, grid.beyond(multiples, direction))
            self._percentile[row, cells] = _percentiles(self._sorted[at], printed(multiples))

    def _add_categories(self, at: int, field: Field, axis: Axis, column: Floats) -> None:
        cells = self._axes.offsets[at] + np.arange(len(axis.codes))
        self.nearest[:, cells] = axis.codes
        self._open[:, cells] = np.isin(axis.codes, field.encode(field.spec.targets)) if field.spec.targets else True
        self._reach[:, cells] = np.arange(len(cells))
        shares = np.array([np.mean(column == code) for code in axis.codes])
        ranked = np.searchsorted(axis.codes, field.encode(field.spec.better or [])[::-1])
        self._percentile[:, cells[ranked]] = np.cumsum(shares[ranked]) - shares[ranked] / 2
        self._position[cells[ranked]] = np.arange(len(ranked))
        if field.spec.change == "any":
            unranked: Flags = np.isnan(self._position[cells])
            self._position[cells[unranked]] = -1 - np.arange(unranked.sum())
            self._flat_effort[cells[unranked]] = UNORDERED_EFFORT - TIE_BREAK * shares[unranked]


def _percentiles(ascending: Floats, values: Floats | float) -> Floats:
    """Mid-ranks, so that reaching a common value counts half of those who have it."""
    ranks: Floats = ascending.searchsorted(values) + ascending.searchsorted(values, "right")  # type: ignore[assignment]
    return ranks / (2 * max(1, len(ascending)))
