"""What an adapter tells the engine about a model file. There is one small adapter per format."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.formats.terms import Terms
from engine.schema import Scoring

Category = str | float
FARTHEST = 1e30
"""Libraries that narrow their input to single precision fail on numbers much larger than this."""


@dataclass(frozen=True)
class Link:
    """output = raw, exp(raw) or 1 / (1 + exp(-slope * raw)). A calibrator's link is a subclass."""

    name: Literal["identity", "log", "logit", "sigmoid", "isotonic"]
    slope: float = 1.0

    @property
    def is_calibrated(self) -> bool:
        return self.name in ("sigmoid", "isotonic")

    def output(self, raw: Floats) -> Floats:
        if self.name == "identity":
            return raw
        with np.errstate(over="ignore"):
            return np.exp(raw) if self.name == "log" else 1 / (1 + np.exp(-self.slope * raw))

    def inverse(self, output: Floats) -> Floats:
        """The lowest raw score that gives each output. It is not finite where there is none."""
        if self.name == "identity":
            return output
        with np.errstate(all="ignore"):
            raw: Floats = np.log(output) if self.name == "log" else (np.log(output) - np.log1p(-output)) / self.slope
        return raw

    def behind(self, output: Floats) -> Floats:
        """A finite raw score for each output that the model gave, even at the ends of its range."""
        is_probability = self.name == "logit" or self.is_calibrated
        return self.inverse(output.clip(1e-300, 1 - 1e-16) if is_probability else output)

    def raw(self, output: float) -> float:
        """Raises ValueError for an output that parts no raw scores from others."""
        raw = float(self.inverse(np.array([output]))[0])
        if not np.isfinite(raw):
            raise ValueError(output)
        return raw


class NativeModel(ABC):
    """A model as its own library scores it. Categories go in as codes, and a missing value as NaN."""

    library: str
    """The name and version of the library that scores it."""
    link: Link
    inputs: Sequence[str]
    is_named = True
    """False if it was trained on a bare array, so that `inputs` are only the library's placeholders."""
    precision = 1e-9
    """The share of a raw score that the library's own rounding can amount to."""
    categorical_codes: Mapping[int, Sequence[int]] = {}
    """For each input that the model takes as a category, the codes that it is known to have met in training."""
    labels: Mapping[int, Sequence[Category]] = {}
    """The labels of such an input by code, where the model keeps them with the input."""
    takes_any_label: Collection[int] = ()
    """Inputs for which it has a rule for all other labels, which it takes as the codes after its own."""
    category_lists: Sequence[Sequence[Category]] = ()
    """Labels that it keeps only in the order of the training frame's category columns."""
    rounds: tuple[int, int] | None = None
    """The boosting rounds that count, and those in the file."""

    def input_name(self, feature: str) -> str:
        """What the library makes of a column's name."""
        return feature

    def needs_value(self, position: int, row: Floats) -> bool:
        """Whether the model fails on a row that it can score, once this input is missing from it."""
        return False

    @abstractmethod
    def terms(self) -> Terms | None:
        """None if the model is no sum of terms. Raises ValueError if it is damaged."""

    @abstractmethod
    def predict(self, values: Floats) -> Floats:
        """The library's own output."""


def chosen_rounds(scoring: Scoring, best: int, total: int, place: str) -> int:
    rounds = scoring.rounds if isinstance(scoring.rounds, int) else total if scoring.rounds == "all" else best
    if not 0 < rounds <= total:
        raise InputError(f"{place}: has {total} rounds, so {rounds} cannot count. Correct `rounds` in pack.toml.")
    return rounds


def as_label(label: object) -> Category:
    is_number = isinstance(label, int | float | np.number) and not isinstance(label, bool)
    return float(label) if is_number else str(label)  # type: ignore[arg-type]
