"""The exact score over every cell of one or two fields, with the rest of the case held still.

Only leaves whose broken conditions all lie in those fields can be reached. Adding their boxes to a difference
array gives the whole surface, and so the best change, its range, and the proof when there is none. Neighbouring
cells that none of those boxes parts form one band, which keeps the surface small however many thresholds there are.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints
from engine.kernels import kernel
from engine.kernels.boxes import Boxes
from engine.kernels.nodes import Nodes, side_of

NO_FIELD = -1
ONE = np.uint64(1)


class NearLeaves(NamedTuple):
    """The leaves that a case misses by one or two fields, as linked lists by those fields."""

    head: Ints  # [f, g] with f < g, or [f, f]: a leaf, or -1
    following: Ints  # by leaf
    harm: Floats  # by leaf: how much more adverse it is than the leaf that the case reaches in its tree
    synergy: Floats  # [f, g] + [g, f] is at most what changing both adds to the sum of changing each


@kernel
def near_leaves(boxes: Boxes, nodes: Nodes, cells: Cells, movable: Flags, adverse: float, in_pairs: bool) -> NearLeaves:
    """Without `in_pairs`, only those that it misses by one field, and no synergy."""
    fields = len(movable)
    head, following = np.full((fields, fields), -1), np.empty(len(boxes.value), np.int64)
    harm, synergy = np.empty(len(boxes.value)), np.zeros((fields, fields))
    # Branches still to follow, each with the fields that have to change for it.
    waiting = np.empty((len(nodes.tested) + 1, 3), np.int64)
    for root in nodes.root:
        waiting[0, 0], waiting[0, 1], waiting[0, 2] = root, NO_FIELD, NO_FIELD
        count, current = 1, 0.0
        while count:
            count -= 1
            link, f, g = waiting[count, 0], waiting[count, 1], waiting[count, 2]
            while link >= 0:
                tested = nodes.tested[link]
                side = side_of(nodes, link, cells[np.uint32(tested)])
                is_new = (tested != f) & (tested != g)
                waiting[count, 0] = nodes.children[link, 1 - side]
                waiting[count, 1] = f if f >= 0 else tested
                waiting[count, 2] = tested if is_new & (f >= 0) else g
                count += movable[np.uint32(tested)] & (~is_new | (f < 0) | (in_pairs & (g < 0)))
                link = nodes.children[link, side]
            leaf = ~link
            if f < 0:
                current = boxes.value[leaf]
                continue
            low, high = (min(f, g), max(f, g)) if g >= 0 else (f, f)
            harm[leaf] = adverse * (boxes.value[leaf] - current)
            following[leaf], head[low, high] = head[low, high], leaf
            if g >= 0:
                synergy[low, high] += min(0.0, harm[leaf])
            elif in_pairs:
                for condition in range(boxes.condition_start[leaf], boxes.condition_start[leaf + 1]):
                    synergy[f, boxes.field[condition]] += min(0.0, -harm[leaf])
    return NearLeaves(head, following, harm, synergy)


@kernel
def _lay_boxes(boxes: Boxes, near: NearLeaves, f: int, g: int, band_f: Cells, band_g: Cells, steps: Floats) -> None:
    """Add each box's harm at its corners in `steps`. While that is empty, mark the cells that begin a band instead."""
    for leaf in (near.head[f, f], near.head[g, g] if g >= 0 else -1, near.head[f, g] if g >= 0 else -1):
        while leaf >= 0:
            # Without a condition on a field, the box is one run over all of it, marked -1.
            first_f, stop_f, first_g, stop_g = -1, 0, -1, 0
            for condition in range(np.uint64(boxes.condition_start[leaf]), np.uint64(boxes.condition_start[leaf + 1])):
                field, first, stop = (
                    boxes.field[condition],
                    boxes.run_start[condition],
                    boxes.run_start[condition + ONE],
                )
                first_f, stop_f = (first, stop) if field == f else (first_f, stop_f)
                first_g, stop_g = (first, stop) if field == g else (first_g, stop_g)
            harm = near.harm[leaf]
            for j in range(first_g, stop_g):
                left, right = (boxes.run_first[j], boxes.run_stop[j]) if j >= 0 else (0, len(band_g) - 1)
                for i in range(first_f, stop_f):
                    top, bottom = (boxes.run_first[i], boxes.run_stop[i]) if i >= 0 else (0, len(band_f) - 1)
                    if not len(steps):
                        band_f[top] = band_f[bottom] = band_g[left] = band_g[right] = 1
                        continue
                    a, after_a = np.uint32(band_f[np.uint32(top)]), np.uint32(band_f[np.uint32(bottom)])
                    b, after_b = np.uint32(band_g[np.uint32(left)]), np.uint32(band_g[np.uint32(right)])
                    steps[a, b] += harm
                    steps[a, after_b] -= harm
                    steps[after_a, b] -= harm
                    steps[after_a, after_b] += harm
            leaf = near.following[leaf]


@kernel
def _bands(parted: Cells, barred: Flags) -> None:
    """Turn marks on the cells that begin a band into each cell's band. The last entry becomes their number."""
    parted[0], parted[-1] = 0, 1
    for cell in range(1, len(parted)):
        parted[cell] = parted[cell - 1] + (parted[cell] | (cell < len(barred) and barred[cell] != barred[cell - 1]))


@kernel
def harm_surface(
    boxes: Boxes, near: NearLeaves, offsets: Ints, barred: Flags, f: int, g: int
) -> tuple[Floats, Cells, Cells]:
    """How much more adverse the score is in each band of f by g, and the band of each cell of either.

    The harm is infinite where a knock-out rule fires. With g as NO_FIELD there is one column.
    """
    barred_f = barred[offsets[f] : offsets[f + 1]]
    barred_g = barred[offsets[g] : offsets[g + 1]] if g >= 0 else np.zeros(1, np.bool_)
    # For one field, finding the bands costs more than it saves, so each cell is one.
    band_f, band_g = np.full(len(barred_f) + 1, g < 0, np.int32), np.zeros(len(barred_g) + 1, np.int32)
    if g >= 0:
        _lay_boxes(boxes, near, f, g, band_f, band_g, np.empty((0, 0)))
    _bands(band_f, barred_f)
    _bands(band_g, barred_g)
    height, width = band_f[-1], band_g[-1]
    steps = np.zeros((height + 1, width + 1))
    _lay_boxes(boxes, near, f, g, band_f, band_g, steps)
    surface, above, penalty = np.empty((height, width)), np.zeros(width), np.zeros(height)
    for cell in range(len(barred_f)):
        penalty[band_f[cell]] = np.inf if barred_f[cell] else 0.0
    for cell in range(len(barred_g)):
        above[band_g[cell]] = np.inf if barred_g[cell] else 0.0
    for a in range(height):
        running = 0.0
        for b in range(width):
            running += steps[a, b]
            above[b] += running
            surface[a, b] = above[b] + penalty[a]
    return surface, band_f[:-1], band_g[:-1]


@kernel
def _landings(band: Cells, effort: Floats) -> tuple[Ints, Floats]:
    """Each band's cheapest cell and its effort. That is also the cell with the shortest reach."""
    cells, least = np.zeros(band[-1] + 1, np.int64), np.full(band[-1] + 1, np.inf)
    for cell in range(len(band)):
        if effort[cell] < least[band[cell]]:
            cells[band[cell]], least[band[cell]] = cell, effort[cell]
    return cells, least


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
        surface, band_f, band_g = harm_surface(boxes, near, offsets, barred, f, g)
        cell_f, effort_f = _landings(band_f, effort[offsets[f] :])
        cell_g, effort_g = _landings(band_g, effort[offsets[g] :] if g >= 0 else np.zeros(1))
        for a in range(surface.shape[0]):
            if effort_f[a] == np.inf:
                continue
            if g < 0:
                mildest[pair] = min(mildest[pair], surface[a, 0])
            for b in range(surface.shape[1]):
                if surface[a, b] > allowance:
                    continue
                total = effort_f[a] + effort_g[b]
                if total < least[pair, 1]:
                    least[pair, 1], cells[pair, 1, 0], cells[pair, 1, 1] = total, cell_f[a], cell_g[b]
                if total < least[pair, 0]:
                    reach_a = band_f[reach[offsets[f] + cell_f[a]]]
                    reach_b = band_g[reach[offsets[g] + cell_g[b]]] if g >= 0 else 0
                    if _all_pass(surface, allowance, a, reach_a, b, reach_b):
                        least[pair, 0], cells[pair, 0, 0], cells[pair, 0, 1] = total, cell_f[a], cell_g[b]
    return least, cells, mildest
