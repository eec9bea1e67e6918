"""Seeded, made-up customers, and the models that are trained on them."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

from engine.arrays import Floats
from workflows.exports import csv_bytes

PAST, APPLICATIONS, POLICIES = 6000, 160, 50
FIRST_NAMES = "Alex Amara Bao Carmen Dev Elif Farah Grace Hugo Imani Jonas Kai Lena Mateo Nia Omar Priya Rosa Sam Zoë"
SURNAMES = ("Sample", "Example", "Specimen", "Placeholder", "Testcase", "Mockup")
HOMES, PARKING = ("Own", "Mortgage", "Rent"), ("Garage", "Driveway", "Street")
Columns = dict[str, Floats]


def loans(folder: Path, today: datetime.date) -> None:
    random, size = np.random.default_rng(1), PAST + APPLICATIONS
    strain = random.normal(size=size)
    table: Columns = {
        "amount": np.clip(random.lognormal(9.3, 0.6, size) // 500 * 500, 1000, 40_000),
        "income": random.lognormal(8.4 - 0.1 * strain, 0.35) // 50 * 50,
        "debt_to_income": np.clip(random.normal(30 + 6 * strain, 10), 2, 80).round(),
        "late_payments": random.poisson(np.exp(0.8 * strain - 1)).astype(float),
        "card_use": np.clip(random.normal(42 + 14 * strain, 20), 0, 100).round(),
        "inquiries": random.poisson(np.exp(0.35 * strain)).astype(float),
        "history_years": np.clip(random.gamma(2.5, 4, size), 0, 40).round(),
        "home": random.choice(3, size, p=[0.15, 0.4, 0.45]).astype(float),
    }
    risk = (
        0.045 * table["debt_to_income"] + 0.45 * np.minimum(table["late_payments"], 4) + 0.012 * table["card_use"]
        + 0.2 * table["inquiries"] - 0.3 * np.log1p(table["history_years"]) + 0.2 * table["home"]
        + 0.22 * table["amount"] / table["income"] - 4.7
    )  # fmt: skip
    defaulted = (risk + random.logistic(size=size) > 0).astype(float)
    table["card_use"][random.random(size) < 0.05] = -7
    table["history_years"][random.random(size) < 0.03] = np.nan
    past, new = _rows(table, slice(PAST)), _rows(table, slice(PAST, None))
    model = _train(past, defaulted[:PAST], "binary", [1, -1, 1, 1, 1, 1, -1, 1])

    _start(folder, "loans", {"model.txt": model})
    _save(folder / "reference.csv", _labelled(past, {"home": HOMES}))
    scores = _predict(model, new).round(4)
    scores[np.argsort(-scores)[[5, 20]]] += 0.05  # Two records that the model does not reproduce, to show a hold.
    people = _people(random, "L", APPLICATIONS, "Anytown, ZZ 00000")
    dates = [today - datetime.timedelta(days=int(days)) for days in random.triangular(0, 2, 36, APPLICATIONS)]
    locales = ["es" if number % 15 == 14 else "" for number in range(APPLICATIONS)]
    details = {"date": dates, "locale": locales, "recorded_score": scores.round(4).tolist()}
    _save(folder / "decisions.csv", people | details | _labelled(new, {"home": HOMES}))


def motor(folder: Path, today: datetime.date) -> None:
    random, size = np.random.default_rng(2), PAST + POLICIES
    before: Columns = {
        "driver_age": random.integers(19, 80, size).astype(float),
        "claims": random.poisson(0.2, size).astype(float),
        "mileage": np.clip(random.lognormal(8.9, 0.45, size) // 1000 * 1000, 2000, 30_000),
        "car_value": np.clip(random.lognormal(9.4, 0.55, size) // 100 * 100, 1500, 80_000),
        "parking": random.choice(3, size, p=[0.2, 0.5, 0.3]).astype(float),
        "excess": random.choice([100.0, 250.0, 250.0, 500.0, 750.0], size),
    }

    def some(share: float) -> Floats:
        return (random.random(size) < share).astype(float)

    after = before | {
        "driver_age": before["driver_age"] + 1,
        "claims": before["claims"] + some(0.25),
        "mileage": before["mileage"] + 4000 * some(0.2),
        "car_value": (before["car_value"] * (0.92 + 0.7 * some(0.12))) // 100 * 100,
        "parking": np.minimum(2, before["parking"] + some(0.12)),
    }

    def tariff(level: float, street: float) -> lightgbm.Booster:
        price = (
            level * (1 + 2.2 * np.exp((19 - before["driver_age"]) / 7)) * 1.2 ** before["claims"]
            * (before["mileage"] / 8000) ** 0.25 * (before["car_value"] / 12_000) ** 0.3
            * np.array([0.95, 1, street])[before["parking"].astype(int)] * (before["excess"] / 250) ** -0.09
        )  # fmt: skip
        return _train(_rows(before, slice(PAST)), price[:PAST], "gamma", [-1, 1, 1, 1, 1, -1])

    models = {"2026": tariff(410, 1.06), "2027": tariff(432, 1.16)}
    _start(folder, "motor", {f"model-{version}.txt": model for version, model in models.items()})
    (folder / "leaflet.txt").write_text("This stands in for the Financial Ombudsman Service's leaflet.\n")
    _save(folder / "reference.csv", _labelled(_rows(before, slice(PAST)), {"parking": PARKING}))
    people = _people(random, "M", POLICIES, "Anytown\nZZ2 2ZZ")
    renewals = [today + datetime.timedelta(days=int(days)) for days in random.integers(21, 35, POLICIES)]
    years = random.integers(1, 7, POLICIES).tolist()
    terms: list[Mapping[str, Sequence[Any]]] = []
    for (version, model), table, years_ago in zip(models.items(), (before, after), (1, 0), strict=True):
        facts = _rows(table, slice(PAST, None))
        price = _predict(model, facts).round(2)
        price[7] += 0 if years_ago else 30  # A fee that the pack does not know of, to show a hold.
        tax = (0.12 * price).round(2)
        billing = {
            "model_version": [version] * POLICIES,
            "premium": (price + tax).round(2).tolist(),
            "tax": tax.tolist(),
        }
        dates = [date - datetime.timedelta(days=365 * years_ago) for date in renewals]
        counts = [count - years_ago for count in years]
        terms.append(people | {"date": dates, "renewals": counts} | billing | _labelled(facts, {"parking": PARKING}))
    _save(folder / "decisions.csv", {name: [*terms[0][name], *terms[1][name]] for name in terms[0]})


def _rows(table: Columns, rows: slice) -> Columns:
    return {name: column[rows] for name, column in table.items()}


def _train(table: Columns, target: Floats, objective: str, directions: list[int]) -> lightgbm.Booster:
    settings = {"objective": objective, "num_leaves": 12, "learning_rate": 0.07, "monotone_constraints": directions}
    settings |= {"min_data_in_leaf": 40, "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1}
    return lightgbm.train(
        settings, lightgbm.Dataset(np.column_stack([*table.values()]), target, feature_name=[*table]), 150
    )


def _predict(model: lightgbm.Booster, table: Columns) -> Floats:
    return np.asarray(model.predict(np.column_stack([*table.values()]), num_threads=1))


def _labelled(table: Columns, categories: Mapping[str, Sequence[str]]) -> dict[str, Sequence[Any]]:
    return {
        name: [None if np.isnan(v) else categories[name][int(v)] if name in categories else int(v) for v in column]
        for name, column in table.items()
    }


def _people(random: np.random.Generator, prefix: str, count: int, town: str) -> dict[str, Sequence[Any]]:
    return {
        "id": [f"{prefix}-{1001 + number}" for number in range(count)],
        "name": [f"{random.choice(FIRST_NAMES.split())} {random.choice(SURNAMES)}" for _ in range(count)],
        "address": [f"{random.integers(1, 200)} Specimen Road\n{town}" for _ in range(count)],
    }


def _start(folder: Path, name: str, models: Mapping[str, lightgbm.Booster]) -> None:
    folder.mkdir(parents=True)
    (folder / "pack.toml").write_bytes(Path(__file__).with_name(f"{name}.toml").read_bytes())
    for file, model in models.items():
        (folder / file).write_bytes(model.model_to_string().encode())


def _save(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    path.write_bytes(csv_bytes([list(columns), *zip(*columns.values(), strict=True)]))
