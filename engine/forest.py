"""The one internal form of a tree model, against which every algorithm is written."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints, Words, starts
from engine.axes import Axes, Axis
from engine.cache import Arrays, digest
from engine.formats.terms import Terms, Trees
from engine.kernels.boxes import WORD, Boxes, fill_masks, trace_paths
from engine.kernels.nodes import Nodes, walked_scores
from engine.kernels.scoring import raw_scores

FORMAT = 1
# Past either of these, walking the trees is the quicker or the leaner way to score.
MOST_MASK_BYTES = 2**27
MOST_WORDS_PER_TREE = 128
FLAGS_AT_ONCE = 2**22


class Forest:
    def __init__(self, axes: Axes, nodes: Nodes, boxes: Boxes, leaf_counts: Ints) -> None:
        self.axes = axes
        self.nodes = nodes
        self.boxes = boxes
        self.leaf_counts = leaf_counts

    @classmethod
    def build(cls, terms: Terms, axes: Sequence[Axis]) -> "Forest":
        """Raises ValueError if the nodes do not form trees."""
        trees = terms.trees
        _check_shape(trees, len(axes))
        leaf_start = starts(-(-trees.leaf_counts // WORD) * WORD)
        real = np.flatnonzero(_real_leaves(leaf_start, trees.leaf_counts))
        value = np.zeros(leaf_start[-1])
        value[real] = trees.leaf_value

        starts_left, turn_start, turns = _turns(terms, axes)
        children = np.where(starts_left, [trees.left, trees.right], [trees.right, trees.left]).T
        children[children < 0] = ~real[~children[children < 0]]
        # One list of parents serves both: a link to a leaf counts from its end.
        parent = np.full(len(children) + len(value), -1)
        parent[children.ravel()] = np.arange(children.size)
        root = ~leaf_start[:-1]
        while (climbing := parent[root] >= 0).any():
            root[climbing] = parent[root[climbing]] >> 1
        nodes = Nodes(_narrow(root), _narrow(trees.node_input), _narrow(children), turn_start, _narrow(turns))
        all_axes = Axes(axes)
        node_parent, leaf_parent = parent[: len(children)], parent[::-1][: len(value)].copy()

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
            conditions, runs = trace_paths(nodes, leaf_parent, node_parent, all_axes.sizes, boxes)
        return cls(all_axes, nodes, boxes, trees.leaf_counts)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Forest":
        edges = np.split(arrays["edges"], arrays["edge_start"][1:-1])
        codes = np.split(arrays["codes"], arrays["code_start"][1:-1])
        axes = Axes([Axis(*parts) for parts in zip(edges, codes, arrays["is_category"].tolist(), strict=True)])
        nodes = Nodes(*(arrays[name] for name in Nodes._fields))
        return cls(axes, nodes, Boxes(*(arrays[name] for name in Boxes._fields)), arrays["leaf_counts"])

    def to_arrays(self) -> Arrays:
        return {
            "format": np.array(FORMAT),
            "leaf_counts": self.leaf_counts,
            "is_category": np.array([axis.is_category for axis in self.axes]),
            **{name: getattr(self.axes, name) for name in ("edges", "edge_start", "codes", "code_start")},
            **self.nodes._asdict(),
            **self.boxes._asdict(),
        }

    @cached_property
    def digest(self) -> str:
        return digest(self.to_arrays().values())

    @cached_property
    def _masks(self) -> Words:
        """For each cell of each field, one bit per leaf that a row in that cell can still reach."""
        real = np.packbits(_real_leaves(self.boxes.leaf_start, self.leaf_counts), bitorder="little").view(np.uint32)
        masks = np.zeros((self.axes.offsets[-1] + 1, len(real)), np.uint32)
        fill_masks(self.boxes, self.axes.offsets, real, masks)
        return masks

    def raw(self, cells: Cells) -> Floats:
        words = len(self.boxes.value) // WORD
        too_large = 4 * words * self.axes.offsets[-1] > MOST_MASK_BYTES
        if too_large or words * len(self.axes) > MOST_WORDS_PER_TREE * len(self.leaf_counts):
            return walked_scores(cells, self.nodes, self.boxes.value)
        return raw_scores(cells, self.axes.offsets, self._masks, self.boxes.value)


def _real_leaves(leaf_start: Ints, leaf_counts: Ints) -> Flags:
    return np.arange(leaf_start[-1]) < np.repeat(leaf_start[:-1] + leaf_counts, np.diff(leaf_start))


def _narrow(numbers: Ints) -> Cells:
    return np.ascontiguousarray(numbers, np.int32)


def _turns(terms: Terms, axes: Sequence[Axis]) -> tuple[Flags, Ints, Ints]:
    """Whether each node sends cell 0 left, and the runs of cells that it sends the other way."""
    node_input = terms.trees.node_input
    starts_left, owners, cells = np.zeros(len(node_input), np.bool_), [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for field, axis in enumerate(axes):
        nodes, values = np.flatnonzero(node_input == field), axis.representatives()
        for some in np.array_split(nodes, 1 + len(nodes) * axis.size // FLAGS_AT_ONCE):
            left = terms.goes_left(some, values)
            starts_left[some] = left[:, 0]
            # Comparing the last cell with the first closes a run that reaches the end.
            rows, before = np.divmod(np.flatnonzero(left != np.roll(left, -1, axis=1)), axis.size)
            owners.append(some[rows])
            cells.append(before + 1)
    owner = np.concatenate(owners)
    turns = np.concatenate(cells)[np.argsort(owner, kind="stable")].reshape(-1, 2)
    return starts_left, starts(np.bincount(owner, minlength=len(node_input)) // 2), turns


def _check_shape(trees: Trees, inputs: int) -> None:
    """Kernels and the native library index without checks, so a damaged file has to stop here."""
    nodes, leaves = len(trees.node_input), len(trees.leaf_value)
    children = np.column_stack([trees.right, trees.left]).ravel()
    links = np.arange(len(children))
    is_node = children >= 0
    if (
        len(np.unique(children)) != 2 * nodes
        or leaves != trees.leaf_counts.sum()
        or not np.all((children < nodes) & (children >= -leaves))
        or np.any(children[is_node] <= links[is_node] // 2)
        or not np.all((trees.node_input >= 0) & (trees.node_input < inputs))
    ):
        raise ValueError("its nodes do not form trees")
