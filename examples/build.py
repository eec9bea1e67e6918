"""Train an example's models on public data, and write its pack with a decisions file.

python examples/build.py taiwan build/taiwan
"""

import argparse
import os
import shutil
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

Pack = dict[str, Any]
ADDRESS = "2 Specimen Road\nAnytown, ZZ 00000"


def encoded(frame: pd.DataFrame, pack: Pack, names: list[str]) -> pd.DataFrame:
    """A category that the pack lists becomes its place in the list; LightGBM splits the others natively."""
    columns = {}
    for name in names:
        feature = pack["features"][name]
        if labels := feature.get("categories"):
            columns[name] = frame[name].map({label: code for code, label in enumerate(labels)}).astype(float)
        else:
            columns[name] = frame[name].astype("category" if feature.get("unit") == "category" else float)
    return pd.DataFrame(columns)


def train(inputs: pd.DataFrame, target: pd.Series, pack: Pack, rounds: int, **settings: Any) -> lightgbm.Booster:
    """The pack's `better` becomes a monotone constraint, so that the model never runs against it."""
    wanted = (pack["features"][name].get("better") for name in inputs)
    directions = [0 if better is None else -1 if better == "higher" else 1 for better in wanted]
    common = {"monotone_constraints": directions, "learning_rate": 0.04, "num_threads": 1, "verbose": -1}
    return lightgbm.train(common | settings, lightgbm.Dataset(inputs, target), rounds)


def addressed(frame: pd.DataFrame, ids: pd.Series | pd.Index, title: str) -> pd.DataFrame:
    """The data sets name nobody, so the letters go to placeholders."""
    people = {"id": ids, "name": [f"{title} {identifier}" for identifier in ids], "address": ADDRESS}
    return pd.DataFrame(people, index=frame.index).join(frame)


def decisions(data: pd.DataFrame, target: str, pack: Pack, out: Path, rounds: int, **settings: Any) -> None:
    """Two thirds of the rows train the model and are its reference. The rest are the new decisions."""
    names = list(pack["features"])
    inputs = encoded(data, pack, names)
    past = np.random.default_rng(0).random(len(data)) < 2 / 3
    model = train(inputs[past], data[target][past], pack, rounds, objective="binary", **settings)
    model.save_model(out / "model.txt")
    report = tomllib.loads((out / "report.toml").read_text("utf-8")) if (out / "report.toml").is_file() else {}
    data[past][[*names, target, *report.get("groups", [])]].to_csv(out / "reference.csv", index=False)
    new = data[~past][names].assign(recorded_score=model.predict(inputs[~past]).round(6))
    addressed(new, new.index + 1, "Applicant").to_csv(out / "decisions.csv", index=False)


def tariffs(data: pd.DataFrame, pack: Pack, out: Path, covers: dict[str, pd.Series], left_out: set[str]) -> None:
    """Fit each year's tariff to its real premiums. Write the policies as billed at it, and as really billed."""
    data = data.assign(at_tariff=0.0)
    for version in pack["models"]:
        year = version["version"]
        terms = data[data["date"].str.startswith(year)]
        names = [name for name in pack["features"] if name not in left_out and terms[name].nunique() > 1]
        inputs = encoded(data, pack, names).loc[terms.index]
        exposure = terms[version["exposure"]] if "exposure" in version else pd.Series(1.0, terms.index)
        price = pd.Series(0.0, terms.index)
        for name, premiums in covers.items():
            taken = premiums[terms.index] > 0
            rate = premiums[terms.index] / exposure
            model = train(inputs[taken], rate[taken], pack, 200, objective="gamma", num_leaves=8, min_data_in_leaf=40)
            model.save_model(out / f"{name}-{year}.txt")
            price += taken * exposure * model.predict(inputs)
        data.loc[terms.index, "at_tariff"] = price.clip(lower=version.get("minimum", 0)).round(2)
        terms[list(pack["features"])].to_csv(out / version["reference"], index=False)
    renewed = data[data.duplicated("policy_id", keep=False)].assign(model_version=lambda rows: rows["date"].str[:4])
    rows = addressed(renewed[["date", "model_version", *pack["features"]]], renewed["policy_id"], "Policyholder")
    rows.assign(premium=renewed["at_tariff"]).to_csv(out / "decisions.csv", index=False)
    rows.assign(premium=sum(covers.values()).round(2)).to_csv(out / "decisions-as-billed.csv", index=False)


def taiwan(source: Path, pack: Pack, out: Path) -> None:
    data = pd.read_csv(source / "taiwan_credit_default/taiwan_credit_default.csv.gz")
    decisions(data, "default_next_month", pack, out, 200, num_leaves=16, min_data_in_leaf=100)


def south_german(source: Path, pack: Pack, out: Path) -> None:
    data = pd.read_csv(source / "south_german_credit/south_german_credit.csv")
    decisions(data, "bad_credit", pack, out, 150, num_leaves=5, min_data_in_leaf=25, min_data_per_group=30)


def lending_club(source: Path, pack: Pack, out: Path) -> None:
    data = pd.read_csv(source / "lending_club_2016/lending_club_2016.csv")
    decisions(data, "bad", pack, out, 150, num_leaves=6, min_data_in_leaf=120)


def hmda(source: Path, pack: Pack, out: Path) -> None:
    """The published loan-to-value counts other loans on the home too. This one is the loan's own."""
    data = pd.read_csv(source / "hmda_texas_2022/hmda_texas_2022.csv.gz")
    # A value or a ratio that is missing often follows from an early denial, and would give the outcome away.
    data = data.dropna(subset=["property_value", "debt_to_income_percent"])
    data = data.assign(
        loan_to_value_percent=data["loan_amount"] / data["property_value"] * 100,
        loan_to_income=data["loan_amount"] / data["annual_income"].clip(lower=1000),
    )
    decisions(data, "denied", pack, out, 150, num_leaves=12, min_data_in_leaf=150)


def spain(source: Path, pack: Pack, out: Path) -> None:
    data = pd.read_csv(source / "spain_motor_panel/spain_motor_panel.csv.gz")
    data = data.assign(date=data["period_start"], previous_claim_count=data["previous_claim_count"].fillna(0))
    tariffs(data, pack, out, {"model": data["premium_eur"]}, set())


def france(source: Path, pack: Pack, out: Path) -> None:
    data = pd.read_csv(source / "france_motor_panel/france_motor_panel.csv.gz", low_memory=False)
    columns = {"damage": "premium_all_damage_eur", "theft": "premium_theft_eur", "windscreen": "premium_windscreen_eur"}
    covers = {name: data[column] for name, column in columns.items()}
    taken = {f"{name}_cover": np.where(premiums > 0, "yes", "no") for name, premiums in covers.items()}
    data = data.assign(date=data["year"].astype(str) + "-01-01", **taken)
    tariffs(data, pack, out, covers | {"basic": data["premium_total_eur"] - sum(covers.values())}, set(taken))


def wisconsin(source: Path, pack: Pack, out: Path) -> None:
    data = pd.read_csv(source / "wisconsin_property_panel/wisconsin_property_panel.csv")
    data = data.assign(date=data["year"].astype(str) + "-01-01")
    tariffs(data, pack, out, {"model": data["premium_usd"]}, {"coverage_usd"})


EXAMPLES: dict[str, Callable[[Path, Pack, Path], None]] = {
    example.__name__: example for example in (taiwan, south_german, lending_club, hmda, spain, france, wisconsin)
}


def build(name: str, source: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    shutil.copytree(Path(__file__).with_name(name), out, dirs_exist_ok=True)
    EXAMPLES[name](source, tomllib.loads((out / "pack.toml").read_text("utf-8")), out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=EXAMPLES)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    if not os.environ.get("CONTESTABLE_DATA"):
        parser.error("set CONTESTABLE_DATA to the folder of data sets (see examples/README.md)")
    build(options.name, Path(os.environ["CONTESTABLE_DATA"]), options.out)
