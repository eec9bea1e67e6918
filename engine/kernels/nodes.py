"""Trees as nodes that test cells, for work that follows paths down from the roots."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Cells, Floats, Ints
from engine.kernels import inlined, kernel

_BLOCK = 2048


class Nodes(NamedTuple):
    """A cell in one of a node's runs goes to its second child, and any other, such as cell 0, to its first.

    A link is a node or, below zero, the leaf ~link as `Boxes` numbers them.
    """

    root: Cells  # by tree: a link
    tested: Cells  # by node: a field
    children: Cells  # by node: two links
    turn_start: Ints  # by node
    turns: Cells  # by run: the first cell, and one past the last


@inlined
def side_of(nodes: Nodes, node: np.integer, cell: np.integer) -> np.uint32:
    side = np.False_
    for run in range(np.uint64(nodes.turn_start[np.uint32(node)]), np.uint64(nodes.turn_start[np.uint32(node + 1)])):
        side |= (cell >= nodes.turns[run, 0]) & (cell < nodes.turns[run, 1])
    return np.uint32(side)


@kernel
def walked_scores(cells: Cells, nodes: Nodes, value: Floats) -> Floats:
    """Many rows go down a tree in step, so that none waits for its last comparison."""
    scores = np.zeros(len(cells))
    at, walking = np.empty(_BLOCK, np.int32), np.empty(_BLOCK, np.uint32)
    for first in range(0, len(cells), _BLOCK):
        block, totals = cells[first : first + _BLOCK], scores[first : first + _BLOCK]
        for root in nodes.root:
            for row in range(len(block)):
                at[row], walking[row] = root, row
            count = len(block) if root >= 0 else 0
            while count:
                kept = np.uint32(0)
                for place in range(count):
                    row = walking[place]
                    node = np.uint32(at[row])
                    link = nodes.children[node, side_of(nodes, node, block[row, np.uint32(nodes.tested[node])])]
                    at[row], walking[kept] = link, row
                    kept += np.uint32(link >= 0)
                count = int(kept)
            for row in range(len(block)):
                totals[row] += value[np.uint32(~at[row])]
    return scores
