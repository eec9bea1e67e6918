"""Trees as boxes: each leaf is a value and, for each field on its path, the cells that reach it."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Cells, Floats, Ints, Words
from engine.kernels import kernel
from engine.kernels.nodes import Nodes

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
def trace_paths(nodes: Nodes, leaf_parent: Ints, node_parent: Ints, sizes: Ints, boxes: Boxes) -> tuple[int, int]:
    """Fill the box arrays by climbing from each leaf; return how many conditions and runs there are.

    A parent is 2 * node + the side of its child, or -1 at a root. Arrays too short for the result are left
    unfilled, so a first call with empty ones measures them.
    """
    # The stretches of cells that leave the path, as field, first cell and stop, in that order.
    lost = np.empty((len(nodes.turns) + len(nodes.tested), 3), np.int64)
    conditions = runs = 0
    for leaf in range(len(leaf_parent)):
        count, parent = 0, leaf_parent[leaf]
        while parent >= 0:
            node, side = parent >> 1, parent & 1
            f, begin, end = nodes.tested[node], nodes.turn_start[node], nodes.turn_start[node + 1]
            # On the first side the node's runs are lost, and on the second the gaps around them. Merge from the back.
            older, count = count, count + end - begin + side
            place = count
            for run in range(end - 1 + side, begin - 1, -1):
                if side:
                    first = nodes.turns[run - 1, 1] if run > begin else 0
                    stop = nodes.turns[run, 0] if run < end else sizes[f]
                else:
                    first, stop = nodes.turns[run, 0], nodes.turns[run, 1]
                while older and (lost[older - 1, 0] > f or (lost[older - 1, 0] == f and lost[older - 1, 1] > first)):
                    older, place = older - 1, place - 1
                    lost[place, 0], lost[place, 1], lost[place, 2] = lost[older, 0], lost[older, 1], lost[older, 2]
                place -= 1
                lost[place, 0], lost[place, 1], lost[place, 2] = f, first, stop
            parent = node_parent[node]
        at = 0
        while at < count:
            f, first = lost[at, 0], 0
            while first < sizes[f]:
                has_more = at < count and lost[at, 0] == f
                stop = lost[at, 1] if has_more else sizes[f]
                if first < stop:
                    if runs < len(boxes.run_first):
                        boxes.run_first[runs], boxes.run_stop[runs] = first, stop
                    runs += 1
                first = max(first, lost[at, 2]) if has_more else stop
                at += has_more
            while at < count and lost[at, 0] == f:
                at += 1
            if conditions < len(boxes.field):
                boxes.field[conditions], boxes.run_start[conditions + 1] = f, runs
            conditions += 1
        boxes.condition_start[leaf + 1] = conditions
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
