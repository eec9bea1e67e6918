"""XGBoost's JSON and UBJ formats. It narrows inputs to single precision and sends left what is below a threshold."""

import json
import re
import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import xgboost

from engine.arrays import Floats
from engine.errors import InputError
from engine.formats import FARTHEST, Category, Link, NativeModel, chosen_rounds
from engine.formats.node_tables import NodeTable, tree_terms
from engine.formats.terms import Terms, added, linear
from engine.limits import check_trees
from engine.schema import Scoring

_PLAIN = ("reg:squarederror", "reg:squaredlogerror", "reg:absoluteerror", "reg:pseudohubererror", "reg:quantileerror")
LINKS = {
    **dict.fromkeys(("binary:logistic", "reg:logistic"), Link("logit")),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), Link("log")),
    **dict.fromkeys((*_PLAIN, "binary:logitraw"), Link("identity")),
}
_JSON_VERSION = re.compile(rb'"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)')
_UBJ_VERSION = re.compile(rb"version\[#L\0{7}\x03i(.)i(.)i(.)", re.DOTALL)


class XGBoostJson(NativeModel):
    library = f"xgboost {xgboost.__version__}"
    precision = 1e-5

    def __init__(self, content: bytes, place: str, scoring: Scoring) -> None:
        self._place = place
        self._missing = np.nan if scoring.missing is None else scoring.missing
        # Given a base margin, XGBoost uses it instead of its base score.
        self._has_offset = scoring.offset is not None
        self._check_version(content)
        try:
            with warnings.catch_warnings(action="ignore"):  # It advises saving an older file again.
                self._booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(content))
            learner = json.loads(self._booster.save_raw("json"))["learner"]
        except ValueError as error:
            raise self._refusal("is damaged or cut short. Save it again with save_model()") from error
        self._settings, booster = learner["learner_model_param"], learner["gradient_booster"]
        objective = learner["objective"]["name"]
        if objective not in LINKS:
            raise self._refusal(f"has the objective “{objective}”. Use one of {', '.join(LINKS)}")
        if int(self._settings["num_target"]) > 1:
            raise self._refusal("has several outputs. Train one model for the output that decides")
        if booster["name"] == "gblinear":
            raise self._refusal("uses the booster “gblinear”. Write its weights as a scorecard, or use gbtree")
        self.link = LINKS[objective]
        forest = booster.get("gbtree", booster)["model"]
        check_trees(len(forest["trees"]), place)

        best, total = learner["attributes"].get("best_iteration"), self._booster.num_boosted_rounds()
        self._rounds = chosen_rounds(scoring, total if best is None else int(best) + 1, total, place)
        self.rounds = self._rounds, total
        self._trees = forest["trees"][: forest["iteration_indptr"][self._rounds]]
        self._weights = booster.get("weight_drop") or forest.get("weight_drop") or [1.0] * len(self._trees)
        self.is_named = bool(learner["feature_names"])
        self.inputs = learner["feature_names"] or [f"f{at}" for at in range(self._booster.num_features())]
        self.categorical_codes = {at: [] for at, kind in enumerate(learner["feature_types"]) if kind == "c"}
        encodings = forest.get("cats", {}).get("enc", [])
        self.labels = {at: labels for at, encoding in enumerate(encodings) if (labels := _labels(encoding))}

    def terms(self) -> Terms:
        base = float(np.float32(self._settings["base_score"].strip("[]")))
        tables = [_table(tree, weight) for tree, weight in zip(self._trees, self._weights, strict=False)]
        return added(
            [tree_terms(tables, np.float32, self._missing), linear(0 if self._has_offset else self.link.raw(base))]
        )

    def predict(self, values: Floats) -> Floats:
        rows = np.ascontiguousarray(values.clip(-FARTHEST, FARTHEST), np.float32)
        output = self._booster.inplace_predict(
            rows,
            iteration_range=(0, self._rounds),
            missing=self._missing,
            base_margin=np.zeros(len(rows)) if self._has_offset else None,
            validate_features=False,
        )
        return np.asarray(output, np.float64).ravel()

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self._place}: the XGBoost model {problem}.")

    def _check_version(self, content: bytes) -> None:
        """An older library may pass over what a newer one added, and then be wrong with us."""
        text, binary = _JSON_VERSION.search(content), _UBJ_VERSION.search(content)
        saved = (
            [int(part) for part in text.groups()] if text else [ord(part) for part in binary.groups()] if binary else []
        )
        if saved[:2] > [int(part) for part in xgboost.__version__.split(".")[:2]]:
            raise self._refusal(
                f"was saved by xgboost {'.'.join(map(str, saved))}, but this is {self.library}. Upgrade xgboost here"
            )


def _labels(encoding: dict[str, Any]) -> list[Category]:
    """Text is kept as one run of bytes with offsets, and numbers as they are."""
    if "offsets" not in encoding:
        return [float(label) for label in encoding["values"]]
    # Beyond ASCII, XGBoost counts characters but cuts bytes, which garbles the labels. The pack then has to list them.
    if not all(0 <= byte < 128 for byte in encoding["values"]):
        return []
    return [bytes(encoding["values"][start:stop]).decode() for start, stop in pairwise(encoding["offsets"])]


def _table(tree: dict[str, Any], weight: float) -> NodeTable:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    conditions = np.array(tree["split_conditions"], np.float32).astype(np.float64)
    missing_left = np.array(tree["default_left"], np.bool_)
    listed = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    categories = {node: tree["categories"][first : first + size] for node, first, size in listed if left[node] >= 0}
    # The listed categories go right, so those nodes are mirrored.
    mirrored = list(categories)
    left[mirrored], right[mirrored], missing_left[mirrored] = right[mirrored], left[mirrored], ~missing_left[mirrored]
    below = np.nextafter(conditions, -np.inf)
    return NodeTable(left, right, np.array(tree["split_indices"]), below, missing_left, conditions * weight, categories)
