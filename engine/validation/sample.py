"""The reference rows in one random order, so that the first rows of any subset are a fair sample of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Flags, Floats, Ints
from engine.errors import InputError
from engine.validation.bins import binned
from engine.validation.subject import Case, Subject

BINS = 10
BATCH = 50
MIN_ROWS = 30
Advance = Callable[[float], None]
"""Told what share of a stage is done."""


@dataclass(frozen=True)
class Sizes:
    """The most rows that each check uses."""

    curves: int
    permutation: int
    repeats: int
    cases: int
    group_cases: int
    resamples: int
    contributions: int = 1000


FULL = Sizes(curves=1000, permutation=5000, repeats=10, cases=1000, group_cases=200, resamples=10)
LIGHT = Sizes(curves=300, permutation=3000, repeats=5, cases=600, group_cases=200, resamples=5)
ESTIMATED = Sizes(curves=300, permutation=2000, repeats=5, cases=80, group_cases=40, resamples=2, contributions=100)


class Sample:
    def __init__(self, subject: Subject, other_columns: Sequence[NDArray[Any]] = ()) -> None:
        """`other_columns` break ties between equal rows, so that nothing depends on the order of the file."""
        self.subject = subject
        self.sizes = ESTIMATED if subject.is_estimated else FULL if subject.is_quick else LIGHT
        order = np.random.default_rng(0).permutation(np.lexsort([*other_columns, *(subject.rows + 0.0).T]))
        scores = subject.raw(subject.rows[order])
        self.file_rows: Ints = order[np.isfinite(scores)]
        self.rows, self.scores = subject.rows[self.file_rows], scores[np.isfinite(scores)]
        if len(self.rows) < MIN_ROWS:
            raise InputError(
                f"{subject.reference.place}: a report takes at least {MIN_ROWS} rows that the model can score, and "
                f"there are {len(self.rows)}. Add more."
            )
        self._cases: dict[int, Case] = {}

    @cached_property
    def is_adverse(self) -> Flags:
        return self.subject.is_adverse(self.rows)

    @cached_property
    def bins(self) -> list[Ints]:
        return [binned(field, column, BINS) for field, column in zip(self.subject.fields, self.rows.T, strict=True)]

    @cached_property
    def contributions(self) -> Floats:
        """Of the first rows, by field."""
        return self.subject.by_field(self.rows[: self.sizes.contributions])

    @cached_property
    def importance(self) -> Floats:
        mean_size: Floats = np.abs(self.contributions).mean(axis=0)
        return mean_size

    def cases(self, places: Ints, advance: Advance = lambda share: None) -> list[Case]:
        """Each row is explained once, however many checks ask for it."""
        new = [place for place in places.tolist() if place not in self._cases]
        for first in range(0, len(new), BATCH):
            advance(first / len(new))
            batch = new[first : first + BATCH]
            self._cases.update(zip(batch, self.subject.cases(self.rows[batch]), strict=True))
        return [self._cases[place] for place in places.tolist()]
