"""The one internal form of a tree model, against which every algorithm is written."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints, Words, starts
from engine.axes import Axes, Axis
from engine.cache import Arrays, digest
from engine.formats.terms import Terms, Trees
from engine.kernels.boxes import WORD, Boxes, fill_masks, trace_paths
from engine.kernels.scoring import raw_scores

FORMAT = 1


class Forest:
    def __init__(self, axes: Axes, boxes: Boxes, leaf_counts: Ints) -> None:
        self.axes = axes
        self.boxes = boxes
        self.leaf_counts = leaf_counts

    @classmethod
    def build(cls, terms: Terms, axes: Sequence[Axis]) -> "Forest":
        """Raises ValueError if the nodes do not form trees."""
        trees = terms.trees
        leaf_parent, node_parent = _parents(trees, len(axes))
        leaf_start = starts(-(-trees.leaf_counts // WORD) * WORD)
        real = _real_leaves(leaf_start, trees.leaf_counts)
        value, padded_parent = np.zeros(len(real)), np.full(len(real), -1)
        value[real], padded_parent[real] = trees.leaf_value, leaf_parent

        node_row, sides, used = np.empty(len(node_parent), np.int64), [], 0
        for field, axis in enumerate(axes):
            nodes = np.flatnonzero(trees.node_input == field)
            node_row[nodes] = used + axis.size * np.arange(len(nodes))
            sides.append(terms.goes_left(nodes, axis.representatives()).ravel())
            used += len(sides[-1])
        all_axes, goes_left = Axes(axes), np.concatenate(sides)

        conditions = runs = 0
        for _ in ("measure", "fill"):
            boxes = Boxes(
                leaf_start,
                value,
                np.zeros(len(value) + 1, np.int64),
                np.empty(conditions, np.int32),
                np.zeros(conditions + 1, np.int64),
                np.empty(runs, np.int32),
                np.empty(runs, np.int32),
            )
            conditions, runs = trace_paths(
                padded_parent, node_parent, trees.node_input, node_row, goes_left, all_axes.sizes, *boxes[2:]
            )
        return cls(all_axes, boxes, trees.leaf_counts)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Forest":
        edges = np.split(arrays["edges"], arrays["edge_start"][1:-1])
        codes = np.split(arrays["codes"], arrays["code_start"][1:-1])
        axes = Axes([Axis(*parts) for parts in zip(edges, codes, arrays["is_category"].tolist(), strict=True)])
        return cls(axes, Boxes(*(arrays[name] for name in Boxes._fields)), arrays["leaf_counts"])

    def to_arrays(self) -> Arrays:
        return {
            "format": np.array(FORMAT),
            "leaf_counts": self.leaf_counts,
            "is_category": np.array([axis.is_category for axis in self.axes]),
            **{name: getattr(self.axes, name) for name in ("edges", "edge_start", "codes", "code_start")},
            **self.boxes._asdict(),
        }

    @cached_property
    def digest(self) -> str:
        return digest(self.to_arrays().values())

    @cached_property
    def masks(self) -> Words:
        """For each cell of each field, one bit per leaf that a row in that cell can still reach."""
        real = np.packbits(_real_leaves(self.boxes.leaf_start, self.leaf_counts), bitorder="little").view(np.uint32)
        masks = np.zeros((self.axes.offsets[-1] + 1, len(real)), np.uint32)
        fill_masks(self.boxes, self.axes.offsets, real, masks)
        return masks

    def raw(self, cells: Cells) -> Floats:
        return raw_scores(cells, self.axes.offsets, self.masks, self.boxes.value)


def _real_leaves(leaf_start: Ints, leaf_counts: Ints) -> Flags:
    return np.arange(leaf_start[-1]) < np.repeat(leaf_start[:-1] + leaf_counts, np.diff(leaf_start))


def _parents(trees: Trees, inputs: int) -> tuple[Ints, Ints]:
    """Each leaf's and each node's parent, as `trace_paths` wants them."""
    nodes, leaves = len(trees.node_input), len(trees.leaf_value)
    children = np.column_stack([trees.right, trees.left]).ravel()
    links = np.arange(len(children))
    is_node = children >= 0
    # Kernels and the native library index without checks, so a damaged file has to stop here.
    if (
        len(np.unique(children)) != 2 * nodes
        or leaves != trees.leaf_counts.sum()
        or not np.all((children < nodes) & (children >= -leaves))
        or np.any(children[is_node] <= links[is_node] // 2)
        or not np.all((trees.node_input >= 0) & (trees.node_input < inputs))
    ):
        raise ValueError("its nodes do not form trees")
    leaf_parent, node_parent = np.full(leaves, -1), np.full(nodes, -1)
    leaf_parent[~children[~is_node]], node_parent[children[is_node]] = links[~is_node], links[is_node]
    return leaf_parent, node_parent
