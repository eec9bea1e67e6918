"""LightGBM's text format. The splits follow `Tree::NumericalDecision` and `Tree::CategoricalDecision`."""

import json
import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints, starts
from engine.errors import InputError
from engine.formats import Link, NativeModel, as_label, chosen_rounds
from engine.formats.lightgbm_library import VERSION, Booster
from engine.formats.terms import Terms, Trees
from engine.limits import check_trees
from engine.schema import Scoring

# LightGBM reads any magnitude up to this single-precision constant as zero.
ZERO = float(np.float32(1e-35))
CATEGORICAL, DEFAULT_LEFT = 1, 2
MISSING_IS_ZERO, MISSING_IS_NAN = 1, 2
LINKS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), Link("identity")),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), Link("log")),
    "cross_entropy": Link("logit"),
}


class _Splits(NamedTuple):
    trees: Trees
    kind: Ints
    threshold: Floats
    category_sets: dict[int, int]  # by node: the codes that go left, as the bits of an integer


class LightGBMText(NativeModel):
    library = f"lightgbm {VERSION}"

    def __init__(self, content: bytes, place: str, scoring: Scoring) -> None:
        self._place = place
        # Line ends changed in transit make `tree_sizes` wrong, and LightGBM then aborts the process.
        text = re.sub(
            r"(?m)^tree_sizes=.*\n", "", content.decode("utf-8-sig", "replace").replace("\r\n", "\n"), count=1
        )
        body, finished, _ = text.partition("\nend of trees")
        header, *self._blocks = body.split("\nTree=")
        if (
            not finished
            or not self._blocks
            or ("\npandas_categorical:" not in text and not re.search(r"\nend of parameters\s*$", text))
        ):
            raise self._refusal("is cut short or has no trees. Save it again with booster.save_model()")
        if "\nis_linear=1" in body:
            raise self._refusal("has linear leaves, which cannot be read faithfully. Train it with linear_tree=False")
        check_trees(total := len(self._blocks), place)
        # LightGBM leaves the rounds after the best one out of the file.
        self._blocks = self._blocks[: chosen_rounds(scoring, total, total, place)]
        self.rounds = len(self._blocks), total
        self._averaged = "\naverage_output" in header
        settings = _settings(header)
        self.link = self._link(settings.get("objective", "custom"))
        try:
            self._booster = Booster(text, len(self._blocks))
            # The Python package adds this last line, with the labels of a training frame's categories.
            frame_labels = json.loads(text.partition("\npandas_categorical:")[2] or "null")
        except ValueError as error:
            raise self._refusal(f"is damaged ({str(error).strip()}). Save it again") from error
        self.inputs = [name for name in settings["feature_names"].split(" ") if name]
        self.is_named = self.inputs != [f"Column_{at}" for at in range(len(self.inputs))]
        self.categorical_codes = {
            position: [int(code) for code in summary.split(":") if int(code) >= 0]
            for position, summary in enumerate(settings["feature_infos"].split())
            if summary != "none" and not summary.startswith("[")
        }
        self.category_lists = [list(map(as_label, labels)) for labels in frame_labels or []]

    def input_name(self, feature: str) -> str:
        return feature.replace(" ", "_")

    def terms(self) -> Terms:
        return Terms(self._splits.trees, self.edges, self.goes_left)

    def edges(self, position: int) -> Floats:
        nodes = self._splits.trees.node_input == position
        thresholds = self._splits.threshold[nodes]
        below_zero = np.nextafter(-ZERO, -np.inf)
        edges = np.where(abs(thresholds) > ZERO, thresholds, np.where(thresholds < 0, below_zero, ZERO))
        if (self._splits.kind[nodes] >> 2 == MISSING_IS_ZERO).any():
            edges = np.append(edges, [below_zero, ZERO])
        # A split that only parts missing values from the rest has an infinite or a huge threshold.
        return edges[abs(edges) < 1e300]

    def goes_left(self, nodes: Ints, values: Floats) -> Flags:
        kind = self._splits.kind[nodes, None]
        absent = np.isnan(values)
        zero = absent | (abs(values) <= ZERO)
        takes_default = (kind >> 2 == MISSING_IS_ZERO) & zero | (kind >> 2 == MISSING_IS_NAN) & absent
        compared = np.where(zero, 0.0, values) <= self._splits.threshold[nodes, None]
        left: Flags = np.where(takes_default, kind & DEFAULT_LEFT > 0, compared)
        by_category = np.flatnonzero(kind & CATEGORICAL)
        codes = [int(value) if value > -1 else None for value in values] if len(by_category) else []
        for row in by_category:
            members = self._splits.category_sets[nodes[row]]
            left[row] = [code is not None and members >> code & 1 for code in codes]
        return left

    def predict(self, values: Floats) -> Floats:
        return self._booster.predict(values)

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self._place}: the LightGBM model {problem}.")

    def _link(self, objective: str) -> Link:
        if sigmoid := re.fullmatch(r"binary sigmoid:([\d.]+(?:e[+-]?\d+)?)", objective):
            return Link("logit", float(sigmoid[1]))
        if objective not in LINKS:
            raise self._refusal(f"has the objective “{objective}”. Use binary or one of {', '.join(LINKS)}")
        return LINKS[objective]

    @cached_property
    def _splits(self) -> _Splits:
        trees = [_settings(block) for block in self._blocks]

        def joined(key: str, dtype: Any) -> Any:
            return np.array(" ".join(tree.get(key, "") for tree in trees).split(), dtype)

        leaf_counts = joined("num_leaves", np.int64)
        first_node = np.repeat(starts(leaf_counts - 1)[:-1], leaf_counts - 1)
        first_leaf = np.repeat(starts(leaf_counts)[:-1], leaf_counts - 1)
        left, right = (
            np.where(child >= 0, child + first_node, child - first_leaf)
            for child in (joined("left_child", np.int64), joined("right_child", np.int64))
        )
        kind, threshold = joined("decision_type", np.int64), joined("threshold", np.float64)
        tree_of_node = np.repeat(np.arange(len(trees)), leaf_counts - 1)
        category_sets = {
            int(node): _category_set(trees[tree_of_node[node]], int(threshold[node]))
            for node in np.flatnonzero(kind & CATEGORICAL)
        }
        leaf_value = joined("leaf_value", np.float64) / (len(trees) if self._averaged else 1)
        return _Splits(
            Trees(leaf_counts, leaf_value, joined("split_feature", np.int64), left, right),
            kind,
            threshold,
            category_sets,
        )


def _settings(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _category_set(tree: dict[str, str], number: int) -> int:
    first, stop = map(int, tree["cat_boundaries"].split()[number : number + 2])
    return sum(int(word) << 32 * at for at, word in enumerate(tree["cat_threshold"].split()[first:stop]))
