"""Fields reduced to cells: the stretches of values that the model cannot tell apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Cells, Floats, starts
from engine.kernels.scoring import locate


@dataclass(frozen=True)
class Axis:
    """One field's cells: first the ordered ones, then one per code, then one for a missing value.

    Ordered cell i holds edges[i - 1] < x <= edges[i]. Codes are special codes or, for a category, which has no
    ordered cells, the numbers by which the model knows its categories.
    """

    edges: Floats
    codes: Floats
    is_category: bool

    @property
    def ordered(self) -> int:
        return 0 if self.is_category else len(self.edges) + 1

    @property
    def size(self) -> int:
        return self.ordered + len(self.codes) + 1

    def representatives(self) -> Floats:
        """A value for each cell."""
        beyond = np.nextafter(self.edges[-1], np.inf) if len(self.edges) else 0.0
        return np.concatenate([np.append(self.edges, beyond)[: self.ordered], self.codes, [np.nan]])


class Axes:
    """All fields' axes. Field f's cell c has the number offsets[f] + c among all cells."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._axes = tuple(axes)
        self.sizes = np.array([axis.size for axis in axes], np.int64)
        self.offsets = starts(self.sizes)
        self.field_of_cell = np.repeat(np.arange(len(axes)), self.sizes)
        self.edges = np.concatenate([axis.edges for axis in axes])
        self.edge_start = starts([len(axis.edges) for axis in axes])
        self.codes = np.concatenate([axis.codes for axis in axes])
        self.code_start = starts([len(axis.codes) for axis in axes])

    def __getitem__(self, field: int) -> Axis:
        return self._axes[field]

    def __iter__(self) -> Iterator[Axis]:
        return iter(self._axes)

    def __len__(self) -> int:
        return len(self._axes)

    def span(self, field: int) -> slice:
        return slice(self.offsets[field], self.offsets[field + 1])

    def locate(self, values: Floats) -> Cells:
        rows = np.ascontiguousarray(values)
        return locate(rows, self.edges, self.edge_start, self.codes, self.code_start, self.sizes)
