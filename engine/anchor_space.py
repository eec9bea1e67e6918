"""The reference rows as an anchor search sees them: two halves, their outcomes, and perturbed copies."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints
from engine.kernels.rules import covered
from engine.policy import Policy
from engine.results import Condition

Rule = tuple[tuple[int, int, int], ...]
"""Conditions as (field, first slot, last slot); see `engine.kernels.rules`."""


@dataclass(frozen=True)
class Half:
    rows: Cells
    columns: Cells
    declined: Flags

    def meeting(self, rule: Rule) -> Flags:
        return covered(self.columns, np.array(rule, np.int64).reshape(-1, 3))

    def count(self, rule: Rule) -> tuple[int, int]:
        """The covered rows that are declined, and all covered rows."""
        inside = self.meeting(rule)
        return int(np.count_nonzero(inside & self.declined)), int(np.count_nonzero(inside))


class AnchorSpace:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._model = model = policy.model
        self._axes = axes = model.forest.axes
        declined = ~policy.reference_approved
        self.population, self.base_rate = len(declined), float(declined.mean())
        self.slots = int(axes.offsets[-1])
        numbered = model.reference_cells + axes.offsets[:-1]
        searched, held_out = np.array_split(np.random.default_rng(0).permutation(len(declined)), 2)

        self._cell_at = np.arange(self.slots)
        for field, axis in enumerate(axes):
            if axis.is_category:
                cells = model.reference_cells[searched, field]
                declines = np.bincount(cells, declined[searched], axis.size)
                rates = (declines + 2 * self.base_rate) / (np.bincount(cells, minlength=axis.size) + 2)
                self._cell_at[axes.span(field)] = axes.offsets[field] + np.argsort(rates, kind="stable")
        self._slot_of = np.argsort(self._cell_at).astype(np.int32)
        rows = self._slot_of[numbered]
        self.searched, self.held_out = (
            Half(rows[part], np.ascontiguousarray(rows[part].T), declined[part]) for part in (searched, held_out)
        )
        self._rows = rows
        # All of a category's slots, and a number's ordered ones: a code or a gap has a span of its own.
        self._spans = axes.offsets[:-1, None] + [[0, (axis.ordered or axis.size) - 1] for axis in axes]
        self._lowest, self._highest = np.full(self.slots, np.inf), np.full(self.slots, -np.inf)
        np.fmin.at(self._lowest, rows.ravel(), model.reference.ravel())
        np.fmax.at(self._highest, rows.ravel(), model.reference.ravel())
        self._donors = np.sort(rows.T, axis=1)
        self._own_cell = (self._cell_at - axes.offsets[axes.field_of_cell]).astype(np.int32)

    def place(self, cells: Cells) -> tuple[Cells, Ints]:
        """A case's slots, and for each field the first and last slot that a condition may include."""
        slots = self._slot_of[self._axes.offsets[:-1] + cells]
        spans = np.column_stack([slots, slots]).astype(np.int64)
        whole = slots <= self._spans[:, 1]
        spans[whole] = self._spans[whole]
        return slots, spans

    def widened(self, field: int, first: int, last: int, span: Ints, share: float) -> tuple[int, int, int]:
        """A condition whose cut has moved outwards by a share of the reference."""
        donors = self._donors[field]
        shift = int(share * len(donors))
        below = donors[max(0, donors.searchsorted(first) - shift)] if shift and first > span[0] else first
        above = (
            donors[min(len(donors), donors.searchsorted(last, "right") + shift) - 1]
            if shift and last < span[1]
            else last
        )
        return field, int(np.clip(below, span[0], first)), int(np.clip(above, last, span[1]))

    def excludes_anyone(self, condition: tuple[int, int, int]) -> bool:
        field, first, last = condition
        return bool(self._donors[field, 0] < first or self._donors[field, -1] > last)

    def perturbed_declines(self, rules: list[Rule], rows_each: int, case: Cells, random: np.random.Generator) -> Ints:
        """For each rule, the declines among reference rows whose values that break it are redrawn to meet it."""
        batch = self._rows[random.integers(self.population, size=(len(rules), rows_each))]
        for rows, rule in zip(batch, rules, strict=True):
            for field, first, last in merged(rule):
                donors = self._donors[field]
                donors = donors[donors.searchsorted(np.int32(first)) : donors.searchsorted(np.int32(last), "right")]
                drawn = donors[random.integers(len(donors), size=rows_each)] if len(donors) else case[field]
                column = rows[:, field]
                rows[:, field] = np.where((column < first) | (column > last), drawn, column)
        approved = self._policy.approves_cells(self._own_cell[batch.reshape(-1, len(case))])
        declines: Ints = rows_each - approved.reshape(len(rules), rows_each).sum(axis=1)
        return declines

    def conditions(self, rule: Rule, values: Floats) -> tuple[Condition, ...]:
        return tuple(self._condition(*part, values[part[0]]) for part in merged(rule))

    def _condition(self, at: int, first: int, last: int, own: float) -> Condition:
        field, axis, offset = self._model.fields[at], self._axes[at], self._axes.offsets[at]
        if first - offset >= axis.ordered:
            numbers = axis.representatives()[np.sort(self._own_cell[first : last + 1])]
            return Condition(field.name, among=tuple(map(field.decode, numbers)))
        # Limits are the outermost real values inside the cuts: they read well and cover the same rows.
        low = float(min(own, self._lowest[first : last + 1].min()))
        high = float(max(own, self._highest[first : last + 1].max()))
        # An open end would seem to include a special code that lies beyond it.
        open_low = first == offset and not (axis.codes < low).any()
        open_high = last == offset + axis.ordered - 1 and not (axis.codes > high).any()
        return Condition(field.name, None if open_low else low, None if open_high else high)


def merged(rule: Rule) -> Rule:
    """The same rule with one condition per field."""
    limits: dict[int, tuple[int, int]] = {}
    for field, first, last in rule:
        earlier = limits.get(field, (first, last))
        limits[field] = max(first, earlier[0]), min(last, earlier[1])
    return tuple((field, *limits[field]) for field in limits)
