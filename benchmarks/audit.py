"""What `contestable explain` says of the real examples' declines, checked with LightGBM and the pack's text alone."""

import json
import re
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import product
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.example_packs import built_example, names
from benchmarks.judge import judge_anchors
from benchmarks.process import CONTESTABLE, run
from benchmarks.report import Report
from examples.build import encoded

DECLINES = 1000
POINTS_IN_RANGE = 5
FUNCTIONS = {"min": np.minimum, "max": np.maximum}
Change = Mapping[str, Any]


class Example:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pack = tomllib.loads((folder / "pack.toml").read_text("utf-8"))
        self.features: dict[str, dict[str, Any]] = self.pack["features"]
        self._version = self.pack["models"][-1]
        self._booster = lightgbm.Booster(model_file=folder / self._version["file"])
        self.formulas = {name: feature["derived"] for name, feature in self.features.items() if "derived" in feature}
        self.rows = self._with_derived(pd.read_csv(folder / "decisions.csv", float_precision="round_trip"))

    def _with_derived(self, rows: pd.DataFrame) -> pd.DataFrame:
        for name, formula in self.formulas.items():
            # pandas calls a function of ours by its name after an @.
            text = re.sub(rf"\b({'|'.join(FUNCTIONS)})\(", r"@\1(", formula)
            column = rows.eval(text, engine="python", local_dict=FUNCTIONS)
            rows = rows.assign(**{name: column.replace([-np.inf, np.inf], np.nan)})
        return rows

    def approves(self, rows: pd.DataFrame) -> NDArray[np.bool_]:
        rows = self._with_derived(rows)
        scores = self._booster.predict(encoded(rows, self.pack, self._booster.feature_name()), num_threads=1)
        approved: NDArray[np.bool_] = np.asarray(scores < self._version["cutoff"]) == (
            self._version["approve"] == "below"
        )
        for rule in self.pack.get("rules", []):
            column = rows[rule["feature"]]
            if "among" in rule:
                approved &= ~column.isin(rule["among"]).to_numpy()
            else:
                beyond = (column > rule.get("above", np.inf)) | (column < rule.get("below", -np.inf))
                approved &= ~(beyond & ~column.isin(self._codes(rule["feature"]))).to_numpy()
        return approved

    def printed_rows(self, row: Mapping[str, Any], option: list[Change]) -> Iterator[dict[str, Any]]:
        """The case with each combination of values that an option promises to work."""
        for values in product(*map(self._printed_values, option)):
            yield {**row, **{change["feature"]: value for change, value in zip(option, values, strict=True)}}

    def allows(self, row: Mapping[str, Any], option: list[Change]) -> bool:
        moved = {change["feature"]: change["to"] for change in option}
        after = {**row, **moved}
        ties = [(name, feature["at_most"]) for name, feature in self.features.items() if "at_most" in feature]
        broken = any(after[small] > after[large] for small, large in ties if small in moved or large in moved)
        return not broken and all(self._allows_change(row, change) for change in option)

    def _allows_change(self, row: Mapping[str, Any], change: Change) -> bool:
        name, to = change["feature"], change["to"]
        feature, own = self.features[name], row[name]
        direction = feature.get("change", "fixed")
        if direction == "fixed" or feature.get("protected") or pd.isna(own) or own in self._codes(name) or own == to:
            return False
        if feature.get("unit") == "category":
            best_first = feature.get("better", [])
            onward = direction == "any" or (best_first.index(to) < best_first.index(own)) == (direction == "up")
            return onward and to in feature.get("targets", [to])
        ends = [end for end in (change["low"], to, change["high"]) if end is not None]
        return direction in ("any", "up" if to > own else "down") and all(
            feature["min"] <= end <= feature["max"] and Decimal(str(end)) % Decimal(str(feature["step"])) == 0
            for end in ends
        )

    def _printed_values(self, change: Change) -> list[Any]:
        if "low" not in change:
            return [change["to"]]
        column = self.rows[change["feature"]]
        low = min(column.min(), change["to"]) if change["low"] is None else change["low"]
        high = max(column.max(), change["to"]) if change["high"] is None else change["high"]
        return list({change["to"], *np.linspace(low, high, POINTS_IN_RANGE)} - set(self._codes(change["feature"])))

    def _codes(self, name: str) -> list[float]:
        return [float(code) for code in self.features[name].get("special", {})]


def audit(report: Report) -> None:
    header = (
        "Example",
        "Declines",
        "Remedies",
        "Options",
        "Invalid",
        "Against a constraint",
        "Anchors met on real rows",
    )
    report.table("Real examples", (*header, "Their precision"), (_audit(name, report) for name in names("decision")))


def _audit(name: str, report: Report) -> tuple[object, ...]:
    example = Example(built_example(name))
    declined = ~example.approves(example.rows)
    declines = example.rows[declined][:DECLINES]
    with tempfile.TemporaryDirectory() as scratch:
        declines.to_csv(file := Path(scratch) / "declines.csv", index=False)
        lines = run([*CONTESTABLE, "explain", example.folder, file, "--json"]).stdout.splitlines()
    findings = list(map(json.loads, lines))

    cases = zip(declines.to_dict("records"), findings, strict=True)
    options = [(row, option) for row, finding in cases for option in finding["remedy"]["options"]]
    printed = [(number, changed) for number, pair in enumerate(options) for changed in example.printed_rows(*pair)]
    approved = example.approves(pd.DataFrame([changed for _, changed in printed]))
    invalid = len({number for (number, _), passed in zip(printed, approved, strict=True) if not passed})
    forbidden = sum(not example.allows(row, option) for row, option in options)
    statuses = Counter(finding["remedy"]["status"] for finding in findings)
    anchors = judge_anchors(example.rows, declined, [finding["anchor"] for finding in findings])
    precision = anchors.precision_where_met_on_real

    undecided = statuses["unknown"] and not example.formulas
    faults = f"{invalid} invalid, {forbidden} against a constraint, {statuses['unknown']} unknown"
    report.target(f"{name}: sound remedies", faults, not (invalid or forbidden or undecided))
    measured = f"{precision:.3f}" if anchors.met_on_real else "none was met on real rows"
    report.target(f"{name}: anchors keep 0.95 on unseen rows", measured, not anchors.met_on_real or precision >= 0.95)
    summary = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    return name, len(findings), summary, len(options), invalid, forbidden, anchors.met_on_real, measured
