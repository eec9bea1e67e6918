"""Small packs for tests, and answers about them that come from LightGBM alone."""

import json
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pypdf

from engine.pack import Pack

ROOT = Path(__file__).parent.parent
HEAD = {
    "format": 1,
    "name": "Test loans",
    "kind": "decision",
    "sector": "credit",
    "regime": "us",
    "locale": "en_US",
    "currency": "USD",
    "final": True,
    "credit_report": False,
    "sender": {
        "name": "Example Lending",
        "address": ["1 Main Street", "Springfield, IL 62701"],
        "phone": "800-555-0100",
        "email": "reviews@example.com",
    },
    "regulator": {
        "name": "Federal Trade Commission, Consumer Response Center",
        "address": ["600 Pennsylvania Avenue NW", "Washington, DC 20580"],
    },
}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


@dataclass
class Lender:
    """A pack on disk, with the booster and frames that it was made from."""

    folder: Path
    booster: lightgbm.Booster
    reference: pd.DataFrame
    cases: pd.DataFrame
    spec: dict

    @property
    def decisions(self):
        return self.folder / "decisions.csv"

    def save(self, **changes):
        """Write the pack; a key set to None is left out."""
        self.spec = {key: value for key, value in (self.spec | changes).items() if value is not None}
        self.folder.mkdir(parents=True, exist_ok=True)
        lines = (f"{key} = {toml(value)}\n" for key, value in self.spec.items())
        (self.folder / "pack.toml").write_text("".join(lines), encoding="utf-8")
        self.booster.save_model(self.folder / "model.txt")
        self.reference.to_csv(self.folder / "reference.csv", index=False)
        self.cases.to_csv(self.decisions, index=False)
        return self

    def explain(self):
        pack = Pack.open(self.folder)
        return pack.explain(pack.read_decisions(self.decisions))

    def predict(self, frame, **options):
        inputs = [name for name in self.reference if name.replace(" ", "_") in self.booster.feature_name()]
        typed = {name: self.reference[name].dtype for name in inputs if self.reference[name].dtype == "category"}
        return self.booster.predict(frame[inputs].astype(typed), num_threads=1, **options)

    def approves(self, frame):
        model = self.spec["models"][0]
        scores = self.predict(frame)
        approved = scores < model["cutoff"] if model["approve"] == "below" else scores >= model["cutoff"]
        for rule in self.spec.get("rules", []):
            column = frame[rule["feature"]]
            if "among" in rule:
                approved &= ~column.isin(rule["among"]).to_numpy()
            else:
                special = [float(code) for code in self.spec["features"][rule["feature"]].get("special", {})]
                beyond = column > rule["above"] if "above" in rule else column < rule["below"]
                approved &= ~(beyond & ~column.isin(special)).to_numpy()
        return approved

    def just_approved(self):
        approved = self.reference[self.approves(self.reference)]
        distance = np.abs(self.predict(approved) - self.spec["models"][0]["cutoff"])
        return approved.iloc[np.argsort(distance)[: -(-len(approved) // 5)]]


def train(folder, frame, target, features, *, cases=60, rounds=25, approve="below", declined=0.4, params=None, **spec):
    settings = {"objective": "binary", "num_leaves": 8, "verbose": -1, "num_threads": 1, "min_data_in_leaf": 10}
    reference = frame[cases:].reset_index(drop=True)
    booster = lightgbm.train(settings | (params or {}), lightgbm.Dataset(reference, target[cases:]), rounds)
    # A score that some row really has, so that ties with the cut-off occur.
    share = 1 - declined if approve == "below" else declined
    cutoff = float(np.quantile(booster.predict(reference), share, method="lower"))
    model = {"version": "1", "file": "model.txt", "reference": "reference.csv", "approve": approve, "cutoff": cutoff}
    people = frame[:cases].assign(
        id=[f"A{number}" for number in range(cases)],
        name="Sample Applicant",
        address="2 Specimen Road\nAnytown, ZZ 00000",
    )
    features = {name: {"label": name.replace("_", " ").capitalize()} | feature for name, feature in features.items()}
    return Lender(folder, booster, reference, people, HEAD | {"models": [model], "features": features} | spec).save()


def loans(folder, seed=0, rows=1500, **options):
    """A lender with categories, gaps, a special code, groups and a knock-out rule."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "debt": random.uniform(0, 70, rows).round(1),
            "income": (random.lognormal(3.6, 0.5, rows) * 1000).round(),
            "late": random.poisson(0.8, rows).astype(float),
            "history": random.integers(0, 120, rows).astype(float),
            "home": pd.Categorical(random.choice(["Rent", "Own", "Mortgage", "Other"], rows)),
        }
    )
    risk = (
        frame.debt / 20
        - np.log(frame.income / 36_000)
        + 0.6 * frame.late * (frame.debt > 25)
        + np.sin(frame.history / 12)
        + frame.home.map({"Rent": 0.8, "Own": -0.6, "Mortgage": 0.0, "Other": 0.3}).astype(float)
    )
    frame.loc[random.random(rows) < 0.08, "income"] = np.nan
    frame.loc[random.random(rows) < 0.08, "history"] = -7
    frame.loc[random.random(rows) < 0.04, "home"] = None
    bad = (risk + random.logistic(size=rows) > 2.6).to_numpy()
    features = {
        "debt": {
            "reason": "debt",
            "unit": "percent",
            "better": "lower",
            "change": "down",
            "min": 5,
            "max": 70,
            "step": 2.5,
        },
        "income": {
            "reason": "debt",
            "unit": "money",
            "better": "higher",
            "change": "up",
            "min": 0,
            "max": 80_000,
            "step": 4000,
        },
        "late": {"reason": "record", "unit": "count", "better": "lower"},
        "history": {
            "reason": "record",
            "unit": "months",
            "change": "any",
            "min": -7,
            "max": 119,
            "step": 7,
            "special": {"-7": "no record"},
        },
        "home": {"reason": "home", "unit": "category", "change": "any"},
    }
    spec = {
        "reasons": {
            "debt": {"label": "Your debts compared with your income"},
            "record": {"label": "Your credit record"},
            "home": {"label": "Your housing"},
        },
        "rules": [{"feature": "debt", "above": 65, "reason": "debt"}],
    }
    return train(folder, frame, bad if options.get("approve") != "above" else ~bad, features, **spec | options)


def pdf_text(source):
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(source).pages).split())
