import datetime
import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pypdf
import pytest

from casework import events as ev
from casework.database import Database
from cli.main import main
from engine.explainer import Explainer
from engine.pack import Pack
from tests.engine.validation.planted import town, unwatched, write_pack
from tests.samples import Insurer
from tests.support import pdf_text, toml
from workflows.contests import close_contest, open_contest
from workflows.desk import Desk
from workflows.importing import import_rows
from workflows.printer import Printer
from workflows.report.checks import run_checks
from workflows.report.evidence import gather
from workflows.report.settings import read_settings
from workflows.report.writing import write_report

HOSTILE = "<b>{{x}}</b> $a^{$ & Łódź"


@pytest.fixture(scope="module")
def printer():
    with Printer() as shared:
        yield shared


def evidence_of(folder, desk=None, **options):
    pack = Pack.open(folder)
    return gather(pack, read_settings(pack.files, options), desk, unwatched)


def checks_of(folder, **options):
    return {check.code: check for check in run_checks(evidence_of(folder, **options))}


def written(folder, printer, **options):
    files = Pack.open(folder).files
    return write_report(files, read_settings(files, options), folder / "report.pdf", printer, unwatched)


def settle(folder, **settings):
    (folder / "report.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in settings.items()), "utf-8")


def serious(check):
    return [finding.subjects for finding in check.findings if finding.is_serious]


def test_a_clean_model_raises_nothing(tmp_path):
    checks = checks_of(town(tmp_path).folder, groups=["group"], outcome="bad")
    assert "attention" not in {check.verdict for check in checks.values()}
    assert {checks[code].verdict for code in ("proxies", "hidden", "curves", "fidelity", "consistency")} == {"passed"}


def test_a_proxy_is_caught(tmp_path):
    checks = checks_of(town(tmp_path, "proxy").folder, groups=["group"], baselines={"group": "A"})
    assert serious(checks["proxies"]) == [("district", "group", "B")]
    assert "more against that group" in checks["proxies"].findings[0].text
    assert serious(checks["outcomes"]) == [("group", "B")]
    assert checks["hidden"].verdict == checks["fidelity"].verdict == "passed"


def test_a_model_built_to_look_flat_is_caught(tmp_path):
    lender = town(tmp_path, "masked")
    rows = lender.reference
    pdp = [lender.predict(rows.assign(district=value)).mean() for value in np.linspace(-2, 2, 9)]
    real_gap = np.ptp(pd.Series(lender.predict(rows)).groupby(rows.group).mean())
    assert np.ptp(pdp) < real_gap / 8
    checks = checks_of(lender.folder, groups=["group"])
    assert ("district",) in serious(checks["hidden"])
    assert ("district", "street") in [finding.subjects for finding in checks["curves"].findings]
    assert checks["outcomes"].verdict == "attention"


@pytest.mark.parametrize("across", ["cases", "labels"])
def test_shuffled_reasons_are_caught(tmp_path, monkeypatch, across):
    honest, random = Explainer.explain, np.random.default_rng(0)
    wrong = {"debt": "street", "late": "debt", "age": "late", "district": "age", "street": "district"}

    def shuffled(self, decisions):
        found = honest(self, decisions)
        if across == "cases":
            return [
                replace(one, reasons=found[at].reasons)
                for one, at in zip(found, random.permutation(len(found)), strict=True)
            ]
        return [replace(one, reasons=tuple(replace(r, code=wrong[r.code]) for r in one.reasons)) for one in found]

    monkeypatch.setattr(Explainer, "explain", shuffled)
    checks = checks_of(town(tmp_path).folder)
    assert checks["fidelity"].verdict == "attention"
    assert checks["consistency"].verdict == ("attention" if across == "cases" else "passed")


def test_the_figures_are_those_of_lightgbm_and_the_letters_in_any_order_of_rows(lender):
    rows = lender.reference
    rows["group"] = np.where(np.arange(len(rows)) < 12, "tiny", np.where(rows.late > 0, "B", "A"))
    lender.cases = rows.assign(id=range(len(rows)))
    figures = evidence_of(lender.save().folder, groups=["group"]).as_json()
    [attribute], approved = figures["groups"], pd.Series(lender.approves(rows)).groupby(rows.group).mean()
    assert {group: own["estimate"]["value"] for group, own in attribute["outcomes"].items()} == dict(
        approved[["A", "B"]]
    )
    assert attribute["suppressed"] == 1
    assert "tiny" not in json.dumps(figures)

    declines = [found for found in lender.explain() if found.outcome == "declined"]
    first = pd.Series([found.reasons[0].code for found in declines]).value_counts(normalize=True)
    statuses = pd.Series([found.remedy.status for found in declines]).value_counts(normalize=True)
    assert {row["reason"]: row["first"]["value"] for row in figures["reasons"]["frequencies"]} == dict(first)
    assert {status: share["value"] for status, share in figures["reasons"]["remedies"].items()} == dict(statuses)

    under_all = lender.save(explain={"compare_with": "all"}).explain()
    both = zip(declines, (found for found in under_all if found.outcome == "declined"), strict=True)
    same = np.mean([a.reasons[0].code == b.reasons[0].code for a, b in both if not a.reasons[0].breach])
    assert [row["same_first"] for row in figures["reasons"]["stability"] if row["comparison"] == "all"] == [same]

    lender.reference = rows.sample(frac=1, random_state=0)
    again = evidence_of(lender.save(explain=None).folder, groups=["group"]).as_json()
    assert again | {"files": None} == figures | {"files": None}


def test_contests_are_compared_by_group(tmp_path):
    lender, today = town(tmp_path / "pack", rows=400), datetime.date.today()
    pack, people = Pack.open(lender.folder), lender.cases[:40]
    won = (people.group == "A") & (people.debt > -1)
    with Desk(Database(str(tmp_path / "workspace"))) as desk:
        list(import_rows(desk, pack, pack.read_decisions(lender.decisions)[:41]))
        for who, upheld in [*zip(people.id, won, strict=True), ("A40", None)]:
            open_contest(desk, who, ev.ContestOpened(today, "Wrong", ev.Particulars()))
            outcome = {True: "partly-upheld", False: "not-upheld", None: "withdrawn"}[upheld]
            close_contest(desk, who, ev.ContestClosed(date=today, outcome=outcome, note="Checked"))
        people[1:].to_csv(lender.folder / "people.csv", index=False)
        settle(lender.folder, groups=["group"], people="people.csv", smallest_group=10)
        [attribute] = evidence_of(lender.folder, desk).groups
    expected = won[1:].groupby(people.group[1:]).mean()
    assert {group: own.estimate.value for group, own in attribute.contests.items()} == dict(expected)
    assert any(own.differs for own in attribute.contests.values())
    assert attribute.contests_unmatched == 1


def test_the_command_needs_no_option_prints_a_scorecard_and_says_what_it_left_out(tmp_path, capsys):
    card = 'feature,bin,points\nbase,,600\nage,< 25,-15\nage,"[25, 40)",0\nage,>= 40,22\nhome,Own,30\nhome,Rent,-5\n'
    (tmp_path / "card.csv").write_text(card)
    frame, out = pd.DataFrame({"age": range(18, 78), "home": ["Own", "Rent"] * 30, "sex": "F"}), tmp_path / "report.pdf"
    write_pack(tmp_path, "card.csv", frame, {"age": {}, "home": {"unit": "category"}}, 500, "above")
    assert main(["report", str(tmp_path), "--out", str(out)]) == 0
    shown, said = capsys.readouterr()
    assert "Not tested: Do approval rates differ by group?" in shown
    assert all(part in said for part in ("Checking the reasons", "Making the PDF", "other columns (sex)"))
    text = pdf_text(out)
    assert "Base 600 age under 25 –15 from 25, under 40 0 from 40 22 home Own 30 Rent –5" in text
    assert all(part in text for part in ("The reference has no declines", "says nothing about fairness"))
    assert json.loads(out.with_suffix(".json").read_text("utf-8"))["permutation"] is None


def test_each_audience_gets_its_own_report_and_users_text_stays_text(lender, printer):
    lender.reference["group"] = np.where(lender.reference.late > 0, HOSTILE, "A")
    lender.spec["features"]["debt"]["label"] = HOSTILE
    summary = "Reviewed by the model risk committee. " * 10
    settle(
        lender.save().folder, groups=["group"], commentary={"summary": summary, "features": {"late": f"On {HOSTILE}"}}
    )
    pages, texts = {}, {}
    for audience in ("board", "regulator", "validator"):
        pdf = written(lender.folder, printer, audience=audience).pdf
        pages[audience], texts[audience] = len(pypdf.PdfReader(pdf).pages), pdf_text(pdf)
        assert summary.strip() in texts[audience]
    assert 1 == pages["board"] < pages["regulator"] < pages["validator"]
    assert f"On {HOSTILE}" in texts["regulator"]
    assert "or a flat plot, proof of fairness" in texts["regulator"]
    assert texts["validator"].count("Contributions of real rows") == 5
    assert texts["validator"].count(f"{HOSTILE} (") >= 1, "as a label of the chart of interactions"


def test_a_tariffs_report_is_valid_pdf(tmp_path, printer):
    insurer = Insurer(tmp_path)
    insurer.reference["cost"] = np.random.default_rng(0).gamma(2, insurer.true_price(insurer.reference))
    report = written(insurer.save().folder, printer, outcome="cost", groups=["age"], bands={"age": [25]})
    figures, prices = json.loads(report.figures.read_text("utf-8")), insurer.predict("2", insurer.reference)
    young = figures["groups"][0]["outcomes"]["under 25"]["estimate"]["value"]
    assert young == pytest.approx(prices[insurer.reference.age < 25].mean())
    assert (figures["permutation"]["metric"], figures["permutation"]["losses"][-1]["feature"]) == ("Gini", "years")
    assert "The model uses" in pdf_text(report.pdf)
    if not shutil.which("verapdf"):
        pytest.skip("the last step needs veraPDF on the PATH")
    for flavour in ("ua1", "3a"):
        subprocess.run(["verapdf", "-f", flavour, report.pdf], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("options", "settings", "message"),
    [
        (["--group", "hom"], {}, "there is no column “hom”. Add it, or name another for the report. Did you mean"),
        (["--outcome", "home"], {}, "An outcome is one of two labels, or an amount."),
        (["--model-version", "9"], {}, "has no version “9”. Use 1."),
        (["--out", "report.txt"], {}, "end the name with .pdf"),
        (["--out", "nowhere/report.pdf"], {}, "there is no such folder"),
        (["--out", "model.pdf"], {}, "the figures would replace this file"),
        (["--workspace", "nowhere"], {}, "there is no workspace here"),
        (["--people", "people.csv"], {}, "Name the workspace"),
        ([], {"group": ["home"]}, "report.toml: `group` is not a key that belongs there"),
        ([], {"commentary": {"features": {"det": "x"}}}, "Did you mean “debt”?"),
        ([], {"bands": {"late": [1]}}, "`bands.late` is not among `groups`"),
        ([], {"groups": ["home"], "baselines": {"home": "Boat"}}, "“Boat” is not a group of 30 rows or more"),
    ],
)
def test_bad_input_names_the_place_and_the_remedy(lender, monkeypatch, capsys, options, settings, message):
    monkeypatch.chdir(lender.folder)
    monkeypatch.setattr(Printer, "warm_up", unwatched)
    (lender.folder / "model.json").write_text("{}")
    settle(lender.folder, **settings)
    assert main(["report", ".", "--out", "report.pdf", *options]) == 2
    assert message in capsys.readouterr().err
    assert not list(lender.folder.glob("*.pdf"))
