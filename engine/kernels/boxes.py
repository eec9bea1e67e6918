"""Trees as boxes: each leaf is a value and, for each field on its path, the cells that reach it."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints, Words
from engine.kernels import kernel

WORD = 32


class Boxes(NamedTuple):
    """Leaves are numbered by their bit in the masks, so each tree is padded to whole words.

    Each `*_start` array has one more entry than its owners: owner i has items start[i] to start[i + 1] - 1.
    """

    leaf_start: Ints  # by tree
    value: Floats  # by leaf
    condition_start: Ints  # by leaf
    field: Cells  # by condition
    run_start: Ints  # by condition
    run_first: Cells  # by run: the first cell
    run_stop: Cells  # by run: one past the last cell


@kernel
def trace_paths(
    leaf_parent: Ints,
    node_parent: Ints,
    node_field: Ints,
    node_row: Ints,
    goes_left: Flags,
    sizes: Ints,
    condition_start: Ints,
    field: Cells,
    run_start: Ints,
    run_first: Cells,
    run_stop: Cells,
) -> tuple[int, int]:
    """Fill the box arrays by climbing from each leaf; return how many conditions and runs there are.

    A parent is 2 * node + (1 if reached by its left branch), or -1 at a root. Arrays too short for the
    result are left unfilled, so a first call with empty ones measures them.
    """
    allowed = np.empty((len(sizes), sizes.max() + 1), np.bool_)
    on_path = np.empty(len(sizes), np.int64)
    last_leaf = np.full(len(sizes), -1)
    conditions = runs = 0
    for leaf in range(len(leaf_parent)):
        count = 0
        parent = leaf_parent[leaf]
        while parent >= 0:
            node, went_left = parent >> 1, parent & 1 == 1
            f = node_field[node]
            row, sides = allowed[f], goes_left[node_row[node] :]
            if last_leaf[f] != leaf:
                last_leaf[f] = leaf
                on_path[count] = f
                count += 1
                row[: sizes[f]] = True
                row[sizes[f]] = False
            for cell in range(sizes[f]):
                row[cell] &= sides[cell] == went_left
            parent = node_parent[node]
        for f in on_path[:count]:
            first = -1
            for cell in range(sizes[f] + 1):
                if allowed[f, cell] and first < 0:
                    first = cell
                elif first >= 0 and not allowed[f, cell]:
                    if runs < len(run_first):
                        run_first[runs], run_stop[runs] = first, cell
                    runs += 1
                    first = -1
            if conditions < len(field):
                field[conditions], run_start[conditions + 1] = f, runs
            conditions += 1
        condition_start[leaf + 1] = conditions
    return conditions, runs


@kernel
def fill_masks(boxes: Boxes, offsets: Ints, real_leaves: Words, masks: Words) -> None:
    """For each cell of each field, set the bits of the leaves that the cell leaves reachable.

    `masks` starts as zeros. A bit is first toggled wherever it differs from the row before.
    """
    for leaf in range(len(boxes.value)):
        word, bit = leaf // WORD, np.uint32(1 << leaf % WORD)
        for condition in range(boxes.condition_start[leaf], boxes.condition_start[leaf + 1]):
            f = boxes.field[condition]
            masks[offsets[f], word] ^= bit
            masks[offsets[f + 1], word] ^= bit
            for run in range(boxes.run_start[condition], boxes.run_start[condition + 1]):
                masks[offsets[f] + boxes.run_first[run], word] ^= bit
                masks[offsets[f] + boxes.run_stop[run], word] ^= bit
    for row in range(len(masks)):
        before = masks[row - 1] if row else real_leaves
        for word in range(len(before)):
            masks[row, word] ^= before[word]
