"""The values that a remedy may print for a number: multiples of `step` from `min` to `max`."""

from fractions import Fraction
from math import ceil, floor

import numpy as np

from engine.arrays import Floats
from engine.schema import FeatureSpec


class Grid:
    """Values are counted in steps from zero."""

    def __init__(self, spec: FeatureSpec) -> None:
        self._step, least, most = (Fraction(repr(number)) for number in (spec.step, spec.min, spec.max))
        self._limits = float(least), float(most)
        self.lowest, self.highest = ceil(least / self._step), floor(most / self._step)
        self.width = float(most - least + self._step)

    def printed(self, multiples: Floats, parts: int = 1) -> Floats:
        # One exact division gives the very float that parsing the printed decimal would.
        return multiples * self._step.numerator / (self._step.denominator * parts)

    def last_within(self, limits: Floats) -> Floats:
        """The highest multiple that is at most each limit, or one just off the grid."""
        step = float(self._step)
        limits = np.clip(limits, self._limits[0] - step, self._limits[1] + step)
        guesses = np.floor(limits / step)[:, None] + np.arange(-2.0, 3.0)
        return np.asarray(guesses[:, 0] + (self.printed(guesses[:, 1:]) <= limits[:, None]).sum(axis=1))

    def beyond(self, multiples: Floats, direction: Floats | int) -> Floats:
        """How far a sturdy remedy has to hold: a fifth of the value or two steps, whichever is more."""
        return np.clip(
            self.printed(5 * multiples + direction * np.maximum(np.abs(multiples), 10), parts=5), *self._limits
        )
