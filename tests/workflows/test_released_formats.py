"""What earlier releases stored. An archive in tests/fixtures is never remade: a new format adds one."""

import json
import shutil
import sqlite3
from contextlib import closing
from typing import get_args

import pytest

from casework import events
from casework.database import Database
from engine.schema import DecisionSpec
from tests.samples import read_csv
from tests.support import ROOT, pdf_text
from workflows.desk import Desk

ARCHIVES = sorted((ROOT / "tests/fixtures").glob("pack-*-workspace-*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def kept(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "kept")
    return tmp_path / "kept"


def assert_keeps(then, now):
    """Keys may be added, but none lost or changed."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_keeps(value, now[key])
    elif isinstance(then, list):
        for pair in zip(then, now, strict=True):
            assert_keeps(*pair)
    else:
        assert now == (pytest.approx(then, abs=1e-9) if isinstance(then, float) else then)


def test_each_format_has_an_archive():
    revisions = {path.name.partition("_")[0] for path in (ROOT / "casework/migrations/versions").glob("*.py")}
    pack_formats = set(map(str, get_args(DecisionSpec.model_fields["format"].annotation)))
    assert {path.stem.split("-")[1] for path in ARCHIVES} == pack_formats
    assert {path.stem.split("-")[3] for path in ARCHIVES} == revisions


@pytest.mark.parametrize("name", ["loans", "motor"])
def test_a_pack_explains_as_it_did(kept, name, run):
    pack = kept / name
    lines = run("explain", pack, pack / "decisions.csv", "--json", status=1).out.splitlines()
    for then, now in zip((pack / "explained.jsonl").read_text("utf-8").splitlines(), lines, strict=True):
        then = json.loads(then)
        # A later release may find a wider anchor, or word a hold better.
        then |= {"holds": [{"code": hold["code"]} for hold in then["holds"]]}
        assert_keeps({key: value for key, value in then.items() if key != "anchor"}, json.loads(now))


def test_a_workspace_opens_whole_and_takes_more(kept, run, tmp_path):
    workspace = ("--workspace", kept / "workspace")
    with closing(sqlite3.connect(kept / "workspace/workspace.sqlite")) as file:
        stored = file.execute("SELECT seq, kind, body, case_number FROM events JOIN payloads USING (seq)").fetchall()
        ids = [identifier for (identifier,) in file.execute("SELECT id FROM cases")]
    assert len({kind for _, kind, _, _ in stored}) >= 21

    run("verify", "--head", kept / "head.txt", *workspace)
    for _, kind, body, _ in stored:
        assert_keeps(json.loads(body), json.loads(events.from_json(kind, body).to_json()))
    with Desk(Database(str(kept / "workspace"))) as desk:
        shown = {entry.seq for identifier in ids for entry in desk.case(identifier).history}
    assert shown == {seq for seq, kind, _, case in stored if case and kind != "CaseErased"}
    run("register", "--out", tmp_path / "register.csv", *workspace)
    assert_keeps(read_csv(kept / "register.csv"), read_csv(tmp_path / "register.csv"))

    # These decide again, with the models as the workspace stored them.
    decided = run("correct", "A0", "--set", "debt", "70", "--evidence", "Statement", *workspace).out
    assert "With the corrected facts: Declined" in decided
    run("correct", "P2", "--set", "miles", "2000", "--evidence", "Odometer", *workspace)
    run("issue", "P0", "--out", tmp_path / "out", *workspace)
    (letter,) = (tmp_path / "out").glob("*.pdf")
    assert "Sample Policyholder" in pdf_text(letter)
    run("verify", "--head", kept / "head.txt", *workspace)
