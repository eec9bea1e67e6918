"""The exact search for the fewest, then smallest, changes that lead to approval."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints
from engine.kernels.surfaces import NO_FIELD, NearLeaves, cheapest_moves, harm_surface, near_leaves
from engine.policy import Policy
from engine.results import Change, Remedy
from engine.targets import Moves, Targets

MAX_OPTIONS = 3
STURDY = 0
STATUSES: tuple[Literal["found", "narrow"], ...] = ("found", "narrow")


@dataclass(frozen=True)
class _Case:
    cells: Cells
    moves: Moves
    near: NearLeaves
    allowance: float
    """How much more adverse the raw score may be and pass; below zero unless only a rule declines."""


@dataclass(frozen=True)
class _Round:
    """The cheapest moves for some sets of fields, as `cheapest_moves` returns them."""

    pairs: Ints
    efforts: Floats
    cells: Ints
    mildest: Floats


def choose(efforts: Floats, names_of: Callable[[int], set[str]], preferred: Collection[str]) -> list[int]:
    """The cheapest options that share no feature."""
    ranked = np.argsort(efforts, kind="stable")[: np.isfinite(efforts).sum()].tolist()
    chosen: list[int] = []
    taken: set[str] = set()
    lacks_preferred = bool(preferred)
    for at in ranked:
        names = names_of(at)
        is_preferred = not names.isdisjoint(preferred)
        if taken.isdisjoint(names) and (len(chosen) < MAX_OPTIONS or is_preferred):
            # The last place stays open to a preferred option, which may share features with the one it replaces.
            chosen[MAX_OPTIONS - 1 :] = [at]
            taken |= names if len(chosen) < MAX_OPTIONS else set()
            lacks_preferred &= not is_preferred
            if len(chosen) == MAX_OPTIONS and not lacks_preferred:
                break
    return chosen


class RemedySearch:
    def __init__(self, policy: Policy, max_changes: int) -> None:
        self._policy = policy
        self._forest = policy.model.forest
        self._fields = policy.model.fields
        self._max_changes = max_changes
        self._targets = Targets(self._fields, self._forest.axes, policy.model.reference)

    def __call__(self, values: Floats, cells: Cells, raw: float, preferred: Collection[str] = ()) -> Remedy:
        """`preferred` names features of which, if any option can, one of the options will change one."""
        policy, offsets = self._policy, self._forest.axes.offsets[:-1]
        moves = self._targets.for_case(values, cells)
        for tie in policy.model.ties:
            smaller, larger = map(self._forest.axes.span, tie.ends)
            moves.effort[smaller][tie.is_broken(moves.value[smaller], values[tie.larger])] = np.inf
            moves.effort[larger][tie.is_broken(values[tie.smaller], moves.value[larger])] = np.inf
        movable = np.minimum.reduceat(moves.effort, offsets) < np.inf
        find_near = partial(near_leaves, self._forest.boxes, self._forest.nodes, cells, movable, policy.adverse)
        case = _Case(cells, moves, find_near(False), policy.worst_passing - policy.adverse * raw)
        stopped = np.flatnonzero(policy.barred[offsets + cells])

        fields = np.flatnonzero(movable)
        singles = self._search(case, np.column_stack([fields, np.full(len(fields), NO_FIELD)]), stopped)
        rounds = [singles]
        if self._max_changes > 1 and not np.isfinite(singles.efforts[:, STURDY]).any():
            case = replace(case, near=find_near(True))
            synergy = (case.near.synergy + case.near.synergy.T)[np.ix_(fields, fields)]
            best_possible = singles.mildest[:, None] + singles.mildest + synergy
            promising = np.argwhere(np.triu(best_possible <= case.allowance + 1e-9, 1))
            rounds.append(self._search(case, fields[promising], stopped))

        for kind, status in enumerate(STATUSES):
            for found in rounds:
                if chosen := choose(found.efforts[:, kind], partial(self._names, found), preferred):
                    options = (self._option(case, found.pairs[at], found.cells[at, kind], kind) for at in chosen)
                    return Remedy(status, True, self._max_changes, tuple(options))
        return Remedy("impossible", True, self._max_changes)

    def _search(self, case: _Case, pairs: Ints, stopped: Ints) -> _Round:
        pairs = np.ascontiguousarray(pairs)
        efforts, cells, mildest = cheapest_moves(
            self._forest.boxes,
            case.near,
            self._forest.axes.offsets,
            self._policy.barred,
            pairs,
            case.allowance,
            case.moves.effort,
            case.moves.reach,
        )
        for field in stopped:
            efforts[(pairs != field).all(axis=1)] = np.inf
        return _Round(pairs, efforts, cells, mildest)

    def _names(self, found: _Round, at: int) -> set[str]:
        return {self._fields[field].name for field in found.pairs[at] if field != NO_FIELD}

    def _option(self, case: _Case, pair: Ints, landing: Ints, kind: int) -> tuple[Change, ...]:
        """The changes, each with its range grown away from the case while every cell in it passes."""
        axes = self._forest.axes
        surface, *bands = harm_surface(self._forest.boxes, case.near, axes.offsets, self._policy.barred, *pair.tolist())
        passing: Flags = surface <= case.allowance
        far = [
            case.moves.reach[axes.offsets[field] + cell] if kind == STURDY and field != NO_FIELD else cell
            for field, cell in zip(pair, landing, strict=True)
        ]
        changes = []
        for side, field in enumerate(pair[pair != NO_FIELD].tolist()):
            name, offset, cell = self._fields[field].name, axes.offsets[field], landing[side]
            to = float(case.moves.value[offset + cell])
            if axes[field].is_category:
                changes.append(Change(name, self._fields[field].label_of(to)))
                continue
            first, last = sorted(bands[1 - side][[landing[1 - side], far[1 - side]]])
            by_band = (passing.T if side else passing)[:, first : last + 1].all(axis=1)
            line = np.asarray(by_band)[bands[side][: axes[field].ordered]]
            up = bool(cell > case.cells[field])
            ahead = line[cell:] if up else line[cell::-1]
            length = len(ahead) if ahead.all() else int(ahead.argmin())
            far[side] = cell + (length - 1) * (1 if up else -1)
            end = None if length == len(ahead) else float(self._targets.nearest[1 - up, offset + far[side]])
            changes.append(Change(name, to, to, end) if up else Change(name, to, end, to))
        return tuple(changes)
