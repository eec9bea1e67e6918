"""Where a move in the direction that the pack calls better makes the score worse."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.schema import Value
from engine.validation.bins import is_quantity, quantile_grid
from engine.validation.effects import individual_curves
from engine.validation.subject import Subject

STEPS = 60
NOTICEABLE = 0.02
"""Of the raw score's standard deviation."""


@dataclass(frozen=True)
class Reversal:
    feature: str
    share: float
    """Of rows, those to which some such move between the values tried does noticeable harm."""
    start: Value
    end: Value
    """The shortest of the moves that do most harm on average."""
    largest: float


def reversal(subject: Subject, at: int, rows: Floats, spread: float, sample: int) -> Reversal | None:
    """Of a feature that has a `better`. The values tried span the whole reference, and the first rows take each."""
    field, better = subject.fields[at], subject.fields[at].spec.better
    if isinstance(better, list):
        worst_first = field.encode(better[::-1])
    else:
        worst_first = quantile_grid(rows[is_quantity(field, rows[:, at]), at], STEPS)[
            :: 1 if better == "higher" else -1
        ]
    if len(worst_first) < 2:
        return None
    harm = subject.adverse * individual_curves(subject, at, rows[:sample], worst_first)
    rises = np.triu(harm[:, None, :] - harm[:, :, None], 1)
    rises[~(rises > NOTICEABLE * spread)] = 0
    if not rises.any():
        return None
    mean = rises.mean(axis=0)
    move = min(np.argwhere(np.isclose(mean, mean.max())).tolist(), key=lambda move: move[1] - move[0])
    start, end = map(field.decode, worst_first[move].tolist())
    return Reversal(field.name, float(rises.any(axis=(1, 2)).mean()), start, end, float(rises.max()))
