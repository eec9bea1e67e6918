"""How far partial dependence rests on combinations of values that never occur."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.arrays import Ints

MIN_EXPECTED = 5
"""An empty cell means little unless this many rows would fall in it, were the two features unrelated."""
TOO_MUCH = 0.1


@dataclass(frozen=True)
class Unseen:
    feature: str
    partner: str
    share: float
    """Of the rows that PDP makes up, those that pair a bin of the feature with a bin of its partner as no row does."""


def unseen_combinations(
    names: Sequence[str], bins: Sequence[Ints], followers: Callable[[str], Collection[str]]
) -> list[Unseen]:
    """For each feature of which it is too much, the partner with which the share is largest."""
    counts = [np.bincount(column) for column in bins]
    shares = np.zeros((len(names), len(names)))
    for one, other in combinations(range(len(names)), 2):
        expected = np.outer(counts[one], counts[other]).ravel() / len(bins[one])
        seen = np.bincount(bins[one] * len(counts[other]) + bins[other], minlength=len(expected))
        shares[one, other] = shares[other, one] = expected[(seen == 0) & (expected >= MIN_EXPECTED)].sum() / len(
            bins[one]
        )
    # A derived feature moves with its source, so PDP does not part them.
    shares[np.array([np.isin(names, list(followers(name))) for name in names], np.bool_).reshape(shares.shape)] = 0
    return [
        Unseen(name, names[int(row.argmax())], float(row.max()))
        for name, row in zip(names, shares, strict=True)
        if row.max() > TOO_MUCH
    ]
