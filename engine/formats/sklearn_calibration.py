"""One rising calibrator on top of a model, as the link from that model's raw score to the calibrated probability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn

from engine.arrays import Floats
from engine.formats import Link

IDENTITY, LOGIT = Link("identity"), Link("logit")
# Before 1.10 a calibrator takes the decision function, where there is one.
TAKES_PROBABILITY = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10)
EPSILON = float(np.finfo(np.float64).eps)


def is_rising(calibrator: Any) -> bool:
    """scikit-learn fits an isotonic one to rise, but a sigmoid may come out either way."""
    return not hasattr(calibrator, "a_") or bool(calibrator.a_ < 0)


def calibrated(inner: Link, calibrator: Any) -> Link:
    inner = inner if TAKES_PROBABILITY else IDENTITY
    if hasattr(calibrator, "a_"):
        return Sigmoid("sigmoid", -float(calibrator.a_), inner, -float(calibrator.b_))
    return Isotonic("isotonic", 1.0, inner, tuple(calibrator.X_thresholds_), tuple(calibrator.y_thresholds_))


@dataclass(frozen=True)
class Sigmoid(Link):
    inner: Link = IDENTITY
    intercept: float = 0.0

    def output(self, raw: Floats) -> Floats:
        if TAKES_PROBABILITY:
            raw = LOGIT.inverse(self.inner.output(raw).clip(EPSILON, 1 - EPSILON))
        return LOGIT.output(self.slope * raw + self.intercept)

    def inverse(self, output: Floats) -> Floats:
        taken = (LOGIT.inverse(output) - self.intercept) / self.slope
        if not TAKES_PROBABILITY:
            return taken
        return self.inner.inverse(LOGIT.output(taken).clip(EPSILON, 1 - EPSILON))


@dataclass(frozen=True)
class Isotonic(Link):
    """A rising line through its knots that is flat beyond them."""

    inner: Link = IDENTITY
    taken: tuple[float, ...] = ()
    given: tuple[float, ...] = ()

    def output(self, raw: Floats) -> Floats:
        return np.interp(self.inner.output(raw), self.taken, self.given)

    def inverse(self, output: Floats) -> Floats:
        taken, given = np.array(self.taken), np.array(self.given)
        after = np.searchsorted(given, output).clip(max=len(taken) - 1)
        with np.errstate(all="ignore"):
            share = (given[after] - output) / (given[after] - given[after - 1])
            lowest = taken[after] - share * (taken[after] - taken[after - 1])
        return np.where((output > given[0]) & (output <= given[-1]), self.inner.inverse(lowest), np.nan)

    def behind(self, output: Floats) -> Floats:
        return self.inverse(output.clip(np.nextafter(self.given[0], 1), self.given[-1]))
