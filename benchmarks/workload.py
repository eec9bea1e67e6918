"""The standard workload, and the shapes that the engine was not designed around. The riskiest 30% are declined."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from benchmarks.places import BUILD, data_folder, kept

HEADER = """
format = 1
name = "Benchmark workload"
kind = "decision"
sector = "credit"
regime = "us"
locale = "en_US"
currency = "TWD"
final = true
credit_report = false
sample = true
sender = {{ name = "Example Bank", address = ["1 Sample Street", "Anytown, ZZ 00000"], phone = "800-555-0100" }}
regulator = {{ name = "Example Agency", address = ["2 Sample Street", "Anytown, ZZ 00000"] }}
models = [{{ version = "1", file = "{model}", reference = "reference.csv", approve = "below", cutoff = {cutoff} }}]
"""


@dataclass(frozen=True)
class Data:
    """Columns of text are categories."""

    features: pd.DataFrame
    target: pd.Series
    fixed: tuple[str, ...] = ()


def _public(file: str, target: str, left_out: tuple[str, ...], fixed: tuple[str, ...]) -> Data:
    rows = pd.read_csv(data_folder() / file.partition(".")[0] / file).sample(frac=1, random_state=0)
    features = rows.drop(columns=[target, *left_out])
    # Most peers cannot take a missing value.
    return Data(features.fillna(features.median(numeric_only=True)), rows[target], fixed)


def _taiwan() -> Data:
    left_out, fixed = ("client_id", "sex", "marital_status"), ("age_years", "education")
    data = _public("taiwan_credit_default.csv.gz", "default_next_month", left_out, fixed)
    return replace(
        data, features=data.features.assign(education=data.features["education"].astype("category").cat.codes)
    )


def _made_up(numbers: int, categories: int, levels: int = 300, rows: int = 30_000) -> Data:
    """Every feature counts, each less than the one before, and the first few in pairs as well."""
    random = np.random.default_rng(0)
    values, codes = random.normal(size=(rows, numbers)), random.integers(levels, size=(rows, categories))
    risk = values @ (1 / np.sqrt(1 + np.arange(numbers))) + (values[:, :4] * values[:, 4:8]).sum(axis=1) / 2
    risk += random.normal(size=(levels, categories))[codes, np.arange(categories)].sum(axis=1)
    columns = {f"number_{at}": (5000 + 1000 * column).round() for at, column in enumerate(values.T)}
    columns |= {f"category_{at}": column.astype(str) for at, column in enumerate(codes.T)}
    return Data(pd.DataFrame(columns), pd.Series(risk + random.logistic(size=rows) > 2), ("number_0",))


@dataclass(frozen=True)
class Shape:
    title: str
    data: Callable[[], Data] = _taiwan
    trees: int = 300
    leaves: int = 31
    forest_depth: int | None = None
    """With this, the model is scikit-learn's random forest instead of LightGBM."""


_PROTECTED = ("applicant_race", "applicant_sex", "applicant_age_band")
SHAPES = {
    "standard": Shape("Standard"),
    "lending-club": Shape("Lending Club", partial(_public, "lending_club_2016.csv", "bad", (), ("state",))),
    "south-german": Shape(
        "South German",
        partial(_public, "south_german_credit.csv", "bad_credit", ("personal_status_sex",), ("age_years",)),
    ),
    "hmda": Shape(
        "HMDA Texas",
        partial(_public, "hmda_texas_2022.csv.gz", "denied", (*_PROTECTED, "debt_to_income_band"), ("loan_purpose",)),
    ),
    "30-trees": Shape("30 trees", trees=30),
    "2000-trees": Shape("2,000 trees", trees=2000),
    "255-leaves": Shape("255 leaves", leaves=255),
    "200-features": Shape("200 features", partial(_made_up, numbers=200, categories=0)),
    "300-levels": Shape("300 levels", partial(_made_up, numbers=12, categories=3)),
    "forest": Shape("Forest of depth 20", trees=100, forest_depth=20),
}


def built(name: str) -> Path:
    recipe = [Path(__file__).read_text("utf-8"), version("lightgbm"), version("scikit-learn")]
    return kept(BUILD / "workloads" / name, recipe, partial(build, shape=SHAPES[name]))


def build(folder: Path, shape: Shape = SHAPES["standard"]) -> None:
    """Write a pack whose reference is two thirds of the rows, `decisions.csv` with the rest, and the peers' job."""
    data = shape.data()
    features = {str(name): _feature(column, name in data.fixed) for name, column in data.features.items()}
    categories = [name for name, feature in features.items() if feature.get("unit") == "category"]
    table = data.features.assign(**{name: data.features[name].astype("category").cat.codes for name in categories})
    values, past = table.to_numpy(np.float64), len(table) * 2 // 3
    labels = data.target.to_numpy(np.int64)[:past]

    folder.mkdir(parents=True, exist_ok=True)
    if shape.forest_depth:
        model, scores = "model.skops", _forest(folder / "model.skops", shape, table, labels)
    else:
        model, scores = "model.txt", _boosted(folder / "model.txt", shape, table, labels, categories)
    cutoff = round(float(np.quantile(scores[:past], 0.7)), 6)

    lines = [HEADER.format(model=model, cutoff=cutoff)]
    for name, feature in features.items():
        lines += [f"[features.{name}]", *(f"{key} = {json.dumps(value)}" for key, value in feature.items())]
    (folder / "pack.toml").write_text("\n".join(lines))
    table[:past].to_csv(folder / "reference.csv", index=False)
    people = {"id": table.index[past:] + 1, "name": "Sample Applicant", "address": "2 Specimen Road\nAnytown, ZZ 00000"}
    table[past:].copy().assign(**people).to_csv(folder / "decisions.csv", index=False)
    (folder / "job.json").write_text(json.dumps({"model": model, "cutoff": cutoff, "features": features}))
    arrays = {"reference": values[:past], "labels": labels, "unseen": values[past:]}
    np.savez(folder / "job.npz", allow_pickle=False, is_declined=scores[past:] >= cutoff, **arrays)


def _feature(column: pd.Series, is_fixed: bool) -> dict[str, Any]:
    feature: dict[str, Any] = {"label": column.name}
    if not pd.api.types.is_numeric_dtype(column):
        return feature | {"unit": "category"} | ({} if is_fixed else {"change": "any"})
    if is_fixed:
        return feature
    least, most = math.floor(column.min()), math.ceil(column.max())
    return feature | {"change": "any", "min": least, "max": most, "step": 100 if most - least > 10_000 else 1}


def _boosted(file: Path, shape: Shape, table: pd.DataFrame, labels: np.ndarray, categories: list[str]) -> np.ndarray:
    settings = {"objective": "binary", "num_leaves": shape.leaves, "learning_rate": 0.03, "seed": 0}
    rows = lightgbm.Dataset(table[: len(labels)], labels, categorical_feature=categories)
    booster = lightgbm.train(settings | {"num_threads": 1, "verbose": -1}, rows, shape.trees)
    booster.save_model(file)
    return np.asarray(booster.predict(table, num_threads=1))


def _forest(file: Path, shape: Shape, table: pd.DataFrame, labels: np.ndarray) -> np.ndarray:
    import skops.io
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(shape.trees, max_depth=shape.forest_depth, random_state=0)
    skops.io.dump(forest.fit(table[: len(labels)], labels), file)
    return np.asarray(forest.predict_proba(table)[:, 1])
