"""Interventional TreeSHAP on the raw score, against every row of a reference."""

import numpy as np

from engine.arrays import Cells, Floats, Ints
from engine.cache import Arrays, cached
from engine.errors import InputError
from engine.forest import Forest
from engine.kernels.boxes import Boxes
from engine.kernels.shapley import (
    MAX_PLAYERS_ON_PATH,
    Scratch,
    Seats,
    Tally,
    add_batch_contributions,
    add_case_contributions,
    add_pair_contributions,
    count_patterns,
    fill_seats,
)

BATCH = 8192
FEWEST_IN_BATCH = 8
TALLY_GROWTH = 2**21


class Shapley:
    """Splits raw score minus the reference's mean among players, each of which is a set of fields."""

    def __init__(self, forest: Forest, player_of: Ints, reference: Cells) -> None:
        self._boxes = forest.boxes
        self._players = int(player_of.max()) + 1
        self._rows = len(reference)
        table = cached([forest.digest, player_of, reference], lambda: _table(forest.boxes, player_of, reference))
        self._seats = Seats(*(table[name] for name in Seats._fields))
        self._tally = Tally(*(table[name] for name in Tally._fields))

    def __call__(self, cells: Cells) -> Floats:
        """Cases by players."""
        totals = np.zeros((len(cells), self._players))
        if len(cells) < FEWEST_IN_BATCH:
            for case, own in zip(np.ascontiguousarray(cells), totals, strict=True):
                add_case_contributions(self._boxes, self._seats, case, self._tally, own)
        else:
            for first in range(0, len(cells), BATCH):
                totals[first : first + BATCH] = self._batch(cells[first : first + BATCH])
        return totals / self._rows

    def _batch(self, cells: Cells) -> Floats:
        totals, scratch = np.zeros((self._players, len(cells))), Scratch.for_rows(len(cells))
        add_batch_contributions(self._boxes, self._seats, np.ascontiguousarray(cells.T), self._tally, scratch, totals)
        return totals.T


def between(forest: Forest, player_of: Ints, before: Cells, after: Cells) -> Floats:
    """Split each row's raw score after, less its own before, among players. Rows by players."""
    seats = _seats(forest.boxes, player_of)
    totals = np.zeros((len(before), player_of.max() + 1))
    for first in range(0, len(before), BATCH):
        rows = slice(first, first + BATCH)
        columns = np.ascontiguousarray(np.concatenate([before[rows], after[rows]]).T)
        add_pair_contributions(forest.boxes, seats, columns, totals[rows])
    return totals


def _seats(boxes: Boxes, player_of: Ints) -> Seats:
    if np.diff(boxes.condition_start).max() >= MAX_PLAYERS_ON_PATH:
        raise InputError(f"A path in the model tests {MAX_PLAYERS_ON_PATH} features or more. Limit its depth.")
    seats = Seats(
        np.zeros(len(boxes.value), np.uint8), np.zeros(len(boxes.field), np.uint8), np.zeros_like(boxes.field)
    )
    fill_seats(boxes, player_of, seats)
    return seats


def _table(boxes: Boxes, player_of: Ints, reference: Cells) -> Arrays:
    seats, columns = _seats(boxes, player_of), np.ascontiguousarray(reference.T)
    scratch = Scratch.for_rows(len(reference))
    # A deep forest has tens of millions of patterns, so they are kept narrow and grown in place.
    patterns = np.empty(0, np.uint32) if seats.width.max() <= 32 else np.empty(0, np.uint64)
    tally = Tally(np.zeros(len(boxes.value) + 1, np.int64), patterns, np.empty(0, np.uint16))

    def resize(entries: int) -> None:
        tally.patterns.resize(entries, refcheck=False)
        tally.counts.resize(entries, refcheck=False)

    leaf = 0
    while leaf < len(boxes.value):
        resize(tally.start[leaf] * 9 // 8 + len(reference) + TALLY_GROWTH)
        leaf = count_patterns(boxes, seats, columns, leaf, tally, scratch)
    resize(tally.start[-1])
    return seats._asdict() | tally._asdict()
