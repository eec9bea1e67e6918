"""Cutting a field's values into stretches that follow the data."""

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.fields import Field


def is_quantity(field: Field, column: Floats) -> Flags:
    """False for a category, a gap or a special code."""
    quantity: Flags = ~np.isnan(column) & ~np.isin(column, list(field.spec.special)) & (not field.spec.is_category)
    return quantity


def quantile_grid(quantities: Floats, bins: int, trim: float = 0.0) -> Floats:
    """Values that really occur, in order: all of them, or those that part the rest into bins of equal count."""
    if not len(quantities):
        return quantities
    cuts = np.quantile(quantities, np.linspace(trim, 1 - trim, bins + 1), method="inverted_cdf")
    every = np.unique(quantities[(quantities >= cuts[0]) & (quantities <= cuts[-1])])
    return every if len(every) <= bins + 1 else np.unique(cuts)


def binned(field: Field, column: Floats, bins: int) -> Ints:
    """Each row's bin, counted from 0. A category, a special code and a gap each have one of their own."""
    quantity = is_quantity(field, column)
    numbers = np.empty(len(column), np.int64)
    grid = quantile_grid(column[quantity], bins)
    numbers[quantity] = np.searchsorted(
        grid if len(np.unique(column[quantity])) == len(grid) else grid[1:], column[quantity]
    )
    numbers[~quantity] = -1 - np.unique(column[~quantity], return_inverse=True)[1]
    return np.unique(numbers, return_inverse=True)[1].astype(np.int64)
