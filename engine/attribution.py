"""Splitting any model's raw score among players: exactly for trees and straight lines, by estimate for the rest."""

from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.contributions import Shapley, between
from engine.model import Model

ESTIMATE = "an estimate by shap's KernelExplainer"
ESTIMATE_ROWS = 250
EXTRA_COALITIONS = 256


class Attribution:
    """Splits the raw score, less its mean over the `reference` rows. `player_of` gives each field's player."""

    def __init__(self, model: Model, player_of: Ints, reference: Floats, sample: int = ESTIMATE_ROWS) -> None:
        """An estimate uses at most `sample` of the rows."""
        self._model = model
        self._player_of = player_of
        if model.is_estimated and len(reference) > sample:
            # Rows spread evenly over the scores, since each one costs a call of the model for every coalition.
            middles = ((np.arange(sample) + 0.5) * len(reference) / sample).astype(np.int64)
            reference = reference[np.argsort(model.raw(reference), kind="stable")[middles]]
        self.reference = reference

    @cached_property
    def mean(self) -> float:
        return float(self._model.raw(self.reference).mean())

    def __call__(self, values: Floats) -> Floats:
        """Cases by players."""
        model = self._model
        if model.is_estimated:
            return np.array([_estimate(model, self._player_of, self.reference, row) for row in values])
        shares = self._of_trees(model.forest.axes.locate(values))
        if model.slopes.any():
            shares += _by_player(model.straight_terms(values) - self._mean_straight_terms, self._player_of)
        return shares

    @cached_property
    def _of_trees(self) -> Shapley:
        return Shapley(self._model.forest, self._player_of, self._model.forest.axes.locate(self.reference))

    @cached_property
    def _mean_straight_terms(self) -> Floats:
        return np.asarray(self._model.straight_terms(self.reference).mean(axis=0))


def change_between(model: Model, player_of: Ints, before: Floats, after: Floats) -> Floats:
    """Split each row's raw score after, less its own before, among players. Rows by players."""
    if model.is_estimated:
        return np.array([_estimate(model, player_of, was[None], now) for was, now in zip(before, after, strict=True)])
    shares = between(model.forest, player_of, *map(model.forest.axes.locate, (before, after)))
    return shares + _by_player(model.straight_terms(after) - model.straight_terms(before), player_of)


def _by_player(by_field: Floats, player_of: Ints) -> Floats:
    totals = np.zeros((player_of.max() + 1, len(by_field)))
    np.add.at(totals, player_of, by_field.T)
    return totals.T


def _estimate(model: Model, player_of: Ints, reference: Floats, row: Floats) -> Floats:
    """shap's KernelExplainer on the game among players. With up to eight of them, it tries every coalition."""
    import shap

    shares: Floats = np.zeros(player_of.max() + 1)
    differs = ((reference != row) & ~(np.isnan(reference) & np.isnan(row))).any(axis=0)
    players = np.unique(player_of[: len(model.native.inputs)][differs[: len(model.native.inputs)]])
    if not np.isfinite(model.raw(np.array([row, reference[0]]))).all():
        return np.full_like(shares, np.nan)

    def worth(coalitions: Floats) -> Floats:
        joined = np.zeros((len(coalitions), len(shares)), np.bool_)
        joined[:, players] = coalitions
        mixed = np.where(joined[:, None, player_of], row, reference)
        return np.asarray(model.raw(mixed.reshape(-1, len(row))).reshape(len(coalitions), -1).mean(axis=1))

    if len(players):
        # shap draws coalitions from numpy's global generator, and the same case has to get the same answer.
        state = np.random.get_state()
        np.random.seed(0)
        try:
            shares[players] = shap.KernelExplainer(worth, np.zeros((1, len(players)))).shap_values(
                np.ones(len(players)), nsamples=2 * len(players) + EXTRA_COALITIONS, l1_reg=False, silent=True
            )
        finally:
            np.random.set_state(state)
    return shares
