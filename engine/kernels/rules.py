"""Counting what IF-THEN rules cover.

A row is given as one slot per field: its cell's number among all cells, with categories reordered so that any
condition is a stretch of slots. A rule has a row (field, first slot, last slot) per condition.
"""

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints
from engine.kernels import kernel


@kernel
def covered(columns: Cells, rule: Ints) -> Flags:
    """Which rows meet a rule. `columns` is fields by rows."""
    inside = np.ones(columns.shape[1], np.bool_)
    for condition in range(len(rule)):
        column = columns[rule[condition, 0]]
        first, last = np.int32(rule[condition, 1]), np.int32(rule[condition, 2])
        for row in range(len(inside)):
            inside[row] &= (column[row] >= first) & (column[row] <= last)
    return inside


@kernel
def tally(rows: Cells, hits: Flags, inside: Flags, slots: int) -> Ints:
    """Per slot, the covered rows in the low 32 bits and those with the case's outcome in the high 32."""
    counts = np.zeros(slots, np.int64)
    for row in range(len(rows)):
        if inside[row]:
            amount = 1 + (np.int64(hits[row]) << 32)
            for field in range(rows.shape[1]):
                counts[np.uint32(rows[row, field])] += amount
    return counts


@kernel
def best_conditions(
    counts: Ints, case: Cells, spans: Ints, target: float, penalties: Floats, margins: Floats
) -> tuple[Floats, Ints]:
    """The best further condition on each field, by each criterion; returns merits and (first, last) slots.

    The first criteria are hits less `penalty` times misses. The rest are the rows covered, provided that the
    precision beats the target by `margin` standard errors. A condition runs from a cut to an end of the field's
    span and holds the case.
    """
    merits = np.full((len(penalties) + len(margins), len(case)), -np.inf)
    cuts = np.zeros((len(merits), len(case), 2), np.int64)
    for field in range(len(case)):
        start, end = spans[field, 0], spans[field, 1]
        for side in range(2):
            total = 0
            for distance in range(end - start + 1):
                slot = start + distance if side else end - distance
                total += counts[slot]
                reached = slot >= case[field] if side else slot <= case[field]
                # An empty slot adds nothing, unless it is the case's own.
                if not reached or (counts[slot] == 0 and slot != case[field]):
                    continue
                rows, hits = total & 0xFFFFFFFF, total >> 32
                surplus = hits - target * rows
                for criterion in range(len(merits)):
                    if criterion < len(penalties):
                        merit = hits - penalties[criterion] * (rows - hits)
                    elif surplus <= 0 or surplus**2 < margins[criterion - len(penalties)] ** 2 * rows * target * (
                        1 - target
                    ):
                        break
                    else:
                        merit = rows + hits / (rows + 1)
                    if merit > merits[criterion, field]:
                        merits[criterion, field] = merit
                        cuts[criterion, field, 0] = start if side else slot
                        cuts[criterion, field, 1] = slot if side else end
    return merits, cuts
