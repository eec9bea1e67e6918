import shutil
import stat
import sys
import zlib
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from casework.database import Database
from casework.tables import metadata
from tests.samples import administering, declined_ids, read_csv

NAME = "Quintessa Zyzzogeton"


@pytest.fixture
def filled(lender, workspace, run, tmp_path):
    """A workspace in which one case has a letter, a note, evidence and a closed contest."""
    case = declined_ids(lender)[0]
    lender.cases.loc[lender.cases.id == case, "name"] = NAME
    (tmp_path / "payslip.txt").write_text(f"Payslip of {NAME}")
    for command in (
        ("import", lender.save().folder, lender.decisions),
        ("issue", case, "--out", tmp_path / "out"),
        ("contest", "open", case, "--received", "2027-01-04", "--grounds", f"{NAME} disputes it"),
        ("note", case, "--text", f"Called {NAME}"),
        ("attach", case, tmp_path / "payslip.txt"),
        ("contest", "close", case, "--outcome", "upheld", "--note", "Agreed"),
    ):
        run(*command, "--workspace", workspace)
    return case


def test_the_migrations_build_the_tables_that_the_code_expects(workspace):
    Database(workspace).close()
    with administering(workspace) as connection:
        differences = compare_metadata(MigrationContext.configure(connection, opts={"compare_type": False}), metadata)
    assert differences == []


def test_each_kind_of_tampering_is_caught_and_named(filled, workspace, run, tmp_path):
    run("verify", "--workspace", workspace, "--export-head", tmp_path / "head")
    with administering(workspace) as sql:
        seq = dict(sql.execute(text("SELECT kind, max(seq) FROM events GROUP BY kind")).all())
        note, last = seq["NoteAdded"], max(seq.values())
        swap = "UPDATE events SET seq = seq + 1000 WHERE seq IN (5, 6); "
        swap += "UPDATE events SET seq = 1011 - seq WHERE seq > 1000"
        file_of = "UPDATE files SET content = :other WHERE digest IN (SELECT digest FROM event_files WHERE seq = {})"
        named_note = f"Event {note} (NoteAdded of case {filled})"
        attacks = {
            f"UPDATE events SET actor = 'someone' WHERE seq = {note}": f"{named_note} has been altered",
            f"DELETE FROM events WHERE seq = {note}": f"Event {note} is missing",
            swap: "Event 5 (CaseImported of case A4) has been altered or moved",
            f"UPDATE payloads SET body = replace(body, 'Called', 'Ignored') WHERE seq = {note}": named_note,
            f"DELETE FROM payloads WHERE seq = {note}": "has lost its content",
            file_of.format(seq["LetterIssued"]): f"{filled} decline",
            file_of.format(seq["FileAttached"]): "payslip.txt",
            file_of.format(seq["PackStored"]): "model.txt",
            "DELETE FROM files": "is missing",
            f"UPDATE cases SET id = 'other' WHERE id = '{filled}'": f"Case {filled} is not in the list",
            f"DELETE FROM events WHERE seq = {last}; DELETE FROM payloads WHERE seq = {last}": "cut off",
        }
        tables = ("events", "payloads", "files", "cases")
        for table in tables:
            sql.execute(text(f"CREATE TABLE kept_{table} AS SELECT * FROM {table}"))
        for statements, named in attacks.items():
            for statement in statements.split("; "):
                sql.execute(text(statement), {"other": zlib.compress(b"other")})
            assert named in run("verify", "--workspace", workspace, "--head", tmp_path / "head", status=1).out, (
                statements
            )
            for table in tables:
                sql.execute(text(f"DELETE FROM {table}"))
                sql.execute(text(f"INSERT INTO {table} SELECT * FROM kept_{table}"))
        run("verify", "--workspace", workspace, "--head", tmp_path / "head")


def test_erasure_leaves_nothing_of_the_person_and_the_chain_still_verifies(filled, workspace, run, tmp_path):
    erase = ("erase", filled, "--workspace", workspace)
    run("verify", "--workspace", workspace, "--export-head", tmp_path / "head")
    assert "Nothing was erased" in run(*erase, status=1).err
    assert "12 CFR 1002.12(b)" in run(*erase, "--yes", status=2).err
    run("legal-hold", filled, "--reason", f"Suit by {NAME}", "--workspace", workspace)
    assert "legal hold" in run(*erase, "--yes", "--despite-retention", status=2).err
    run("legal-hold", filled, "--reason", "Settled", "--lift", "--workspace", workspace)
    with administering(workspace) as watcher:
        run(*erase, "--yes", "--despite-retention")
        stored = b"".join(
            zlib.decompress(content) for content in watcher.execute(text("SELECT content FROM files")).scalars()
        )
        rows = "".join(
            str(watcher.execute(table.select()).all()) for table in metadata.sorted_tables if table.name != "files"
        )
        on_disk = b"".join(path.read_bytes() for path in Path(workspace).glob("*")) if "://" not in workspace else b""
    assert b"zyzzogeton" not in (stored + rows.encode() + on_disk).lower()
    assert b"%PDF" not in stored
    run("verify", "--workspace", workspace, "--head", tmp_path / "head")
    run("show", filled, "--workspace", workspace, status=2)


def test_only_cases_past_their_retention_are_expired(filled, workspace, run, lender, monkeypatch):
    assert run("erase", "--expired", "--workspace", workspace).out == ""
    run("legal-hold", filled, "--reason", "Suit", "--workspace", workspace)
    monkeypatch.setattr("workflows.upkeep.relativedelta", lambda months: timedelta(0))
    erased = run("erase", "--expired", "--yes", "--workspace", workspace).out.split()
    assert set(erased) == set(lender.cases.id) - {filled}
    run("verify", "--workspace", workspace)


def test_a_case_is_the_same_without_its_pack_and_from_a_backup(filled, workspace, run, lender, tmp_path):
    shown = run("show", filled, "--workspace", workspace).out
    shutil.rmtree(lender.folder)
    run("backup", "--out", tmp_path / "backup", "--workspace", workspace)
    assert "not empty" in run("restore", tmp_path / "backup", "--workspace", workspace, status=2).err
    run("restore", tmp_path / "backup", "--workspace", tmp_path / "restored")
    for place in (workspace, tmp_path / "restored"):
        assert run("show", filled, "--workspace", place).out == shown
        assert (
            "With the corrected facts"
            in run("correct", filled, "--set", "debt", "5", "--evidence", "Statement", "--workspace", place).out
        )


def test_a_workspace_moves_from_a_folder_to_a_team_database(lender, postgres, run, tmp_path):
    run("import", lender.folder, lender.decisions, "--workspace", tmp_path / "own")
    run("restore", tmp_path / "own", "--workspace", postgres)
    assert run("verify", "--workspace", postgres).out == run("verify", "--workspace", tmp_path / "own").out


def test_importing_twice_changes_nothing_and_a_changed_row_needs_amending(lender, workspace, run):
    importing = ("import", lender.folder, lender.decisions, "--workspace", workspace)
    run(*importing)
    head = run("verify", "--workspace", workspace).out
    assert "60 unchanged" in run(*importing).err
    lender.cases.loc[0, "debt"] += 1
    lender.save()
    assert "A0: differs from the case on record in debt" in run(*importing, status=1).err
    assert run("verify", "--workspace", workspace).out == head
    assert "1 amended" in run(*importing, "--amend").err
    assert "Decision imported" in run("show", "A0", "--workspace", workspace).out


def test_a_new_term_extends_its_policy(insurer, workspace, run):
    terms = insurer.terms
    for version, word in (("1", "40 added"), ("2", "40 extended"), ("1", "40 unchanged")):
        insurer.terms = terms[terms.model_version == version]
        assert word in run("import", insurer.save().folder, insurer.decisions, "--workspace", workspace).err
    assert "Last year" in run("show", "P0", "--workspace", workspace).out


def test_a_newer_workspace_is_refused_untouched(workspace, run):
    Database(workspace).close()
    with administering(workspace) as sql:
        sql.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = {path: path.read_bytes() for path in Path(workspace).glob("*")} if "://" not in workspace else {}
    assert "newer Contestable" in run("queue", "--workspace", workspace, status=2).err
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_file_that_is_no_database_is_damage(tmp_path, run):
    (tmp_path / "workspace.sqlite").write_bytes(b"not a database" * 100)
    run("verify", "--workspace", tmp_path, status=1)
    assert "restore a backup" in run("queue", "--workspace", tmp_path, status=2).err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_workspace_is_private_to_its_owner(lender, run, tmp_path):
    run("import", lender.folder, lender.decisions, "--workspace", tmp_path / "own")
    database = Database(str(tmp_path / "own"))
    assert not any(
        stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [tmp_path / "own", *(tmp_path / "own").iterdir()]
    )
    database.close()


def test_search_finds_names_and_references_as_they_are_typed(lender, workspace, run, tmp_path):
    lender.cases.loc[:2, ["id", "name"]] = [["PL-0042", "Zoë O'Neil"], ["PL-0043", "Zoe 100%"], ["X_1", "王小明"]]
    run("import", lender.save().folder, lender.decisions, "--workspace", workspace)
    searches = {
        "zoe": 2,
        "NEIL zo": 1,
        "pl-0042": 1,
        "42 pl": 1,
        "王": 1,
        "100%": 1,
        "x_1": 1,
        "nobody": 0,
        "sample": 57,
    }
    for typed, count in searches.items():
        (tmp_path / "found.csv").write_text(run("queue", "--search", typed, "--workspace", workspace).out, "utf-8")
        assert len(read_csv(tmp_path / "found.csv")) == count, typed
