import json
import subprocess
import sys
from decimal import Decimal
from typing import get_args

import pytest

from casework import events
from cli.parser import common
from letters import brief
from tests.samples import declined_ids, read_csv
from tests.support import ROOT, pdf_text


def objects(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_explain_gives_the_json_of_the_interface(lender, run):
    found = objects(run("explain", lender.folder, lender.decisions, "--json"))
    assert [row["id"] for row in found] == list(lender.cases.id)
    assert [row["score"] for row in found] == pytest.approx(lender.predict(lender.cases))
    assert [row["id"] for row in found if row["outcome"] == "declined"] == declined_ids(lender)
    for row in found:
        assert row["holds"] == []
        assert sum(row["contributions"].values()) == pytest.approx(row["raw"] - row["reference"]["raw"])
        assert bool(row["reasons"]) == ("anchor" in row) == ("remedy" in row) == (row["outcome"] == "declined")
        for change in (change for option in row.get("remedy", {}).get("options", []) for change in option):
            assert set(change) == (
                {"feature", "to"} if change["feature"] == "home" else {"feature", "to", "low", "high"}
            )
    one = declined_ids(lender)[3]
    assert objects(run("explain", lender.folder, lender.decisions, "--json", "--id", one)) == [
        r for r in found if r["id"] == one
    ]
    told = run("explain", lender.folder, lender.decisions, "--id", one, "--second-opinion").out
    assert all(heading in told for heading in ("What holds it in place", "LIME"))


def test_explain_gives_a_premium_as_exact_decimal_strings(insurer, run):
    for row in objects(run("explain", insurer.folder, insurer.decisions, "--json")):
        assert sum(Decimal(line["amount"]) for line in row["lines"]) == Decimal(row["premium"]) - Decimal(
            row["previous_premium"]
        )
        assert row["reasons"][0]["lead"]


def test_explain_needs_no_names_but_letters_do(lender, run, tmp_path):
    lender.cases = lender.cases.drop(columns=["name", "address"])
    run("explain", lender.save().folder, lender.decisions, "--json")
    assert "needs the row's name" in run("letters", lender.folder, lender.decisions, "--out", tmp_path, status=1).err


@pytest.mark.parametrize("command", ["explain", "letters", "import"])
def test_unusable_input_is_named_and_exits_with_two(lender, run, tmp_path, command):
    def attempt(*more):
        options = {"letters": ["--out", tmp_path / "out"], "import": ["--workspace", tmp_path / "workspace"]}
        return run(command, lender.folder, lender.decisions, *options.get(command, []), *more, status=2)

    cases = lender.cases
    lender.cases = cases.drop(columns="late")
    lender.save()
    assert "decisions.csv: there is no column “late”. Add it" in attempt().err
    lender.cases = cases[:1].assign(debt="lots")
    lender.save()
    assert "decisions.csv, row 2, column “debt”: “lots” is not a number. Write it" in attempt().err
    lender.save(currency=None)
    assert "pack.toml: `currency` is missing" in attempt().err
    (lender.folder / "pack.toml").write_text("format = ")
    assert "pack.toml" in attempt().err
    assert attempt().out == ""


def test_one_bad_row_does_not_stop_the_rest(lender, run, tmp_path):
    lender.cases = lender.cases[:8].astype({"debt": object})
    lender.cases.loc[2, "debt"] = "lots"
    outcome = run("letters", lender.save().folder, lender.decisions, "--out", tmp_path, status=1)
    assert "row 4, column “debt”" in outcome.err
    statuses = {row["id"]: row["status"] for row in read_csv(tmp_path / "manifest.csv")}
    assert statuses.pop("A2") == "failed"
    good = lender.cases.drop(index=2).astype({"debt": float})
    assert list(statuses.values()) == ["not-needed" if approved else "written" for approved in lender.approves(good)]
    assert all("Equal Credit Opportunity Act" in pdf_text(path) for path in tmp_path.glob("*.pdf"))
    run("explain", lender.folder, lender.decisions, "--id", "A2", status=2)


@pytest.mark.parametrize(
    "option", [("--id", "nobody"), ("--locale", "tlh"), ("--regime", "mars"), ("--enclose", "x"), ("--date", "soon")]
)
def test_a_wrong_option_is_refused_by_name(lender, run, tmp_path, option):
    assert option[1] in run("letters", lender.folder, lender.decisions, "--out", tmp_path, *option, status=2).err


def test_help_loads_no_numerical_library():
    script = "import sys, cli.main; cli.main.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "numba", "lightgbm", "pandas", "pydantic", "sqlalchemy", "PySide6"} & set(loaded)


def test_the_parser_offers_exactly_the_choices_that_exist():
    sources = {
        "OUTCOMES": brief.Outcome,
        "RESULTS": brief.Result,
        "KINDS": brief.Kind,
        "ROOT_CAUSES": events.RootCause,
        "CHANNELS": events.Channel,
        "VULNERABILITIES": events.Vulnerability,
        "TOPICS": events.Topic,
        "PROGRESS": events.Progress,
    }
    assert {name: getattr(common, name) for name in sources} == {name: get_args(kind) for name, kind in sources.items()}


def test_the_demo_is_built_once_and_says_that_it_is_made_up(run, tmp_path):
    assert "made up" in run("demo", "--no-window", "--folder", tmp_path / "demo").err
    head = run("verify", "--workspace", tmp_path / "demo/workspace").out
    run("demo", "--no-window", "--folder", tmp_path / "demo")
    assert run("verify", "--workspace", tmp_path / "demo/workspace").out == head
    held = run("queue", "--scope", "held", "--workspace", tmp_path / "demo/workspace").out.splitlines()[1:]
    assert sorted(line.split(",")[-2] for line in held) == ["premium-differs", "score-differs", "score-differs"]
    assert "not empty" in run("demo", "--no-window", "--folder", tmp_path, status=2).err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a screen")
def test_without_a_screen_the_window_says_so(run, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no screen" in run(status=2).err
