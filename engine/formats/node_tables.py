"""Trees kept as one table of nodes each, as XGBoost and scikit-learn keep them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.formats.terms import Terms, Trees, last_within


@dataclass(frozen=True)
class NodeTable:
    """Node 0 is the root, and a leaf has a `left` below zero. A number up to the threshold goes left."""

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats
    missing_left: Flags
    value: Floats
    categories_left: Mapping[int, Collection[int]] = field(default_factory=dict)
    """For a node that splits on categories, the codes that go left."""

    def parents_first(self) -> Ints:
        """The nodes that the root leads to. Pruning leaves others behind, and may reuse their places."""
        levels, count = [np.zeros(1, np.int64)], 1
        while len(splits := levels[-1][self.left[levels[-1]] >= 0]):
            levels.append(np.concatenate([self.left[splits], self.right[splits]]))
            count += len(levels[-1])
            if count > len(self.left) or levels[-1].min() < 0 or levels[-1].max() >= len(self.left):
                raise ValueError("its nodes do not form trees")
        return np.concatenate(levels)


def tree_terms(tables: Sequence[NodeTable], dtype: type[np.floating], missing: float = np.nan) -> Terms:
    """The library narrows each input to `dtype`, and takes `missing` for a gap."""
    parts: list[tuple[np.ndarray, ...]] = []
    categories_left: dict[int, list[int]] = {}
    nodes = leaves = 0
    for table in tables:
        order = table.parents_first()
        splits, ends = order[table.left[order] >= 0], order[table.left[order] < 0]
        number = np.full(len(table.left), -1)
        number[splits], number[ends] = nodes + np.arange(len(splits)), ~(leaves + np.arange(len(ends)))
        categories_left |= {int(number[at]): list(codes) for at, codes in table.categories_left.items()}
        tests = (column[splits] for column in (table.column, table.threshold, table.missing_left))
        children = number[table.left[splits]], number[table.right[splits]]
        parts.append((np.array([len(ends)]), table.value[ends], *children, *tests))
        nodes, leaves = nodes + len(splits), leaves + len(ends)
    leaf_counts, leaf_value, left, right, column, threshold, missing_left = map(
        np.concatenate, zip(*parts, strict=True)
    )
    by_category = np.isin(np.arange(nodes), list(categories_left))
    gap = float(dtype(missing))

    def narrowed(values: Floats) -> Floats:
        return values.astype(dtype).astype(np.float64)

    def edges(position: int) -> Floats:
        around_gap = [] if np.isnan(gap) else [gap, np.nextafter(gap, -np.inf)]
        return last_within(narrowed, np.unique([*threshold[(column == position) & ~by_category], *around_gap]))

    def goes_left(asked: Ints, values: Floats) -> Flags:
        values = narrowed(values)
        sides: Flags = values <= threshold[asked, None]
        for row in np.flatnonzero(by_category[asked]):
            sides[row] = np.isin(np.floor(values), categories_left[asked[row]])
        sides[:, np.isnan(values) | (values == gap)] = missing_left[asked, None]
        return sides

    return Terms(
        Trees(leaf_counts, leaf_value.astype(np.float64), column.astype(np.int64), left, right), edges, goes_left
    )
