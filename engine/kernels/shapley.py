"""Interventional TreeSHAP by patterns.

At a leaf, a row reduces to the pattern of the players whose conditions it breaks. A coalition of the case's
values and a reference row's reaches the leaf only if it takes from the case all `a` players that the reference
row breaks, and none of the `b` that the case breaks. That game's Shapley values are (a-1)! b! / (a+b)! for each
of the first and -a! (b-1)! / (a+b)! for each of the second.

Indices are cast to unsigned in the inner loops, which spares numba its test for a negative one.
"""

from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Cells, Floats, Ints, Patterns
from engine.kernels import inlined, kernel
from engine.kernels.bits import bit_count, trailing_zeros
from engine.kernels.boxes import Boxes

MAX_PLAYERS_ON_PATH = 64
MAX_COUNT = 2**16 - 1
_DIRECT_BITS = 16
ONE = np.uint64(1)
_SIZES = range(MAX_PLAYERS_ON_PATH)
# [a, b] is (a-1)! b! / (a+b)!, and 0 where a is 0.
_WEIGHTS = np.array([[a and 1 / (a * comb(a + b, a)) for b in _SIZES] for a in _SIZES])


class Seats(NamedTuple):
    """The bit that each player has in a leaf's patterns."""

    width: NDArray[np.uint8]  # by leaf: how many players are on its path
    bit: NDArray[np.uint8]  # by condition
    player: Cells  # at a leaf's first condition plus a bit


class Tally(NamedTuple):
    """The reference's distinct patterns at each leaf. One that more than MAX_COUNT rows have is repeated."""

    start: Ints  # by leaf
    patterns: NDArray[np.uint32] | Patterns
    counts: NDArray[np.uint16]


@kernel
def fill_seats(boxes: Boxes, player_of: Ints, seats: Seats) -> None:
    for leaf in range(len(boxes.value)):
        first, width = boxes.condition_start[leaf], 0
        for condition in range(first, boxes.condition_start[leaf + 1]):
            player, bit = player_of[boxes.field[condition]], 0
            while bit < width and seats.player[first + bit] != player:
                bit += 1
            seats.bit[condition], seats.player[first + bit] = bit, player
            width = max(width, bit + 1)
        seats.width[leaf] = width


@kernel
def _broken_patterns(boxes: Boxes, seats: Seats, leaf: int, columns: Cells, patterns: Patterns) -> None:
    """Each row's pattern. `columns` is fields by rows."""
    for row in range(len(patterns)):
        patterns[row] = 0
    for condition in range(boxes.condition_start[leaf], boxes.condition_start[leaf + 1]):
        f, bit = np.uint32(boxes.field[condition]), ONE << np.uint64(seats.bit[condition])
        # A condition is broken in the gaps: before each of its runs, and after the last.
        after, last = np.int32(0), boxes.run_start[condition + 1]
        for run in range(boxes.run_start[condition], last + 1):
            before = boxes.run_first[run] if run < last else np.int32(2**31 - 1)
            if after < before:
                for row in range(len(patterns)):
                    patterns[row] |= bit * np.uint64((columns[f, row] >= after) & (columns[f, row] < before))
            if run < last:
                after = boxes.run_stop[run]


@inlined
def _home(pattern: np.uint64, width: int, wrap: np.uint64) -> np.uint64:
    return (pattern * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) if width > _DIRECT_BITS else pattern) & wrap


@kernel
def _number_distinct(patterns: Patterns, width: int, table: Cells, distinct: Patterns, numbers: Cells) -> int:
    """Number the distinct patterns in order of appearance. `table` is all -1 before and after."""
    count = 0
    wrap = np.uint64(len(table) - 1)
    for row in range(len(patterns)):
        pattern = patterns[row]
        at = _home(pattern, width, wrap)
        while width > _DIRECT_BITS and table[at] >= 0 and distinct[table[at]] != pattern:
            at = (at + ONE) & wrap
        if table[at] < 0:
            table[at], distinct[count] = count, pattern
            count += 1
        numbers[row] = table[at]
    for number in range(count):
        at = _home(distinct[number], width, wrap)
        while table[at] != number:
            at = (at + ONE) & wrap
        table[at] = -1
    return count


class Scratch(NamedTuple):
    """Room for numbering the patterns of some rows."""

    patterns: Patterns
    table: Cells
    distinct: Patterns
    numbers: Cells

    @classmethod
    def for_rows(cls, rows: int) -> "Scratch":
        table = np.full(1 << max(_DIRECT_BITS, (2 * rows).bit_length()), -1, np.int32)
        return cls(np.empty(rows, np.uint64), table, np.empty(rows, np.uint64), np.empty(rows, np.int32))


@kernel
def count_patterns(boxes: Boxes, seats: Seats, columns: Cells, leaf: int, tally: Tally, scratch: Scratch) -> int:
    """Count the reference's patterns from `leaf` on, while `tally` has room; return the next leaf to do."""
    patterns, table, distinct, numbers = scratch
    used = tally.start[leaf]
    counts = np.zeros(len(patterns), np.int64)
    while leaf < len(boxes.value) and used + len(patterns) <= len(tally.counts):
        if seats.width[leaf]:
            _broken_patterns(boxes, seats, leaf, columns, patterns)
            found = _number_distinct(patterns, seats.width[leaf], table, distinct, numbers)
            for row in range(len(numbers)):
                counts[np.uint32(numbers[row])] += 1
            for number in range(found):
                while counts[number]:
                    part = min(counts[number], MAX_COUNT)
                    tally.patterns[used], tally.counts[used] = distinct[number], part
                    counts[number] -= part
                    used += 1
        leaf += 1
        tally.start[leaf] = used
    return leaf


@inlined
def _spread(amount: float, bits: np.uint64, shares: Floats) -> None:
    """Add an amount to the share of each bit in a pattern."""
    while bits:
        shares[trailing_zeros(bits)] += amount
        bits &= bits - ONE


@inlined
def _play(own: np.uint64, leaf: int, value: float, tally: Tally, shares: Floats) -> None:
    """Add to `shares` (by bit) one leaf's games between a case's pattern and every reference row's."""
    b, lost = bit_count(own), 0.0
    entry, stop = np.uint64(tally.start[leaf]), np.uint64(tally.start[leaf + 1])
    while entry < stop:
        # Few patterns are compatible, and marking 64 at a time takes no branch.
        span, compatible = min(stop - entry, np.uint64(64)), np.uint64(0)
        for step in range(span):
            compatible |= np.uint64(tally.patterns[entry + step] & own == 0) << step
        while compatible:
            at = entry + trailing_zeros(compatible)
            other, worth = np.uint64(tally.patterns[at]), value * tally.counts[at]
            a = bit_count(other)
            lost += worth * _WEIGHTS[b, a]
            _spread(worth * _WEIGHTS[a, b], other, shares)
            compatible &= compatible - ONE
        entry += span
    _spread(-lost, own, shares)


@kernel
def add_case_contributions(boxes: Boxes, seats: Seats, cells: Cells, tally: Tally, totals: Floats) -> None:
    """Add to `totals` (by player) one case's Shapley values, summed over the reference rows."""
    shares = np.zeros(MAX_PLAYERS_ON_PATH)
    for leaf in range(len(boxes.value)):
        own, first = np.uint64(0), boxes.condition_start[leaf]
        for condition in range(np.uint64(first), np.uint64(boxes.condition_start[leaf + 1])):
            cell, inside = cells[np.uint32(boxes.field[condition])], False
            for run in range(np.uint64(boxes.run_start[condition]), np.uint64(boxes.run_start[condition + ONE])):
                inside |= (cell >= boxes.run_first[run]) & (cell < boxes.run_stop[run])
            own |= np.uint64(not inside) << np.uint64(seats.bit[condition])
        _play(own, leaf, boxes.value[leaf], tally, shares)
        for bit in range(seats.width[leaf]):
            totals[np.uint32(seats.player[np.uint64(first + bit)])] += shares[bit]
            shares[bit] = 0.0


@kernel
def add_batch_contributions(
    boxes: Boxes, seats: Seats, columns: Cells, tally: Tally, scratch: Scratch, totals: Floats
) -> None:
    """The same for many cases, to the last digit, playing each distinct pattern once. `totals` is players by cases."""
    patterns, table, distinct, numbers = scratch
    shares, by_bit = np.zeros(MAX_PLAYERS_ON_PATH), np.empty((MAX_PLAYERS_ON_PATH, len(patterns)))
    for leaf in range(len(boxes.value)):
        first, width = boxes.condition_start[leaf], seats.width[leaf]
        if not width:
            continue
        _broken_patterns(boxes, seats, leaf, columns, patterns)
        for number in range(_number_distinct(patterns, width, table, distinct, numbers)):
            _play(distinct[number], leaf, boxes.value[leaf], tally, shares)
            for bit in range(width):
                by_bit[bit, number], shares[bit] = shares[bit], 0.0
        for bit in range(width):
            player = np.uint32(seats.player[first + bit])
            for row in range(len(numbers)):
                totals[player, row] += by_bit[bit, np.uint32(numbers[row])]


@kernel
def add_pair_contributions(boxes: Boxes, seats: Seats, columns: Cells, totals: Floats) -> None:
    """Add to `totals` (cases by players) each case's Shapley values against one reference row of its own.

    `columns` holds those reference rows, then the cases.
    """
    patterns, shares = np.empty(columns.shape[1], np.uint64), np.zeros(MAX_PLAYERS_ON_PATH)
    for leaf in range(len(boxes.value)):
        _broken_patterns(boxes, seats, leaf, columns, patterns)
        for row in range(len(totals)):
            other, own = patterns[row], patterns[len(totals) + row]
            if other != own and other & own == 0:
                a, b = bit_count(other), bit_count(own)
                _spread(boxes.value[leaf] * _WEIGHTS[a, b], other, shares)
                _spread(-boxes.value[leaf] * _WEIGHTS[b, a], own, shares)
                for bit in range(seats.width[leaf]):
                    totals[row, seats.player[boxes.condition_start[leaf] + bit]] += shares[bit]
                    shares[bit] = 0.0
