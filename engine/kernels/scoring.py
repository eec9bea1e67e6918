"""From values to cells, and from cells to raw scores."""

import numpy as np

from engine.arrays import Cells, Floats, Ints, Words
from engine.kernels import kernel
from engine.kernels.bits import trailing_zeros
from engine.kernels.boxes import WORD

_BLOCK = 128


@kernel
def _count_below(ascending: Floats, values: Floats, counts: Cells) -> None:
    """Binary searches in step with each other and without a branch, so that none waits for a comparison."""
    for row in range(len(values)):
        counts[row] = 0
    span = len(ascending)
    while span:
        half = max(1, span >> 1)
        for row in range(len(values)):
            counts[row] += half * (ascending[np.uint32(counts[row] + half - 1)] < values[row])
        span -= half


@kernel
def locate(values: Floats, edges: Floats, edge_start: Ints, codes: Floats, code_start: Ints, sizes: Ints) -> Cells:
    """Each value's cell. Rows by fields in, rows by fields out."""
    cells = np.empty(values.shape, np.int32)
    room, below = np.empty(_BLOCK), np.empty(_BLOCK, np.int32)
    for first in range(0, len(values), _BLOCK):
        block, found = values[first : first + _BLOCK], cells[first : first + _BLOCK]
        column = room[: len(block)]
        for f in range(len(sizes)):
            own_codes = codes[code_start[f] : code_start[f + 1]]
            missing = sizes[f] - 1
            ordered = missing - len(own_codes)
            for row in range(len(column)):
                column[row] = block[row, f]
            _count_below(edges[edge_start[f] : edge_start[f + 1]], column, below)
            for row in range(len(column)):
                found[row, f] = below[row] if ordered and column[row] == column[row] else missing
            if len(own_codes):
                _count_below(own_codes, column, below)
                for row in range(len(column)):
                    if below[row] < len(own_codes) and own_codes[below[row]] == column[row]:
                        found[row, f] = ordered + below[row]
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
