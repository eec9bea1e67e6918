"""The shap library's own Shapley values for one case, from the native model's scores.

Its TreeExplainer knows no groups of features, and in 0.51 cannot follow category splits against a reference. Its
KernelExplainer only calls the model, so it is right for every kind, and exact when it may try every coalition.
"""

import threading
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from engine.arrays import Floats
from engine.validation.decision_subject import DecisionSubject

MAX_SCORES = 600_000
MAX_COALITIONS = 1022
_SEEDING = threading.Lock()


@dataclass(frozen=True)
class ShapValues:
    values: dict[str, float]
    rows: int
    coalitions: int
    exact: bool
    """Every coalition was scored on every comparison row, by shap and by us."""
    library: str


def shap_values(subject: DecisionSubject, case: Floats) -> ShapValues:
    import shap

    players, every = len(subject.groups), 2 ** len(subject.groups) - 2
    coalitions = min(every, max(MAX_COALITIONS, 4 * players))
    peers = np.random.default_rng(0).permutation(subject.peers)[: MAX_SCORES // max(coalitions, 1)]

    def worth(coalitions: Floats) -> Floats:
        means = []
        for present in coalitions:
            columns = [
                at for members, own in zip(subject.groups.values(), present, strict=True) if own for at in members
            ]
            rows = peers.copy()
            rows[:, columns] = case[columns]
            means.append(subject.native_raw(rows).mean())
        return np.array(means)

    explainer = shap.KernelExplainer(worth, np.zeros((1, players)))
    # shap draws its coalitions from numpy's global generator.
    with _SEEDING:
        state = np.random.get_state()
        np.random.seed(0)
        try:
            values = explainer.shap_values(np.ones(players), nsamples=coalitions, l1_reg=False, silent=True)
        finally:
            np.random.set_state(state)
    exact = coalitions == every and len(peers) == len(subject.peers) and not subject.is_estimated
    by_reason = dict(zip(subject.groups, values.tolist(), strict=True))
    return ShapValues(by_reason, len(peers), coalitions, exact, f"shap {version('shap')}")
