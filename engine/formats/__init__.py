"""What an adapter tells the engine about a model file. There is one small adapter per format."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from engine.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Link:
    """output = raw, exp(raw), or 1 / (1 + exp(-slope * raw))."""

    name: Literal["identity", "log", "logit"]
    slope: float = 1.0

    def output(self, raw: Floats) -> Floats:
        if self.name == "identity":
            return raw
        with np.errstate(over="ignore"):
            return np.exp(raw) if self.name == "log" else 1 / (1 + np.exp(-self.slope * raw))

    def raw(self, output: float) -> float:
        """Raises ValueError for an output that the model cannot give."""
        if self.name == "identity":
            return output
        return math.log(output) if self.name == "log" else (math.log(output) - math.log1p(-output)) / self.slope


@dataclass(frozen=True)
class Trees:
    """All trees' nodes and leaves, numbered in one sequence each. A child below zero is the leaf ~child."""

    leaf_counts: Ints
    leaf_value: Floats
    node_input: Ints
    left: Ints
    right: Ints


class NativeModel(Protocol):
    library: str
    """The name and version of the library that scores it."""
    link: Link
    inputs: Sequence[str]
    categorical_codes: dict[int, list[int]]
    """For each input that the model splits as a category, the codes that it met in training."""
    category_lists: list[list[str | float]]
    """The labels of the training frame's category columns, by code, in the order of those columns."""

    def input_name(self, feature: str) -> str:
        """What the library makes of a column's name."""

    def trees(self) -> Trees: ...

    def edges(self, position: int) -> Floats:
        """The values of a numeric input just above which some split may decide differently."""

    def goes_left(self, nodes: Ints, values: Floats) -> Flags:
        """Nodes by values, decided exactly as the library does."""

    def predict(self, values: Floats) -> Floats:
        """The library's own output."""
