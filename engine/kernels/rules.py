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
    # Listing the covered rows first takes no branch, where testing each would mostly be mispredicted.
    listed, count = np.empty(len(rows) + 1, np.uint32), np.uint32(0)
    for row in range(len(rows)):
        listed[count] = row
        count += np.uint32(inside[row])
    for at in listed[:count]:
        amount = 1 + (np.int64(hits[at]) << 32)
        for field in range(rows.shape[1]):
            counts[np.uint32(rows[at, field])] += amount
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
    # The cuts worth trying on one side of one field, with what each covers.
    longest = np.max(spans[:, 1] - spans[:, 0]) + 2
    slots, rows, hits = np.empty(longest, np.int64), np.empty(longest), np.empty(longest)
    for field in range(len(case)):
        start, end, own = spans[field, 0], spans[field, 1], case[field]
        for side in range(2):
            total = found = 0
            for distance in range(end - start + 1):
                slot = start + distance if side else end - distance
                added = counts[np.uint64(slot)]
                total += added
                slots[found], rows[found], hits[found] = slot, total & 0xFFFFFFFF, total >> 32
                # An empty slot adds nothing, unless it is the case's own.
                found += (slot == own) | ((added != 0) & ((slot > own) == side))
            # Many fields have no cut that even reaches the target.
            reaching = 0
            for at in range(found):
                reaching += hits[at] > target * rows[at]
            for criterion in range(len(merits)):
                merit, best = -np.inf, 0
                if criterion < len(penalties):
                    for at in range(found):
                        gain = hits[at] - penalties[criterion] * (rows[at] - hits[at])
                        merit, best = (gain, at) if gain > merit else (merit, best)
                elif reaching:
                    least = margins[criterion - len(penalties)] ** 2
                    for at in range(found - 1, -1, -1):
                        surplus = hits[at] - target * rows[at]
                        if surplus > 0 and surplus**2 >= least * rows[at] * target * (1 - target):
                            merit, best = rows[at] + hits[at] / (rows[at] + 1), at
                            break
                if merit > merits[criterion, field]:
                    merits[criterion, field] = merit
                    cuts[criterion, field, 0] = start if side else slots[best]
                    cuts[criterion, field, 1] = slots[best] if side else end
    return merits, cuts
