"""A model with its cut-off and rules: what decides a case."""

from copy import copy
from functools import cached_property

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints
from engine.errors import InputError
from engine.model import Model
from engine.schema import ModelSpec, Population


class Policy:
    def __init__(self, model: Model, spec: ModelSpec, place: str) -> None:
        self.model = model
        self.spec = spec
        self.adverse = 1.0 if spec.approve == "below" else -1.0
        """The direction in which the raw score moves towards a decline."""
        self._place = place
        self._aim_at(spec.cutoff, "cutoff")
        self.reference_approved = self.approves(model.reference, model.reference_scores)
        if not self.reference_approved.any():
            raise InputError(
                f"{place}: version {spec.version} approves no row of its reference, so there is nobody to compare "
                "with. Check `approve` and `cutoff`, and include approved applicants in the reference."
            )
        self.with_margin = copy(self) if spec.margin else self
        """The stricter policy that a remedy has to meet."""
        if spec.margin:
            self.with_margin._aim_at(spec.cutoff - self.adverse * spec.margin, "cutoff with its `margin`")

    def _aim_at(self, cutoff: float, name: str) -> None:
        self._cutoff = cutoff
        try:
            self.raw_cutoff = self.model.native.link.raw(cutoff)
        except ValueError as error:
            raise InputError(
                f"{self._place}: the model never gives {cutoff:g}, the {name} of version {self.spec.version}. "
                "Write it on the scale of the model's own predict, such as 0.2 for a probability."
            ) from error
        # Sums in another order differ in their last digits. A score on the cut-off passes only under "above".
        slack = self.model.native.precision / 20 * max(1.0, abs(self.raw_cutoff))
        self.worst_passing = self.adverse * self.raw_cutoff - self.adverse * slack
        """The highest `adverse * raw` that passes."""

    def passes(self, scores: Floats) -> Flags:
        return scores < self._cutoff if self.spec.approve == "below" else scores >= self._cutoff

    def approves(self, values: Floats, scores: Floats) -> Flags:
        """The real decision, from the native library's scores."""
        approved = self.passes(scores)
        for rule in self.model.knockouts:
            approved &= ~rule.stops(values[:, rule.field])
        return approved

    def approves_cells(self, cells: Cells) -> Flags:
        """The same decision by cells, for searches. Where scores vary in a cell, one value stands for it."""
        forest = self.model.forest
        if not self.model.is_stepped:
            values = self.model.cell_values[forest.axes.offsets[:-1] + cells]
            return self.approves(values, self.model.predict(values))
        approved: Flags = self.adverse * forest.raw(cells) <= self.worst_passing
        for rule in self.model.knockouts:
            approved &= ~self.barred[forest.axes.offsets[rule.field] + cells[:, rule.field]]
        return approved

    @cached_property
    def barred(self) -> Flags:
        """For each cell of each field, whether a rule fires in it."""
        axes = self.model.forest.axes
        barred = np.zeros(axes.offsets[-1], np.bool_)
        for rule in self.model.knockouts:
            axis = axes[rule.field]
            quantities, codes = np.split(axis.representatives(), [axis.ordered])
            barred[axes.span(rule.field)] |= np.concatenate([rule.stops_quantity(quantities), rule.stops(codes)])
        return barred

    def population(self, name: Population) -> Ints:
        """The reference rows of a named population."""
        if name == "all":
            return np.arange(len(self.reference_approved))
        approved = np.flatnonzero(self.reference_approved)
        if name == "approved":
            return approved
        nearest_first = np.argsort(-self.adverse * self.model.reference_scores[approved], kind="stable")
        return np.sort(approved[nearest_first[: -(-len(approved) // 5)]])
