"""The exact score over every cell of one or two fields, with the rest of the case held still.

Only leaves whose broken conditions all lie in those fields can be reached. Adding their boxes to a difference
array gives the whole surface, and so the best change, its range, and the proof when there is none.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints, Words
from engine.kernels import kernel
from engine.kernels.boxes import WORD, Boxes

NO_FIELD = -1


class NearLeaves(NamedTuple):
    """The leaves that a case misses by one or two fields, as linked lists by those fields."""

    head: Ints  # [f, g] with f < g, or [f, f]: a leaf, or -1
    following: Ints  # by leaf
    harm: Floats  # by leaf: how much more adverse it is than the leaf that the case reaches in its tree
    synergy: Floats  # [f, g] + [g, f] is at most what changing both adds to the sum of changing each


@kernel
def near_leaves(boxes: Boxes, masks: Words, mask_rows: Ints, movable: Flags, adverse: float) -> NearLeaves:
    fields = len(movable)
    head, following = np.full((fields, fields), -1), np.empty(len(boxes.value), np.int64)
    harm, synergy = np.empty(len(boxes.value)), np.zeros((fields, fields))
    # Per word, the leaves with no broken condition, with one, and with two, counting movable fields only.
    exact, once, twice = (
        np.full(masks.shape[1], 0xFFFFFFFF, np.uint32),
        np.zeros(masks.shape[1], np.uint32),
        np.zeros(masks.shape[1], np.uint32),
    )
    for f in range(fields):
        mask, may_break = masks[mask_rows[f]], np.uint32(0xFFFFFFFF if movable[f] else 0)
        for word in range(len(exact)):
            broken = ~mask[word] & may_break
            twice[word] = twice[word] & mask[word] | once[word] & broken
            once[word] = once[word] & mask[word] | exact[word] & broken
            exact[word] &= mask[word]
    for tree in range(len(boxes.leaf_start) - 1):
        leaves = range(boxes.leaf_start[tree], boxes.leaf_start[tree + 1])
        current = 0.0
        for leaf in leaves:
            if exact[leaf // WORD] >> leaf % WORD & 1:
                current = boxes.value[leaf]
        for leaf in leaves:
            word, bit = leaf // WORD, leaf % WORD
            if not (once[word] | twice[word]) >> bit & 1:
                continue
            conditions = range(boxes.condition_start[leaf], boxes.condition_start[leaf + 1])
            low, high = fields, -1
            for condition in conditions:
                f = boxes.field[condition]
                if not masks[mask_rows[f], word] >> bit & 1:
                    low, high = min(low, f), max(high, f)
            if high < 0:
                continue  # Padding.
            harm[leaf] = adverse * (boxes.value[leaf] - current)
            following[leaf], head[low, high] = head[low, high], leaf
            if low < high:
                synergy[low, high] += min(0.0, harm[leaf])
            else:
                for condition in conditions:
                    synergy[low, boxes.field[condition]] += min(0.0, -harm[leaf])
    return NearLeaves(head, following, harm, synergy)


@kernel
def _add_leaves(boxes: Boxes, near: NearLeaves, leaf: int, f: int, g: int, steps: Floats) -> None:
    while leaf >= 0:
        on_f = on_g = -1
        for condition in range(boxes.condition_start[leaf], boxes.condition_start[leaf + 1]):
            if boxes.field[condition] == f:
                on_f = condition
            elif boxes.field[condition] == g:
                on_g = condition
        # Without a condition on a field, the box is one run over all of it, marked -1.
        runs_f = range(boxes.run_start[on_f], boxes.run_start[on_f + 1]) if on_f >= 0 else range(-1, 0)
        runs_g = range(boxes.run_start[on_g], boxes.run_start[on_g + 1]) if on_g >= 0 else range(-1, 0)
        harm = near.harm[leaf]
        for i in runs_f:
            top, bottom = (boxes.run_first[i], boxes.run_stop[i]) if i >= 0 else (0, steps.shape[0] - 1)
            for j in runs_g:
                left, right = (boxes.run_first[j], boxes.run_stop[j]) if j >= 0 else (0, steps.shape[1] - 1)
                steps[top, left] += harm
                steps[top, right] -= harm
                steps[bottom, left] -= harm
                steps[bottom, right] += harm
        leaf = near.following[leaf]


@kernel
def harm_surface(boxes: Boxes, near: NearLeaves, offsets: Ints, barred: Flags, f: int, g: int) -> Floats:
    """How much more adverse the score is in each cell of f by g; infinite where a knock-out rule fires.

    With g as NO_FIELD there is one column.
    """
    height, width = offsets[f + 1] - offsets[f], offsets[g + 1] - offsets[g] if g >= 0 else 1
    steps = np.zeros((height + 1, width + 1))
    _add_leaves(boxes, near, near.head[f, f], f, g, steps)
    if g >= 0:
        _add_leaves(boxes, near, near.head[g, g], f, g, steps)
        _add_leaves(boxes, near, near.head[f, g], f, g, steps)
    surface = np.empty((height, width))
    above = np.zeros(width)
    for b in range(width):
        if g >= 0 and barred[offsets[g] + b]:
            above[b] = np.inf
    for a in range(height):
        penalty = np.inf if barred[offsets[f] + a] else 0.0
        running = 0.0
        for b in range(width):
            running += steps[a, b]
            above[b] += running
            surface[a, b] = above[b] + penalty
    return surface


@kernel
def _all_pass(surface: Floats, allowance: float, a: int, reach_a: int, b: int, reach_b: int) -> bool:
    for i in range(min(a, reach_a), max(a, reach_a) + 1):
        for j in range(min(b, reach_b), max(b, reach_b) + 1):
            if surface[i, j] > allowance:
                return False
    return True


@kernel
def cheapest_moves(
    boxes: Boxes,
    near: NearLeaves,
    offsets: Ints,
    barred: Flags,
    pairs: Ints,
    allowance: float,
    effort: Floats,
    reach: Cells,
) -> tuple[Floats, Ints, Floats]:
    """For each pair of fields, the cheapest move whose harm is within `allowance`.

    `effort` (infinite where nothing may land) and `reach` (the cell up to which a sturdy move must hold) run
    over all fields' cells. Returns efforts and cells by pair, for [sturdy, any] moves, and each pair's least harm.
    """
    least = np.full((len(pairs), 2), np.inf)
    cells = np.zeros((len(pairs), 2, 2), np.int64)
    mildest = np.full(len(pairs), np.inf)
    for pair in range(len(pairs)):
        f, g = pairs[pair, 0], pairs[pair, 1]
        surface = harm_surface(boxes, near, offsets, barred, f, g)
        for a in range(surface.shape[0]):
            effort_a = effort[offsets[f] + a]
            if effort_a == np.inf:
                continue
            if g < 0:
                mildest[pair] = min(mildest[pair], surface[a, 0])
            for b in range(surface.shape[1]):
                if surface[a, b] > allowance:
                    continue
                total = effort_a + (effort[offsets[g] + b] if g >= 0 else 0.0)
                if total < least[pair, 1]:
                    least[pair, 1], cells[pair, 1, 0], cells[pair, 1, 1] = total, a, b
                if total < least[pair, 0] and _all_pass(
                    surface, allowance, a, reach[offsets[f] + a], b, reach[offsets[g] + b] if g >= 0 else 0
                ):
                    least[pair, 0], cells[pair, 0, 0], cells[pair, 0, 1] = total, a, b
    return least, cells, mildest
