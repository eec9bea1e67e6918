"""Features that reveal which group someone belongs to.

Each is judged on rows that played no part in learning its link to the group, so that a feature with many values does
not look like a proxy by chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from engine.arrays import Flags, Floats, Ints
from engine.validation.estimates import CONVINCING, SIGNIFICANT, Estimate

REVEALING, SURELY_ABOVE = 0.65, 0.55
KEPT = 3
MATERIAL_GAP = 0.05
"""Of the raw score's standard deviation."""
MAX_ROWS = 4000


@dataclass(frozen=True)
class Proxy:
    feature: str
    auc: Estimate
    """For telling the group from the baseline group: 0.5 is chance, and 1 is certainty."""
    score_gap: float
    """The feature's mean contribution in the group, less that in the baseline group. Above zero harms the group."""
    is_proxy: bool
    """It reveals the group, and the model uses it."""


def proxies(
    names: Sequence[str], bins: Sequence[Ints], member: Flags, score_gaps: Floats, used: Flags
) -> tuple[Proxy, ...]:
    """The rows are those of a group and of the baseline group, in random order. Keeps every proxy, and the next few."""
    found, fold = [], _halves(member)
    for name, column, gap, counts in zip(names, bins, score_gaps.tolist(), used.tolist(), strict=True):
        auc = float(np.mean([_auc_of_bins(column, member, learn) for learn in (fold, ~fold)]))
        sure = auc - norm.isf(CONVINCING) * _error(auc, member) > SURELY_ABOVE
        found.append(Proxy(name, _with_interval(auc, member), gap, bool(counts and sure and auc >= REVEALING)))
    found.sort(key=lambda proxy: -proxy.auc.value)
    return tuple(proxy for place, proxy in enumerate(found) if place < KEPT or proxy.is_proxy)


def joint_auc(rows: Floats, categories: list[int], member: Flags) -> Estimate:
    """How well all the features together tell the groups apart, by boosted trees."""
    kept = np.concatenate([np.flatnonzero(side)[:MAX_ROWS] for side in (member, ~member)])
    rows, member, aucs = rows[kept], member[kept], []
    settings = {"objective": "binary", "num_leaves": 8, "min_data_in_leaf": 10, "num_threads": 1, "verbose": -1}
    for learn in (_halves(member), ~_halves(member)):
        trees = lightgbm.train(
            settings, lightgbm.Dataset(rows[learn], member[learn], categorical_feature=categories), 40
        )
        aucs.append(roc_auc_score(member[~learn], trees.predict(rows[~learn], num_threads=1)))
    return _with_interval(float(np.mean(aucs)), member)


def _halves(member: Flags) -> Flags:
    """Every other row of each group."""
    half: Flags = np.where(member, np.cumsum(member), np.cumsum(~member)) % 2 == 0
    return half


def _auc_of_bins(bins: Ints, member: Flags, learn: Flags) -> float:
    def counts(rows: Flags) -> Ints:
        return np.bincount(bins[rows], minlength=bins.max() + 1)

    rates = (counts(learn & member) + member.mean()) / (counts(learn) + 1)
    weights = np.concatenate([counts(~learn & member), counts(~learn & ~member)])
    return float(roc_auc_score(np.repeat([1, 0], len(rates)), np.tile(rates, 2), sample_weight=weights))


def _error(auc: float, member: Flags) -> float:
    """Hanley and McNeil's standard error."""
    inside, outside = member.sum(), (~member).sum()
    ties = (inside - 1) * (auc / (2 - auc) - auc**2) + (outside - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return float(np.sqrt(max(0, auc * (1 - auc) + ties) / (inside * outside)))


def _with_interval(auc: float, member: Flags) -> Estimate:
    margin = float(norm.isf(SIGNIFICANT / 2)) * _error(auc, member)
    return Estimate(auc, max(0.0, auc - margin), min(1.0, auc + margin))
