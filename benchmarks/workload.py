"""The standard workload: LightGBM on the Taiwan data, with the riskiest 30% declined."""

import os
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

HEADER = """
format = 1
name = "Standard workload"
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
models = [{{ version = "1", file = "model.txt", reference = "reference.csv", approve = "below", cutoff = {cutoff} }}]
"""


def build(folder: Path, trees: int = 300, leaves: int = 31) -> None:
    """Write a pack with 20,000 reference rows, and `decisions.csv` with the other 10,000."""
    data = pd.read_csv(Path(os.environ["CONTESTABLE_DATA"]) / "taiwan_credit_default/taiwan_credit_default.csv.gz")
    data = data.sample(frac=1, random_state=0)
    features = data.drop(columns=["client_id", "sex", "marital_status", "default_next_month"])
    features["education"] = features["education"].astype("category").cat.codes
    past, new = features[:20_000], features[20_000:]
    settings = {"objective": "binary", "num_leaves": leaves, "learning_rate": 0.03, "verbose": -1, "seed": 0}
    booster = lightgbm.train(settings, lightgbm.Dataset(past, data["default_next_month"][:20_000]), trees)

    text = HEADER.format(cutoff=round(float(np.quantile(booster.predict(past), 0.7)), 6))
    for name, column in features.items():
        text += f'[features.{name}]\nlabel = "{name}"\n'
        if name not in ("age_years", "education"):
            step = 1 if "status" in str(name) else 100
            text += f'change = "any"\nmin = {column.min()}\nmax = {column.max()}\nstep = {step}\n'
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pack.toml").write_text(text)
    booster.save_model(folder / "model.txt")
    past.to_csv(folder / "reference.csv", index=False)
    new.assign(id=data["client_id"], name="Sample Applicant", address="2 Specimen Road\nAnytown, ZZ 00000").to_csv(
        folder / "decisions.csv", index=False
    )
