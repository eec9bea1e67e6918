"""The search for a remedy where cells do not settle it: straight lines, derived features, and models with no terms.

Each field gets a ladder of printable values, which is scored alone and in pairs, and then made finer round the best
rung. Where the model adds one term per field, the ladder holds each term's ends and steps, so the result is proved.
Otherwise it is a sample, and only the very values that were scored are given.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints
from engine.formats import FARTHEST
from engine.grid import Grid
from engine.policy import Policy
from engine.remedy import STATUSES, STURDY, choose
from engine.results import Change, Remedy
from engine.targets import Moves, Targets

PROVING_RUNGS, SINGLE_RUNGS, PAIR_RUNGS = 128, 24, 8
SAMPLED_PAIRS = 28
ZOOMS = 12
STRETCH_POINTS = 41


@dataclass(frozen=True)
class _Ladder:
    field: int
    multiples: Floats
    """The rungs in steps, ascending; for a category, its codes."""
    effort: Floats
    points: Floats
    """The rungs' values among the others that are scored, ascending."""
    rung_at: Ints
    reach_at: Ints
    """For each rung, the point up to which a sturdy change has to hold."""
    harm: Floats
    """By point, how much more adverse the raw score is with this change alone."""


@dataclass(frozen=True)
class _Landing:
    ladders: Sequence[_Ladder]
    rungs: tuple[int, ...]
    effort: float
    passing: Flags


@dataclass(frozen=True)
class _Case:
    values: Floats
    raw: float
    moves: Moves


class LadderSearch:
    def __init__(self, policy: Policy, max_changes: int) -> None:
        self._policy = policy
        self._model = model = policy.model
        self._max_changes = max_changes
        self._targets = Targets(model.fields, model.forest.axes, model.reference)
        changeable = [at for at, field in enumerate(model.fields) if field.spec.is_changeable]
        self._grids = {at: Grid(model.fields[at].spec) for at in changeable if not model.fields[at].spec.is_category}
        self._followers = {at: model.followers(at) for at in changeable}
        on_a_path = int(np.diff(model.forest.boxes.condition_start).max())
        self._adds_up = not model.is_estimated and on_a_path <= 1 and not any(self._followers.values())
        self._proves = self._adds_up and not any(set(tie.ends) <= set(changeable) for tie in model.ties)
        self._steps = {at: self._steps_of(at) if self._adds_up else np.empty(0) for at in self._grids}

    def __call__(self, values: Floats, cells: Cells, raw: float, preferred: Collection[str] = ()) -> Remedy:
        case = _Case(values, raw, self._targets.for_case(values, cells))
        ladders = self._first_ladders(case, PROVING_RUNGS if self._adds_up else SINGLE_RUNGS)
        rounds = {1: [self._landings(case, [ladder]) for ladder in ladders]}
        for kind, status in enumerate(STATUSES):
            for size in range(1, self._max_changes + 1):
                if size not in rounds:
                    rounds[size] = [self._landings(case, pair) for pair in self._pairs(case, ladders)]
                found = [landing for both in rounds[size] if (landing := both[kind])]
                names = [{self._model.fields[ladder.field].name for ladder in each.ladders} for each in found]
                chosen = choose(np.array([each.effort for each in found]), names.__getitem__, preferred)
                if finer := [landing for at in chosen if (landing := self._settled(case, found[at], kind))]:
                    options = (self._option(case, each, kind) for each in sorted(finer, key=lambda each: each.effort))
                    return Remedy(status, self._proves, self._max_changes, tuple(options))
        return Remedy("impossible" if self._proves else "unknown", self._proves, self._max_changes)

    def _steps_of(self, at: int) -> Floats:
        """The values on either side of each place where a field's own term, or a rule, steps."""
        forest = self._model.forest
        axis = forest.axes[at]
        cells = np.zeros((axis.ordered, len(forest.axes)), np.int32)
        cells[:, at] = np.arange(axis.ordered)
        barred = self._policy.barred[forest.axes.span(at)][: axis.ordered]
        edges = axis.edges[(np.diff(forest.raw(cells)) != 0) | (barred[1:] != barred[:-1])]
        return np.concatenate([edges, np.nextafter(edges, np.inf)])

    def _first_ladders(self, case: _Case, rungs: int, among: Collection[int] | None = None) -> list[_Ladder]:
        fields = self._followers if among is None else among
        ladders = (self._ladder(case, at, self._first_rungs(case, at, rungs)) for at in fields)
        return [ladder for ladder in ladders if ladder]

    def _first_rungs(self, case: _Case, at: int, count: int) -> Floats:
        spec, own = self._model.fields[at].spec, case.values[at]
        if spec.is_category:
            span = self._model.forest.axes.span(at)
            return case.moves.value[span][np.isfinite(case.moves.effort[span])]
        if np.isnan(own) or own in spec.special:
            return np.empty(0)
        grid = self._grids[at]
        below, at_most = grid.last_within(np.array([np.nextafter(own, -np.inf), own]))
        ways = {"down": (grid.lowest, min(below, grid.highest)), "up": (max(at_most + 1, grid.lowest), grid.highest)}
        tied = [case.values[end] for tie in self._model.ties if at in tie.ends for end in tie.ends]
        limits = grid.last_within(np.nan_to_num([*self._steps[at], *tied, *spec.special]))
        typical = grid.last_within(self._targets.quantities(at))
        rungs = [np.empty(0)]
        for first, last in (ends for way, ends in ways.items() if spec.change in (way, "any") and ends[0] <= ends[1]):
            if last - first < count:
                rungs.append(np.arange(first, last + 1))
                continue
            # Half of the rungs are even in value, and half in effort.
            common = typical[(typical >= first) & (typical <= last)]
            rungs += [np.linspace(first, last, count // 2).round(), common[:: len(common) // (count // 2) + 1]]
            rungs += [np.clip(limits + shift, first, last) for shift in (-1, 0, 1)]
        return np.concatenate(rungs)

    def _ladder(self, case: _Case, at: int, multiples: Floats, detail: int = 3) -> _Ladder | None:
        """A sample scores `detail` points from each rung to its reach."""
        multiples, own = np.unique(multiples), case.values[at]
        if at in self._grids:
            grid, codes = self._grids[at], list(self._model.fields[at].spec.special)
            multiples = multiples[~np.isin(grid.printed(multiples), codes)]
            rungs = grid.printed(multiples) + 0.0
            reach, effort = grid.beyond(multiples, np.sign(rungs - own)), self._targets.effort(at, own, rungs)
            reach = np.where(np.isin(reach, codes), np.nextafter(reach, own), reach)
            between = (
                [*self._steps[at], -FARTHEST, FARTHEST] if self._adds_up else np.linspace(rungs, reach, detail).ravel()
            )
            # A step that lies on a special code is scored just beside it.
            between = np.where(np.isin(between, codes), np.nextafter(between, own), between)
            points = np.unique(np.concatenate([rungs, reach, between]))
        else:
            points = rungs = reach = multiples
            axes = self._model.forest.axes
            effort = case.moves.effort[axes.offsets[at] + np.searchsorted(axes[at].codes, rungs)]
        if not len(rungs):
            return None
        harm = self._harm(case, self._rows(case, {at: points}))
        return _Ladder(at, multiples, effort, points, points.searchsorted(rungs), points.searchsorted(reach), harm)

    def _rows(self, case: _Case, changes: dict[int, Floats]) -> Floats:
        """The case with each combination of the changes; the last axis runs over fields."""
        rows = np.tile(case.values, (*np.broadcast(*changes.values()).shape, 1))
        for at, column in changes.items():
            rows[..., at] = column
        return self._model.derive(rows.reshape(-1, len(case.values))).reshape(rows.shape)

    def _harm(self, case: _Case, rows: Floats) -> Floats:
        harm = self._policy.adverse * (self._model.raw(rows.reshape(-1, len(case.values))) - case.raw)
        # A change that leaves a ratio without a value is no advice.
        lost = (np.isnan(rows) & ~np.isnan(case.values)).any(axis=-1)
        return np.where(lost, np.inf, harm.reshape(lost.shape))

    def _pairs(self, case: _Case, ladders: Sequence[_Ladder]) -> list[tuple[_Ladder, _Ladder]]:
        mildest = {ladder.field: float(np.nanmin(ladder.harm[ladder.rung_at], initial=np.inf)) for ladder in ladders}
        if self._adds_up:
            pairs = combinations(ladders, 2)
            return [(a, b) for a, b in pairs if mildest[a.field] + mildest[b.field] <= self._allowance(case) + 1e-9]
        stopped = {rule.field for rule in self._model.knockouts if rule.stops(case.values[rule.field, None])[0]}

        def promise(pair: tuple[int, int]) -> tuple[int, float]:
            return len(stopped.difference(pair, *map(self._followers.__getitem__, pair))), sum(
                map(mildest.__getitem__, pair)
            )

        best = sorted(combinations(mildest, 2), key=promise)[:SAMPLED_PAIRS]
        coarse = {
            each.field: each for each in self._first_ladders(case, PAIR_RUNGS, {at for pair in best for at in pair})
        }
        return [(coarse[a], coarse[b]) for a, b in best if a in coarse and b in coarse]

    def _allowance(self, case: _Case) -> float:
        return self._policy.worst_passing - self._policy.adverse * case.raw

    def _landings(self, case: _Case, ladders: Sequence[_Ladder]) -> list[_Landing | None]:
        """The cheapest sturdy landing, and the cheapest of any kind."""

        def crossed(part: Callable[[_Ladder], np.ndarray]) -> tuple[np.ndarray, ...]:
            return np.meshgrid(*map(part, ladders), indexing="ij", sparse=True)

        columns = dict(zip((ladder.field for ladder in ladders), crossed(lambda each: each.points), strict=True))
        harm = sum(crossed(lambda each: each.harm))
        if not self._adds_up:
            rows = self._rows(case, columns)
            columns = dict(enumerate(np.moveaxis(rows, -1, 0)))
            harm = self._harm(case, rows) if len(ladders) > 1 else harm

        def column(at: int) -> Floats:
            return columns.get(at, case.values[at, None])

        passing = np.asarray(harm <= self._allowance(case))
        for rule in self._model.knockouts:
            passing &= ~rule.stops(column(rule.field).ravel()).reshape(column(rule.field).shape)
        allowed = passing.copy()
        moved = {at for ladder in ladders for at in (ladder.field, *self._followers[ladder.field])}
        for tie in (tie for tie in self._model.ties if not moved.isdisjoint(tie.ends)):
            allowed &= ~tie.is_broken(*map(column, tie.ends))
        efforts = np.where(allowed[crossed(lambda each: each.rung_at)], sum(crossed(lambda each: each.effort)), np.inf)
        # Running totals of the failing points give the count within any stretch by subtraction.
        failures = (~passing).astype(np.int32)
        for axis, ladder in enumerate(ladders):
            first, last = np.sort([ladder.rung_at, ladder.reach_at], axis=0)
            totals = failures.cumsum(axis, np.int32)
            failures = totals.take(last, axis) - totals.take(first, axis) + failures.take(first, axis)

        def cheapest(efforts: Floats) -> _Landing | None:
            rungs = tuple(map(int, np.unravel_index(efforts.argmin(), efforts.shape)))
            return _Landing(ladders, rungs, float(efforts[rungs]), passing) if np.isfinite(efforts[rungs]) else None

        return [cheapest(np.where(failures == 0, efforts, np.inf)), cheapest(efforts)]

    def _settled(self, case: _Case, landing: _Landing | None, kind: int) -> _Landing | None:
        """A sampled landing is looked at closely. If it is not sturdy after all, the rungs beyond it get their turn."""
        while landing:
            finer = self._zoomed(case, landing, kind)
            if self._adds_up or kind != STURDY or (finer and self._holds_closely(case, finer)):
                return finer
            first, *others = landing.ladders
            effort = np.where(first.effort > first.effort[landing.rungs[0]], first.effort, np.inf)
            landing = self._landings(case, [replace(first, effort=effort), *others])[kind]
        return None

    def _holds_closely(self, case: _Case, landing: _Landing) -> bool:
        chosen = zip(landing.ladders, landing.rungs, strict=True)
        close = (self._ladder(case, each.field, each.multiples[[rung]], STRETCH_POINTS) for each, rung in chosen)
        return self._landings(case, list(filter(None, close)))[STURDY] is not None

    def _zoomed(self, case: _Case, landing: _Landing, kind: int) -> _Landing | None:
        """Fill in rungs on the near side of a landing until none is left out."""
        for _ in range(ZOOMS):
            ladders = [self._finer(case, *pair) for pair in zip(landing.ladders, landing.rungs, strict=True)]
            if all(new is old for new, old in zip(ladders, landing.ladders, strict=True)):
                break
            if (finer := self._landings(case, ladders)[kind]) is None:
                return None
            landing = finer
        return landing

    def _finer(self, case: _Case, ladder: _Ladder, rung: int) -> _Ladder:
        own, values = case.values[ladder.field], ladder.points[ladder.rung_at]
        nearer = rung - 1 if values[rung] > own else rung + 1
        if ladder.field not in self._grids or not 0 <= nearer < len(values):
            return ladder
        ends = ladder.multiples[[nearer, rung]]
        if abs(ends[1] - ends[0]) == 1 or (values[nearer] > own) != (values[rung] > own):
            return ladder
        added = np.linspace(ends[0], ends[1], PAIR_RUNGS + 1).round()
        return self._ladder(case, ladder.field, np.append(added, ladder.multiples if self._adds_up else ())) or ladder

    def _option(self, case: _Case, landing: _Landing, kind: int) -> tuple[Change, ...]:
        """Where the terms add up, each range grows away from the case while every point in it passes."""
        chosen = list(zip(landing.ladders, landing.rungs, strict=True))
        held = [
            sorted((each.rung_at[at], (each.reach_at if kind == STURDY else each.rung_at)[at])) for each, at in chosen
        ]
        changes = []
        for side, (ladder, rung) in enumerate(chosen):
            field, start = self._model.fields[ladder.field], ladder.rung_at[rung]
            to = float(ladder.points[start])
            if field.spec.is_category or not self._adds_up:
                changes.append(
                    Change(field.name, field.label_of(to)) if field.spec.is_category else Change(field.name, to, to, to)
                )
                continue
            window = tuple(
                slice(None) if at == side else slice(first, last + 1) for at, (first, last) in enumerate(held)
            )
            line = np.all(np.moveaxis(landing.passing[window], side, 0).reshape(len(ladder.points), -1), axis=1)
            up = bool(to > case.values[ladder.field])
            ahead = line[start:] if up else line[start::-1]
            length = len(ahead) if ahead.all() else int(ahead.argmin())
            held[side] = sorted((start, start + (length - 1) * (1 if up else -1)))
            inside = ladder.points[
                ladder.rung_at[(ladder.rung_at >= held[side][0]) & (ladder.rung_at <= held[side][1])]
            ]
            end = None if length == len(ahead) else float(inside[-1 if up else 0])
            changes.append(Change(field.name, to, to, end) if up else Change(field.name, to, end, to))
        return tuple(changes)
