"""Folding encoders into a model, so that its terms are about the fields that people know."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.formats.terms import NO_EDGES, Terms, added, by_group, last_within, stepped

LONG_RUN = 2.0**60


@dataclass(frozen=True)
class Column:
    """A column that the inner model takes, made from one field. For a number, `of` is a line that does not fall."""

    source: int
    of: Callable[[Floats], Floats]


def folded(inner: Terms, columns: Sequence[Column], categories: Mapping[int, int]) -> Terms:
    """`categories` gives the number of codes of each field that is encoded as a category."""
    column_of = inner.trees.node_input
    if not np.all((column_of >= 0) & (column_of < len(columns))):
        raise ValueError("its nodes do not form trees")

    def edges(field: int) -> Floats:
        own = (at for at, column in enumerate(columns) if column.source == field)
        return np.concatenate([NO_EDGES, *(last_within(columns[at].of, np.unique(inner.edges(at))) for at in own)])

    def goes_left(nodes: Ints, values: Floats) -> Flags:
        return by_group(
            nodes, column_of[nodes], len(values), lambda at, own: inner.goes_left(own, columns[at].of(values))
        )

    sources = np.array([column.source for column in columns])
    parts = [Terms(replace(inner.trees, node_input=sources[column_of]), edges, goes_left)]
    for field in sorted({columns[at].source for at in inner.slopes}):
        weighted = [(slope, columns[at]) for at, slope in inner.slopes.items() if columns[at].source == field]
        parts.append(_straight_term(field, weighted, categories.get(field)))
    return added(parts)


def _straight_term(field: int, weighted: Sequence[tuple[float, Column]], codes: int | None) -> Terms:
    """What a linear model makes of one field: a table for a category; a slope and two constants for a number."""

    def total(values: Floats) -> Floats:
        return np.asarray(sum(slope * np.nan_to_num(column.of(values)) for slope, column in weighted))

    if codes is not None:
        points = total(np.append(np.arange(codes), np.nan))
        return stepped(field, lambda values: np.where(values >= 0, values, codes).astype(np.int64), points)
    at_zero, when_missing, far_off = total(np.array([0.0, np.nan, LONG_RUN]))
    constants = stepped(field, lambda values: np.isnan(values).astype(np.int64), np.array([at_zero, when_missing]))
    return replace(constants, slopes={field: float(far_off - at_zero) / LONG_RUN})
