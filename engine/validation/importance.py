"""How well the score ranks real outcomes, and how much of that is lost when a feature is shuffled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.stats import rankdata
from sklearn.dummy import DummyRegressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import roc_auc_score

from engine.arrays import Floats
from engine.validation.columns import Outcome
from engine.validation.subject import Subject


@dataclass(frozen=True)
class Loss:
    feature: str
    mean: float
    deviation: float
    """The standard deviation over the repeats."""


@dataclass(frozen=True)
class Permutation:
    outcome: str
    metric: Literal["AUC", "Gini"]
    baseline: float
    adverse_goes_with: str | None
    """Of two outcomes, the one that is more common where the score is against the customer."""
    rows: int
    repeats: int
    losses: tuple[Loss, ...]


def permutation(
    subject: Subject, rows: Floats, outcome: Outcome, actual: Floats, repeats: int, advance: Callable[[float], None]
) -> Permutation:
    """`actual` holds the rows' outcomes. Which of two labels is the bad one is read from the score, and reported."""
    goes_with, metric = None, _gini
    if outcome.labels:
        rises = roc_auc_score(actual, subject.adverse * subject.raw(rows)) >= 0.5
        goes_with, actual, metric = outcome.labels[int(rises)], actual if rises else 1 - actual, roc_auc_score
    calls = iter(np.linspace(0, 1, 2 + repeats * rows.shape[1]).tolist())

    def score(_: object, values: Floats, target: Floats) -> float:
        advance(next(calls, 1.0))
        # A shuffle can leave a policy with no cover and so no price, which ranks lowest.
        return float(metric(target, np.nan_to_num(subject.adverse * subject.raw(values), nan=-1e9)))

    # The scorer asks the subject itself, so the estimator that scikit-learn insists on is never used.
    found = permutation_importance(DummyRegressor(), rows, actual, scoring=score, n_repeats=repeats, random_state=0)
    losses = map(
        Loss, (f.name for f in subject.fields), found.importances_mean.tolist(), found.importances_std.tolist()
    )
    ranked = tuple(sorted(losses, key=lambda loss: -loss.mean))
    baseline = score(None, rows, actual)
    return Permutation(
        outcome.column, "AUC" if outcome.labels else "Gini", baseline, goes_with, len(rows), repeats, ranked
    )


def _gini(amounts: Floats, scores: Floats) -> float:
    """Normalised: 1 if the scores rank the amounts perfectly, 0 if no better than chance."""
    return float(np.cov(amounts, rankdata(scores))[0, 1] / np.cov(amounts, rankdata(amounts))[0, 1])
