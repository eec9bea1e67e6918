"""A model that can be printed in full: a sum of one term for each feature (a GLM or scorecard), or a single tree.

It is read from the internal form, which has been checked against the model's own library, so scalers and encoders are
folded in and everything is in the features' own units.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.arrays import Flags, Floats
from engine.model import Model
from engine.schema import Value
from engine.validation.subject import Subject

MAX_TERMS = 1000
"""Boosted stumps are a sum of such terms too, but may have far too many to read."""


@dataclass(frozen=True)
class Stretch:
    """Some of a feature's values."""

    feature: str
    ranges: tuple[tuple[float | None, float | None], ...]
    """Above the first limit and up to the second. None means no limit."""
    among: tuple[Value, ...]


@dataclass(frozen=True)
class Term:
    feature: str
    where: Stretch | None
    """None for what each unit of the feature adds."""
    adds: float


@dataclass(frozen=True)
class Leaf:
    conditions: tuple[Stretch, ...]
    raw: float
    share: float


@dataclass(frozen=True)
class GlassBox:
    file: str
    multiplies: bool
    """The exponential of a term is a factor of the price, or of the odds."""
    base: float = 0.0
    terms: tuple[Term, ...] = ()
    leaves: tuple[Leaf, ...] = ()


def glass_boxes(subject: Subject) -> list[GlassBox]:
    return [box for model in subject.models if not model.is_estimated and (box := _glass_box(model))]


def _glass_box(model: Model) -> GlassBox | None:
    boxes, link = model.forest.boxes, model.native.link
    depths = np.diff(boxes.condition_start)
    name, multiplies = Path(model.source.place).name, link.name in ("log", "logit") and link.slope == 1
    base, leaves = float(boxes.value[depths == 0].sum()), np.flatnonzero(depths).tolist()
    if depths.max() <= 1:
        points = [np.zeros(axis.size) for axis in model.forest.axes]
        for leaf in leaves:
            for at, cells in _conditions(model, leaf):
                points[at][cells] += boxes.value[leaf]
        for at in np.flatnonzero(model.slopes).tolist():  # What a scaler adds to every number belongs to the base.
            base += float(points[at][0])
            points[at] -= points[at][0]
        terms = tuple(term for at, own in enumerate(points) for term in _terms(model, at, own))
        return GlassBox(name, multiplies, base, terms) if len(terms) <= MAX_TERMS else None
    if np.count_nonzero(model.forest.leaf_counts > 1) == 1 and not model.slopes.any():
        return GlassBox(name, multiplies, leaves=tuple(filter(None, (_leaf(model, leaf, base) for leaf in leaves))))
    return None


def _conditions(model: Model, leaf: int) -> Iterator[tuple[int, Flags]]:
    """Each field on a leaf's path, with the cells that reach it."""
    boxes = model.forest.boxes
    for condition in range(*boxes.condition_start[leaf : leaf + 2]):
        at = int(boxes.field[condition])
        cells = np.zeros(model.forest.axes[at].size, np.bool_)
        for run in range(*boxes.run_start[condition : condition + 2]):
            cells[boxes.run_first[run] : boxes.run_stop[run]] = True
        yield at, cells


def _leaf(model: Model, leaf: int, base: float) -> Leaf | None:
    """None if no case can reach it."""
    conditions = list(_conditions(model, leaf))
    stretches = tuple(_stretch(model, at, cells) for at, cells in conditions)
    share = np.all([cells[model.reference_cells[:, at]] for at, cells in conditions], axis=0).mean()
    reachable = all(stretch.ranges or stretch.among for stretch in stretches)
    return Leaf(stretches, base + float(model.forest.boxes.value[leaf]), float(share)) if reachable else None


def _terms(model: Model, at: int, points: Floats) -> Iterator[Term]:
    name, ordered, slope = model.fields[at].name, model.forest.axes[at].ordered, float(model.slopes[at])
    if slope:
        yield Term(name, None, slope)
    cells = np.arange(len(points))
    bands = np.split(cells[:ordered], np.flatnonzero(np.diff(points[:ordered])) + 1)
    for part in [*bands, *cells[ordered:, None]] if points.any() else ():
        stretch = _stretch(model, at, np.isin(cells, part))
        if (stretch.ranges or stretch.among) and (points[part[0]] or not slope):
            yield Term(name, stretch, float(points[part[0]]))


def _stretch(model: Model, at: int, cells: Flags) -> Stretch:
    axis, field = model.forest.axes[at], model.fields[at]
    limits = [None, *axis.edges.tolist(), None]
    ends = np.flatnonzero(np.diff(cells[: axis.ordered], prepend=False, append=False)).reshape(-1, 2)
    codes = axis.representatives()[axis.ordered :][cells[axis.ordered :]].tolist()
    among = tuple(value for value in map(field.decode, codes) if value is not None or at not in model.needs_value)
    return Stretch(field.name, tuple((limits[first], limits[stop]) for first, stop in ends), among)
