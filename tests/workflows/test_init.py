"""`contestable init`, from a model and its data to a pack that works."""

import csv
import io
import json
import re
import tomllib

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

from cli.main import main
from engine.pack import Pack
from tests.engine.kinds import owner
from tests.support import pdf_text
from workflows.drafting import guesses
from workflows.drafting.relations import find_formulas, one_hot_sets

SENDER = [
    "--sender",
    "Example Lending",
    "--address",
    "1 Main Street",
    "--address",
    "Springfield",
    "--phone",
    "555-0100",
]
ANSWERS = [*SENDER, "--regulator", "The Agency", "--regulator-address", "Capital City", "--final", "--no-credit-report"]


def run(*arguments):
    return main(list(map(str, arguments)))


def draft(model, data, out, *options):
    assert run("init", model, data, "--out", out, *options) == 0
    return tomllib.loads((out / "pack.toml").read_text("utf-8"))


def explained(folder, decisions):
    pack = Pack.open(folder)
    return pack.explain(pack.read_decisions(decisions))


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost ubj", "histogram", "logistic", "scorecard", "splines"])
def test_a_draft_scores_as_the_model_does_and_changes_nothing(tmp_path, lender, kind):
    made = lender if kind == "lightgbm" else owner(tmp_path / "own", kind)
    made.cases = made.cases[:6]
    entry, out = made.save().spec["models"][0], tmp_path / "draft"
    settings = draft(
        made.folder / entry["file"],
        made.folder / "reference.csv",
        out,
        "--approve",
        "below",
        "--cutoff",
        entry["cutoff"],
        *ANSWERS,
    )
    findings = explained(out, made.decisions)
    assert [found.score for found in findings] == pytest.approx(made.predict(made.cases))
    assert not any(found.remedy.options for found in findings if found.remedy)
    features = settings["features"]
    assert {name: feature["unit"] for name, feature in features.items()} == {
        "debt": "number",
        "income": "money",
        "late": "number",
        "history": "number",
        "home": "category",
    }
    assert [name for name in features if "special" in features[name]] == ["history"]
    assert (features["history"]["special"], features["history"]["min"]) == ({"-7": "code -7"}, 0)
    assert features["income"]["step"] in (1000, 2000)


def test_what_cannot_be_guessed_is_left_open_and_check_names_all_of_it(tmp_path, lender, capsys):
    out = tmp_path / "draft"
    settings = draft(lender.folder / "model.txt", lender.folder / "reference.csv", out)
    assert not {"approve", "cutoff"} & set(settings["models"][0])
    assert "sender.name, sender.address, models.approve, models.cutoff" in capsys.readouterr().err
    assert run("check", out) == 2
    assert re.findall("`(.*)` is missing", capsys.readouterr().err) == [
        "credit_report",
        "sender.name",
        "sender.address",
        "models.1.approve",
        "models.1.cutoff",
    ]
    manifest = out / "pack.toml"
    manifest.write_text(re.sub(r"(?m)^# (.*TO ANSWER)", r"\1", manifest.read_text("utf-8")), "utf-8")
    assert run("check", out) == 0
    assert run("init", lender.folder / "model.txt", lender.folder / "reference.csv", "--out", out) == 2
    assert "there is a pack here already" in capsys.readouterr().err


def test_a_terminal_is_asked_and_asked_again(tmp_path, lender, monkeypatch):
    typed = io.StringIO("under\nbelow\nnan\n0.4\ny\nn\nuk\nExample Bank\n1 High Street; Leeds\n\n\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    settings = draft(lender.folder / "model.txt", lender.folder / "reference.csv", tmp_path / "draft")
    assert (settings["models"][0]["approve"], settings["models"][0]["cutoff"], settings["currency"]) == (
        "below",
        0.4,
        "GBP",
    )
    assert settings["sender"] == {"name": "Example Bank", "address": ["1 High Street", "Leeds"]}


def test_a_log_link_drafts_a_premium_pack(tmp_path):
    made = owner(tmp_path / "own", "gamma")
    settings = draft(
        made.folder / "model.skops", made.folder / "reference.csv", tmp_path / "draft", *SENDER, "--no-credit-report"
    )
    assert (settings["kind"], settings["sector"]) == ("premium", "insurance")
    assert run("check", tmp_path / "draft") == 0


def test_dummies_a_ratio_of_a_column_the_model_lacks_and_names_with_spaces(tmp_path, capsys):
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {"Loan Amount": random.integers(50, 900, 600) * 500.0, "value": random.integers(100, 900, 600) * 1000.0}
    )
    data = data.assign(
        ltv=(data["Loan Amount"] / data.value * 100).round(1),
        home=random.choice(["Own", "Rent", "With family"], 600),
        gender=random.integers(0, 2, 600),
    )
    inputs = pd.get_dummies(data.drop(columns="value"), drop_first=True, dtype=int)
    target = (data.ltv > 50) ^ (data.home == "With family")
    for name, table in (("named.txt", inputs), ("bare.txt", inputs.to_numpy())):
        booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(table, target), 5)
        booster.save_model(tmp_path / name)
    data.assign(id=range(600)).to_excel(tmp_path / "data.xlsx", index=False)
    assert run("init", tmp_path / "bare.txt", tmp_path / "data.xlsx", "--out", tmp_path / "none") == 2
    assert "List its 5 inputs in the order of training" in capsys.readouterr().err
    for name, more in (("named.txt", []), ("bare.txt", ["--inputs", ",".join(inputs)])):
        out = tmp_path / name[:-4]
        features = draft(
            tmp_path / name, tmp_path / "data.xlsx", out, "--approve", "below", "--cutoff", 0.5, *ANSWERS, *more
        )["features"]
        assert features["ltv"]["derived"] == "round(Loan_Amount / value * 100, 1)"
        assert [name for name in features if features[name].get("protected")] == ["gender"]
        assert [found.score for found in explained(out, tmp_path / "data.xlsx")] == list(booster.predict(inputs))


def test_labels_that_the_model_knows_only_by_number_are_asked_for(tmp_path, lender, capsys):
    coded = lender.reference.assign(home=lender.reference.home.cat.codes)
    lender.booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(coded, coded.debt), 2)
    draft(lender.save().folder / "model.txt", lender.folder / "reference.csv", tmp_path / "draft")
    assert "features.home.categories" in capsys.readouterr().err


def test_unrelated_columns_get_no_formula_and_no_shared_field():
    random = np.random.default_rng(0)
    columns = {f"x_{number}": random.integers(0, 30, 500).astype(float) for number in range(30)}
    flags = {f"has_{thing}": random.integers(0, 2, 500).astype(float) for thing in ("car", "phone")}
    assert (find_formulas(columns, {}), one_hot_sets(flags)) == ({}, {})


@pytest.mark.parametrize(
    ("name", "protected"),
    [
        ("applicantAge", True),
        ("vehicle_age", False),
        ("mortgage", False),
        ("MARRIAGE", True),
        ("Essex", False),
        ("is_female", True),
    ],
)
def test_protected_names_are_matched_by_whole_words(name, protected):
    assert guesses.is_likely_protected(name, "credit") == protected


@pytest.mark.parametrize(("rounds", "column"), [([], "p_best_iteration"), (["--rounds", "all"], "p_all_trees")])
def test_someone_elses_xgboost_model_goes_from_init_to_letters(tmp_path, data_folder, capsys, rounds, column):
    source, out = data_folder / "xgb_taiwan_default", tmp_path / "pack"
    features = draft(
        source / "model.json", source / "inputs.csv", out, "--approve", "below", "--cutoff", 0.365, *ANSWERS, *rounds
    )["features"]
    assert {name for name in features if features[name].get("protected")} == {
        "AGE",
        "LIMIT_PER_AGE",
        "SEX_MALE",
        "MARRIAGE",
    }
    assert sum("derived" in feature for feature in features.values()) == 8
    inputs, expected = pd.read_csv(source / "inputs.csv"), pd.read_csv(source / "expected.csv")[column]
    rows = inputs.assign(
        id=inputs.index + 1, name="Sample Applicant", address="2 Specimen Road\nAnytown", recorded_score=expected
    )
    rows.to_csv(decisions := tmp_path / "decisions.csv", index=False)
    assert [found.score for found in explained(out, decisions)] == pytest.approx(list(expected), abs=1e-7)
    if rounds:
        return

    manifest = out / "pack.toml"
    text = manifest.read_text("utf-8")
    for name, way in (("BILL_AMT1", "down"), ("PAY_0", "down"), ("PAY_AMT1", "up")):
        text = re.sub(rf'(?s)(\[features\.{name}\].*?change = )"fixed"', rf'\1"{way}"', text, count=1)
    manifest.write_text(text, "utf-8")
    rows[:30].to_csv(decisions, index=False)
    capsys.readouterr()
    run("explain", out, decisions, "--json")
    found = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    options = [(int(row["id"]) - 1, option) for row in found for option in row.get("remedy", {}).get("options", [])]
    assert options
    after = pd.DataFrame(
        [inputs.iloc[at].to_dict() | {c["feature"]: c["to"] for c in option} for at, option in options]
    )
    late, bills, paid = (after.filter(regex=pattern) for pattern in (r"^PAY_\d", r"^BILL_AMT\d", r"^PAY_AMT\d"))
    after = after.assign(
        PAY_MEAN=late.mean(axis=1),
        PAY_MAX=late.max(axis=1),
        DELINQ_COUNT=(late > 0).sum(axis=1),
        BILL_MEAN=bills.mean(axis=1),
        PAY_AMT_MEAN=paid.mean(axis=1),
        UTILIZATION=after.BILL_AMT1 / after.LIMIT_BAL,
        PAYMENT_RATIO=(after.PAY_AMT1 / after.BILL_AMT1).clip(upper=10).where(after.BILL_AMT1 > 0, 0),
    )
    assert (
        xgboost.Booster(model_file=source / "model.json").inplace_predict(after, iteration_range=(0, 63)) < 0.365
    ).all()

    run("letters", out, decisions, "--out", tmp_path / "letters", "--jobs", 1)
    with (tmp_path / "letters/manifest.csv").open(encoding="utf-8-sig") as stream:
        statuses = list(csv.DictReader(stream))
    assert [row["status"] != "not-needed" for row in statuses] == list(expected[:30] >= 0.365)
    assert all("protected" in row["detail"] for row in statuses if row["status"] == "held")
    written = next(row["file"] for row in statuses if row["status"] == "written")
    assert "Pay 0 and related details" in pdf_text(tmp_path / "letters" / written)
