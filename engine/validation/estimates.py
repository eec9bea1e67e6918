"""Figures with their 95% confidence intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from engine.arrays import Floats

SIGNIFICANT = 0.05
CONVINCING = 0.001
"""For a verdict that must hardly ever come by chance."""
ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def share(hits: int, rows: int) -> Estimate:
    """With Wilson's interval."""
    interval = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    return Estimate(hits / rows, float(interval.low), float(interval.high))


def mean(values: Floats) -> Estimate:
    """With Student's interval."""
    centre, margin = float(values.mean()), float(stats.t.isf(SIGNIFICANT / 2, len(values) - 1) * _error(values))
    return Estimate(centre, centre - margin, centre + margin)


def ratio_of_shares(hits: int, rows: int, base_hits: int, base_rows: int) -> tuple[Estimate | None, float]:
    """With Katz's interval, and the p-value of Fisher's exact test. There is no ratio to a share of zero."""
    p = float(stats.fisher_exact([[hits, rows - hits], [base_hits, base_rows - base_hits]]).pvalue)
    if not base_hits:
        return None, p
    if not hits:  # Katz's interval has no upper end here.
        return Estimate(0.0, 0.0, share(0, rows).high / share(base_hits, base_rows).low), p
    risk = stats.contingency.relative_risk(hits, rows, base_hits, base_rows)
    interval = risk.confidence_interval()
    return Estimate(float(risk.relative_risk), float(interval.low), float(interval.high)), p


def ratio_of_means(values: Floats, base: Floats) -> tuple[Estimate | None, float]:
    """With the delta method's interval on its logarithm, and the p-value of Welch's test. It takes means above zero."""
    sides = values, base
    if max(map(_error, sides)) < ROUNDING:
        p = float(abs(values.mean() - base.mean()) < ROUNDING)
    else:
        summaries = (figure for side in sides for figure in (side.mean(), side.std(ddof=1), len(side)))
        p = float(stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue)
    if min(side.mean() for side in sides) <= 0:
        return None, p
    margin = stats.norm.isf(SIGNIFICANT / 2) * np.hypot(*(_error(side) / side.mean() for side in sides))
    return Estimate(*(values.mean() / base.mean() * np.exp([0, -margin, margin])).tolist()), p


def is_above_zero(differences: Floats) -> bool:
    """Convincingly, by a one-sided t-test."""
    return bool(differences.mean() > stats.t.isf(CONVINCING, len(differences) - 1) * _error(differences) + ROUNDING)


def _error(values: Floats) -> float:
    return float(values.std(ddof=1) / len(values) ** 0.5)
