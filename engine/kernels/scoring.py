"""From values to cells, and from cells to raw scores."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from engine.arrays import Cells, Floats, Ints, Words
from engine.kernels import kernel
from engine.kernels.boxes import WORD


@intrinsic  # type: ignore[untyped-decorator]
def trailing_zeros(context: Any, bits: Any) -> Any:
    """The position of the lowest set bit, as one processor instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return bits(bits), generate


@kernel
def _count_below(ascending: Floats, value: float) -> int:
    # Written without a branch, since the comparisons are unpredictable.
    base, span = 0, len(ascending)
    while span > 1:
        half = span >> 1
        base += half * (ascending[np.uint64(base + half - 1)] < value)
        span -= half
    return base + (span > 0 and ascending[base] < value)


@kernel
def locate(values: Floats, edges: Floats, edge_start: Ints, codes: Floats, code_start: Ints, sizes: Ints) -> Cells:
    """Each value's cell. Rows by fields in, rows by fields out."""
    cells = np.empty(values.shape, np.int32)
    for first in range(0, len(values), 256):
        for f in range(len(sizes)):
            own_edges, own_codes = (edges[edge_start[f] : edge_start[f + 1]], codes[code_start[f] : code_start[f + 1]])
            missing = sizes[f] - 1
            ordered = missing - len(own_codes)
            for row in range(first, min(first + 256, len(values))):
                value = values[row, f]
                cell = _count_below(own_edges, value) if ordered and value == value else missing
                if len(own_codes):
                    code = _count_below(own_codes, value)
                    if code < len(own_codes) and own_codes[code] == value:
                        cell = ordered + code
                cells[row, f] = cell
    return cells


@kernel
def raw_scores(cells: Cells, offsets: Ints, masks: Words, value: Floats) -> Floats:
    """An AND across fields leaves one bit per tree: the leaf that the row reaches."""
    scores = np.empty(len(cells))
    reached = np.empty(masks.shape[1], np.uint32)
    for row in range(len(cells)):
        reached[:] = 0xFFFFFFFF
        for f in range(cells.shape[1]):
            mask = masks[offsets[f] + cells[row, f]]
            for word in range(len(reached)):
                reached[word] &= mask[word]
        total = 0.0
        for word in range(len(reached)):
            if reached[word]:
                total += value[np.uint64(word * WORD) + trailing_zeros(reached[word])]
        scores[row] = total
    return scores
