"""The manual's way from a trained model to a letter, run as it is printed; and the mortgage example."""

import re
import runpy
import shlex
import textwrap
from pathlib import Path

import lightgbm
import pandas as pd

from cli.main import main
from engine.pack import Pack
from letters.standard_reasons import STANDARD_REASONS
from tests.support import ROOT, pdf_text


def test_the_manual_leads_from_a_trained_model_to_a_letter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/models.md").read_text("utf-8").partition("## What `init` drafts")[0]
    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", page):
        block = textwrap.dedent(block).strip()
        if language == "python":
            Path("train.py").write_text(block, "utf-8")
            runpy.run_path("train.py")
        elif language == "toml":
            head, table, rest = Path("loans/pack.toml").read_text("utf-8").partition("[features.loan]")
            Path("loans/pack.toml").write_text(head + table + re.sub("change = .*", block, rest, count=1), "utf-8")
        else:
            for program, *arguments in map(shlex.split, block.replace("\\\n", "").splitlines()):
                assert (program, main(arguments)) == ("contestable", 0)
    rows = pd.read_csv("decisions.csv")
    letters = {int(path.stem): pdf_text(path) for path in Path("letters").glob("*.pdf")}
    assert set(letters) == set(rows.id[rows.recorded_score >= 0.25])
    assert any(re.search(r"Loan: \$[\d,]+, instead of", text) for text in letters.values())


def test_the_manual_lists_the_standard_reasons():
    table = (ROOT / "docs/packs.md").read_text("utf-8").partition("## Standard reasons")[2]
    assert dict(re.findall(r"\| `(.*)` \| (.*) \|", table)) == STANDARD_REASONS


def test_loan_to_value_moves_with_the_loan_in_the_mortgage_example(data_folder, tmp_path):
    runpy.run_path(str(ROOT / "examples/build.py"))["build"]("hmda", data_folder, tmp_path)
    cases = pd.read_csv(tmp_path / "decisions.csv")[:400]
    cases.to_csv(tmp_path / "decisions.csv", index=False)
    pack = Pack.open(tmp_path)
    findings = pack.explain(pack.read_decisions(tmp_path / "decisions.csv"))
    assert not any(found.holds for found in findings)
    after = pd.DataFrame(
        found.facts | {change.feature: change.to for change in option}
        for found in findings
        if found.remedy and found.remedy.status == "found"
        for option in found.remedy.options
        if any(change.feature == "loan_amount" for change in option)
    ).astype({"loan_purpose": "category", "occupancy": "category"})
    assert len(after) > 10
    assert (after.loan_amount <= after.property_value).all()
    booster = lightgbm.Booster(model_file=tmp_path / "model.txt")
    assert (booster.predict(after) >= 0.39).any(), "the ratios have to matter for this test to show anything"
    after["loan_to_value_percent"] = after.loan_amount / after.property_value * 100
    after["loan_to_income"] = after.loan_amount / after.annual_income.clip(lower=1000)
    assert (booster.predict(after) < 0.39).all()
