"""Interventional TreeSHAP on the raw score, against every row of a reference."""

from functools import cache
from math import factorial

import numpy as np

from engine.arrays import Cells, Floats, Ints
from engine.cache import Arrays, cached
from engine.errors import InputError
from engine.forest import Forest
from engine.kernels.shapley import MAX_PLAYERS_ON_PATH, add_contributions, add_pair_contributions, count_patterns

BATCH = 4096


class Shapley:
    """Splits raw score minus the reference's mean among players, each of which is a set of fields."""

    def __init__(self, forest: Forest, player_of: Ints, reference: Cells) -> None:
        _check_depth(forest)
        self._boxes = forest.boxes
        self._player_of = player_of
        self._rows = len(reference)
        self._table = cached([forest.digest, player_of, reference], lambda: self._count(reference))

    def __call__(self, cells: Cells) -> Floats:
        """Cases by players."""
        table = self._table["start"], self._table["patterns"], self._table["counts"]
        batches = []
        for first in range(0, len(cells), BATCH):
            columns = np.ascontiguousarray(cells[first : first + BATCH].T)
            totals = np.zeros((self._player_of.max() + 1, columns.shape[1]))
            add_contributions(self._boxes, self._player_of, columns, *table, _weights(), totals)
            batches.append(totals.T / self._rows)
        return np.concatenate(batches)

    def _count(self, reference: Cells) -> Arrays:
        columns = np.ascontiguousarray(reference.T)
        start = np.zeros(len(self._boxes.value) + 1, np.int64)
        room = len(reference) + 2**20
        found, counts = np.empty(room, np.uint64), np.empty(room, np.int32)
        all_found, all_counts, leaf = [], [], 0
        while leaf < len(self._boxes.value):
            first, leaf = (leaf, count_patterns(self._boxes, self._player_of, columns, leaf, start, found, counts))
            used = start[leaf] - start[first]
            all_found.append(found[:used].copy())
            all_counts.append(counts[:used].copy())
        return {"start": start, "patterns": np.concatenate(all_found), "counts": np.concatenate(all_counts)}


def between(forest: Forest, player_of: Ints, before: Cells, after: Cells) -> Floats:
    """Split each row's raw score after, less its own before, among players. Rows by players."""
    _check_depth(forest)
    totals = np.zeros((len(before), player_of.max() + 1))
    for first in range(0, len(before), BATCH):
        rows = slice(first, first + BATCH)
        columns = np.ascontiguousarray(np.concatenate([before[rows], after[rows]]).T)
        add_pair_contributions(forest.boxes, player_of, columns, _weights(), totals[rows])
    return totals


def _check_depth(forest: Forest) -> None:
    if np.diff(forest.boxes.condition_start).max() >= MAX_PLAYERS_ON_PATH:
        raise InputError(f"A path in the model tests {MAX_PLAYERS_ON_PATH} features or more. Limit its depth.")


@cache
def _weights() -> Floats:
    sizes = range(MAX_PLAYERS_ON_PATH)
    return np.array([[a and factorial(a - 1) * factorial(b) / factorial(a + b) for b in sizes] for a in sizes])
