"""LIME: a weighted linear fit to the model's scores on altered copies of one case.

A copy keeps each of the case's values at the toss of a coin. Its score is a mean over several comparison rows that
fill in the others: with one, their noise would swamp the fidelity. The fit is of the score on which values were kept,
so a coefficient is on the raw scale, like a contribution.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from engine.arrays import Floats
from engine.validation.decision_subject import DecisionSubject

REPEATS = 10
SCORES_PER_REPEAT = 16_000
MIN_COPIES, COPIES_PER_FEATURE = 320, 5
PENALTY = 1.0
WIDTH_PER_ROOT_OF_FEATURES = 0.75


@dataclass(frozen=True)
class Lime:
    weights: dict[str, float]
    """By reason: the mean, over the repeats, of the sum of its features' coefficients."""
    spread: dict[str, float]
    """Their standard deviations."""
    fidelity: float
    """The mean weighted R² on copies that the fit has not seen."""
    kernel_width: float
    stability: float
    """The share of repeats with the same most adverse reason as the mean."""
    width_matters: bool
    """Half or twice the width gives another most adverse reason."""
    copies: int
    repeats: int = REPEATS


def local_fit(inputs: Floats, scores: Floats, weights: Floats, penalty: float) -> Ridge:
    return Ridge(alpha=penalty, solver="svd").fit(inputs, scores, sample_weight=weights)


def lime(subject: DecisionSubject, case: Floats) -> Lime:
    columns = [at for members in subject.groups.values() for at in members]
    random = np.random.default_rng(0)
    samples = [_copies(subject, case, columns, random) for _ in range(REPEATS)]
    width = WIDTH_PER_ROOT_OF_FEATURES * len(columns) ** 0.5
    membership = np.array([np.isin(columns, members) for members in subject.groups.values()])

    def nearness(kept: Floats, width: float) -> Floats:
        """The square root of a Gaussian kernel, as in the lime package; a distance counts the values replaced."""
        weights: Floats = np.exp(-(1 - kept).sum(axis=1) / (2 * width**2))
        return weights

    def fits(width: float) -> tuple[list[Ridge], Floats]:
        fitted = [local_fit(kept, scores, nearness(kept, width), PENALTY) for kept, scores in samples]
        return fitted, np.array([membership @ fit.coef_ for fit in fitted])

    fitted, by_reason = fits(width)
    first = np.argmax(subject.adverse * by_reason.mean(axis=0))
    unseen = zip(fitted, [*samples[1:], samples[0]], strict=True)
    return Lime(
        weights=dict(zip(subject.groups, by_reason.mean(axis=0).tolist(), strict=True)),
        spread=dict(zip(subject.groups, by_reason.std(axis=0, ddof=1).tolist(), strict=True)),
        fidelity=float(np.mean([fit.score(kept, scores, nearness(kept, width)) for fit, (kept, scores) in unseen])),
        kernel_width=width,
        stability=float(np.mean(np.argmax(subject.adverse * by_reason, axis=1) == first)),
        width_matters=any(np.argmax(subject.adverse * fits(width * by)[1].mean(axis=0)) != first for by in (0.5, 2)),
        copies=len(samples[0][0]),
    )


def _copies(
    subject: DecisionSubject, case: Floats, columns: list[int], random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Which values each copy kept, and its score."""
    count = max(MIN_COPIES, COPIES_PER_FEATURE * len(columns))
    kept = random.random((count, len(columns))) < 0.5
    fillers = random.choice(subject.peers, (count, -(-SCORES_PER_REPEAT // count)))
    fillers[..., columns] = np.where(kept[:, None], case[columns], fillers[..., columns])
    return kept.astype(np.float64), subject.native_raw(np.concatenate(fillers)).reshape(count, -1).mean(axis=1)
