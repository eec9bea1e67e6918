"""Pairs of features of which one cannot exceed the other, such as a balance and its limit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.fields import Field


@dataclass(frozen=True)
class Tie:
    smaller: int
    larger: int
    special: tuple[list[float], list[float]]

    @property
    def ends(self) -> tuple[int, int]:
        return self.smaller, self.larger

    def is_broken(self, smaller: Floats, larger: Floats) -> Flags:
        """A gap or a special code is no quantity, and breaks nothing."""
        return (smaller > larger) & ~np.isin(smaller, self.special[0]) & ~np.isin(larger, self.special[1])


def bind_ties(fields: Sequence[Field]) -> list[Tie]:
    return [
        Tie(at, other, (list(field.spec.special), list(larger.spec.special)))
        for at, field in enumerate(fields)
        if field.spec.at_most
        for other, larger in enumerate(fields)
        if larger.name == field.spec.at_most
    ]
