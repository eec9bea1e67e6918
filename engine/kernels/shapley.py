"""Interventional TreeSHAP by patterns.

At a leaf, a row reduces to the pattern of the players whose conditions it breaks. A coalition of the case's
values and a reference row's reaches the leaf only if it takes from the case all `a` players that the reference
row breaks, and none of the `b` that the case breaks. That game's Shapley values are (a-1)! b! / (a+b)! for each
of the first and -a! (b-1)! / (a+b)! for each of the second.
"""

import numpy as np

from engine.arrays import Cells, Floats, Ints, Patterns
from engine.kernels import kernel
from engine.kernels.boxes import Boxes
from engine.kernels.scoring import trailing_zeros

MAX_PLAYERS_ON_PATH = 64
_DIRECT_BITS = 14
ONE = np.uint64(1)


@kernel
def _broken_patterns(
    boxes: Boxes, leaf: int, player_of: Ints, columns: Cells, players: Ints, inside: Cells, patterns: Patterns
) -> int:
    """Write each row's pattern, and the player behind each bit; return the number of players."""
    count = 0
    patterns[:] = 0
    for condition in range(boxes.condition_start[leaf], boxes.condition_start[leaf + 1]):
        f = boxes.field[condition]
        slot = 0
        while slot < count and players[slot] != player_of[f]:
            slot += 1
        players[slot] = player_of[f]
        count = max(count, slot + 1)
        inside[:] = 0
        for run in range(boxes.run_start[condition], boxes.run_start[condition + 1]):
            first, stop = boxes.run_first[run], boxes.run_stop[run]
            for row in range(len(inside)):
                inside[row] |= (columns[f, row] >= first) & (columns[f, row] < stop)
        for row in range(len(inside)):
            patterns[row] |= np.uint64(inside[row] ^ 1) << np.uint64(slot)
    return count


@kernel
def _number_distinct(patterns: Patterns, bits: int, table: Cells, distinct: Patterns, numbers: Cells) -> int:
    """Number the distinct patterns in order of appearance. `table` is all -1 before and after."""
    count = 0
    wrap = len(table) - 1
    for row in range(len(patterns)):
        pattern = patterns[row]
        at = _home(pattern, bits, wrap)
        while table[at] >= 0 and distinct[table[at]] != pattern:
            at = (at + 1) & wrap
        if table[at] < 0:
            table[at], distinct[count] = count, pattern
            count += 1
        numbers[row] = table[at]
    for number in range(count):
        at = _home(distinct[number], bits, wrap)
        while table[at] != number:
            at = (at + 1) & wrap
        table[at] = -1
    return count


@kernel
def _home(pattern: np.uint64, bits: int, wrap: int) -> int:
    if bits > _DIRECT_BITS:
        pattern = (pattern * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    return np.int64(pattern) & wrap  # type: ignore[return-value]


@kernel
def _workspace(rows: int) -> tuple[Ints, Cells, Patterns, Cells, Patterns]:
    size = 1 << _DIRECT_BITS
    while size < 2 * rows:
        size *= 2
    players = np.empty(MAX_PLAYERS_ON_PATH, np.int64)
    return (
        players,
        np.empty(rows, np.int32),
        np.empty(rows, np.uint64),
        np.full(size, -1, np.int32),
        np.empty(rows, np.uint64),
    )


@kernel
def count_patterns(
    boxes: Boxes, player_of: Ints, columns: Cells, leaf: int, start: Ints, found: Patterns, counts: Cells
) -> int:
    """Count the reference's patterns from `leaf` on, until `found` is full; return the next leaf to do."""
    players, numbers, patterns, table, distinct = _workspace(columns.shape[1])
    used = 0
    while leaf < len(boxes.value) and used + len(patterns) <= len(found):
        count = 0
        bits = _broken_patterns(boxes, leaf, player_of, columns, players, numbers, patterns)
        if bits:
            count = _number_distinct(patterns, bits, table, distinct, numbers)
            for number in range(count):
                found[used + number], counts[used + number] = distinct[number], 0
            for number in numbers:
                counts[used + number] += 1
        start[leaf + 1] = start[leaf] + count
        used += count
        leaf += 1
    return leaf


@kernel
def _bit_count(bits: np.uint64) -> int:
    count = 0
    while bits:
        bits &= bits - ONE
        count += 1
    return count


@kernel
def add_contributions(
    boxes: Boxes,
    player_of: Ints,
    columns: Cells,
    start: Ints,
    found: Patterns,
    counts: Cells,
    weights: Floats,
    totals: Floats,
) -> None:
    """Add to `totals` (players by cases) each case's Shapley values, summed over the reference rows.

    `weights[a, b]` is (a-1)! b! / (a+b)!, and 0 where a is 0.
    """
    players, numbers, patterns, table, distinct = _workspace(columns.shape[1])
    shares = np.empty((MAX_PLAYERS_ON_PATH, len(patterns)))
    compatible = np.empty(max(1, np.max(start[1:] - start[:-1])) + 1, np.int64)
    for leaf in range(len(boxes.value)):
        bits = _broken_patterns(boxes, leaf, player_of, columns, players, numbers, patterns)
        if not bits:
            continue
        for number in range(_number_distinct(patterns, bits, table, distinct, numbers)):
            own = distinct[number]
            kept = 0
            for entry in range(start[leaf], start[leaf + 1]):
                compatible[kept] = entry
                kept += found[np.uint64(entry)] & own == 0
            for slot in range(bits):
                shares[slot, number] = 0.0
            b = _bit_count(own)
            lost = 0.0
            for at in range(kept):
                other, count = found[compatible[at]], counts[compatible[at]]
                a = _bit_count(other)
                lost += count * weights[b, a]
                gained = count * weights[a, b]
                while other:
                    shares[trailing_zeros(other), number] += gained
                    other &= other - ONE
            while own:
                shares[trailing_zeros(own), number] = -lost
                own &= own - ONE
        value = boxes.value[leaf]
        for slot in range(bits):
            player = players[slot]
            for row in range(len(numbers)):
                totals[player, row] += value * shares[slot, np.uint32(numbers[row])]


@kernel
def add_pair_contributions(boxes: Boxes, player_of: Ints, columns: Cells, weights: Floats, totals: Floats) -> None:
    """Add to `totals` (cases by players) each case's Shapley values against one reference row of its own.

    `columns` holds those reference rows, then the cases.
    """
    players, inside, patterns, _, _ = _workspace(columns.shape[1])
    for leaf in range(len(boxes.value)):
        if not _broken_patterns(boxes, leaf, player_of, columns, players, inside, patterns):
            continue
        for row in range(len(totals)):
            other, own = patterns[row], patterns[len(totals) + row]
            if other & own == 0:
                a, b = _bit_count(other), _bit_count(own)
                while other:
                    totals[row, players[trailing_zeros(other)]] += boxes.value[leaf] * weights[a, b]
                    other &= other - ONE
                while own:
                    totals[row, players[trailing_zeros(own)]] -= boxes.value[leaf] * weights[b, a]
                    own &= own - ONE
