"""A model's raw score as a sum of trees and straight lines, and the ways to build one such sum from others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints, starts

NO_EDGES = np.empty(0)


@dataclass(frozen=True)
class Trees:
    """All trees' nodes and leaves, numbered in one sequence each. A child below zero is the leaf ~child."""

    leaf_counts: Ints
    leaf_value: Floats
    node_input: Ints
    left: Ints
    right: Ints


@dataclass(frozen=True)
class Terms:
    trees: Trees
    edges: Callable[[int], Floats]
    """For a numeric input, the values just above which some split may decide differently."""
    goes_left: Callable[[Ints, Floats], Flags]
    """Nodes that all test one input, by values of that input, decided exactly as the library does."""
    slopes: Mapping[int, float] = field(default_factory=dict)
    """By input, what each unit of it adds. A missing value adds nothing here."""


def stepped(position: int, band_of: Callable[[Floats], Ints], points: Floats, edges: Floats = NO_EDGES) -> Terms:
    """A table that gives `points` for each band of one input, as a balanced tree over the bands' numbers."""
    nodes: list[list[int]] = []

    def grow(first: int, last: int) -> int:
        if first == last:
            return ~first
        number, middle = len(nodes), (first + last) // 2
        nodes.append([middle])
        nodes[number] += [grow(first, middle), grow(middle + 1, last)]
        return number

    grow(0, len(points) - 1)
    middles, left, right = np.array(nodes, np.int64).reshape(-1, 3).T
    return Terms(
        Trees(np.array([len(points)]), points, np.full(len(nodes), position), left, right),
        lambda asked: edges if asked == position else NO_EDGES,
        lambda asked, values: band_of(values) <= middles[asked, None],
    )


def linear(intercept: float, slopes: Mapping[int, float] | None = None) -> Terms:
    constant = stepped(0, lambda values: np.zeros(len(values), np.int64), np.array([intercept], np.float64))
    return replace(constant, slopes=slopes or {})


def scaled(terms: Terms, factor: float) -> Terms:
    trees = replace(terms.trees, leaf_value=terms.trees.leaf_value * factor)
    return replace(terms, trees=trees, slopes={at: slope * factor for at, slope in terms.slopes.items()})


def added(parts: Sequence[Terms]) -> Terms:
    all_trees = [part.trees for part in parts]
    first_node = starts([len(trees.node_input) for trees in all_trees])
    first_leaf = starts([len(trees.leaf_value) for trees in all_trees])

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(trees, name) for trees in all_trees])

    part_of = np.repeat(np.arange(len(parts)), np.diff(first_node))
    left, right = (
        np.where(child >= 0, child + first_node[part_of], child - first_leaf[part_of])
        for child in (joined("left"), joined("right"))
    )

    def goes_left(nodes: Ints, values: Floats) -> Flags:
        return by_group(
            nodes, part_of[nodes], len(values), lambda at, own: parts[at].goes_left(own - first_node[at], values)
        )

    inputs = {at for part in parts for at in part.slopes}
    return Terms(
        Trees(joined("leaf_counts"), joined("leaf_value"), joined("node_input"), left, right),
        lambda position: np.concatenate([part.edges(position) for part in parts]),
        goes_left,
        {at: sum(part.slopes.get(at, 0.0) for part in parts) for at in sorted(inputs)},
    )


def by_group(nodes: Ints, groups: Ints, width: int, decide: Callable[[int, Ints], Flags]) -> Flags:
    """Nodes by values, where each group of nodes has to be asked by itself."""
    left = np.empty((len(nodes), width), np.bool_)
    for group in np.unique(groups).tolist():
        left[groups == group] = decide(group, nodes[groups == group])
    return left


def last_within(rising: Callable[[Floats], Floats], limits: Floats) -> Floats:
    """For each limit that a function crosses, the very last float at which it has not passed it.

    Bisection over the floats themselves finds it whatever the function rounds or narrows on the way.
    """

    def number(rank: Ints) -> Floats:
        return np.copysign(np.abs(rank).view(np.float64), rank)

    top = np.array(1e37).view(np.int64)
    low, high = np.full(len(limits), -top), np.full(len(limits), top)
    with np.errstate(over="ignore"):
        crossed = (rising(number(low)) <= limits) & (rising(number(high)) > limits)
        for _ in range(64 if crossed.any() else 0):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            inside = rising(number(middle)) <= limits
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return number(low[crossed])
