"""`contestable check`."""

import json
import re

import numpy as np
import pandas as pd

from cli.main import main
from engine import schema
from tests.support import ROOT, pdf_text, train


def check(capsys, *arguments):
    status = main(["check", *map(str, arguments)])
    output = capsys.readouterr()
    return status, output.out + output.err


def test_problems_of_every_stage_come_in_one_run(lender, capsys):
    features, first = lender.spec["features"], lender.spec["models"][0]
    features["debt"] |= {"protcted": True, "min": 99}
    features["income"]["step"] = -1
    features["late"]["reason"] = "recrod"
    features["home"]["unit"] = "number"
    features["home"]["change"] = "fixed"
    lender.reference.drop(columns="home").to_csv(lender.folder / "other.csv", index=False)
    models = [first | {"reference": "other.csv"}, first | {"version": "2", "file": "gone.txt", "cutoff": "low"}]
    status, text = check(capsys, lender.save(models=models, currency=None, letter={"logo": "logo.png"}).folder)
    assert status == 2
    for problem in (
        "`currency` is missing",
        "protcted",
        "income.step",
        "models.2.cutoff",
        "“recrod”",
        "gone.txt",
        "logo.png",
        "takes “home” as a category",
    ):
        assert text.count(problem) == 1, text


def test_recorded_scores_are_reproduced_and_holds_are_forecast_by_cause(lender, capsys):
    scores, declined = lender.predict(lender.cases).round(4), np.flatnonzero(~lender.approves(lender.cases))
    scores[declined[:3]] += 0.02
    lender.cases = lender.cases.assign(recorded_score=scores)
    lender.cases.loc[declined[3:5], "address"] = None
    status, text = check(capsys, lender.save().folder, lender.decisions)
    assert status == 1
    assert f"Of 60 rows, {len(declined)} need a letter, and 5 of those would be held." in text
    assert "57 of 60 recorded scores are reproduced." in text
    assert re.findall(r"(\d+) ([a-z-]+):", text) == [("3", "score-differs"), ("2", "missing-fact")]


def test_it_shows_where_the_model_runs_against_better_and_what_may_move_either_way(tmp_path, capsys):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 20, (3000, 2)).astype(float), columns=["bumpy", "steady"])
    either = {"change": "any", "min": 0, "max": 20, "step": 1}
    features = {"bumpy": {"better": "lower"}, "steady": {"better": "lower"} | either}
    target = frame.bumpy.between(5, 11) + frame.steady / 20
    train(tmp_path, frame, target, features, params={"objective": "regression", "monotone_constraints": [0, 1]})
    status, text = check(capsys, tmp_path)
    assert status == 0
    assert "“bumpy” runs against `better` for 100% of the rows tried, most from 12 to 11." in text
    assert "“steady” runs against" not in text
    assert "“steady” may move either way" in text


def test_it_writes_sample_letters(lender, tmp_path, capsys):
    assert check(capsys, lender.folder, "--samples", tmp_path / "samples")[0] == 0
    letters = sorted((tmp_path / "samples").glob("*.pdf"))
    assert len(letters) == 5
    assert "We cannot approve your application" in pdf_text(letters[0])


def test_the_published_schema_is_current(capsys):
    assert main(["schema"]) == 0
    published = json.loads((ROOT / "docs/pack.schema.json").read_text("utf-8"))
    assert json.loads(capsys.readouterr().out) == published, "run: contestable schema > docs/pack.schema.json"


def test_the_manual_names_every_key_of_a_pack():
    manual = (ROOT / "docs/packs.md").read_text("utf-8")
    sections = [part for part in vars(schema).values() if isinstance(part, type) and issubclass(part, schema.Section)]
    keys = {key for section in sections for key in section.model_fields}
    assert {key for key in keys if not re.search(rf"`\[*{key}\b", manual)} == set()
