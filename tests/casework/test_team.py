import datetime
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
from sqlalchemy import make_url, text
from sqlalchemy.exc import ProgrammingError

from casework.database import Database
from casework.events import ContestClosed, NoteAdded
from tests.samples import administering, declined_ids
from tests.workers import count_up
from workflows import contests
from workflows.desk import Desk
from workflows.errors import ChangedError


def test_eight_processes_lose_no_update_and_fork_no_chain(lender, workspace, run):
    run("import", lender.folder, lender.decisions, "--workspace", workspace)
    with ProcessPoolExecutor(8, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(count_up, [workspace] * 8, ["A0"] * 8, [10] * 8))
    with Desk(Database(workspace)) as desk:
        assert [note.text for note in desk.case("A0").all(NoteAdded)] == [str(number) for number in range(80)]
    run("verify", "--workspace", workspace)


def test_an_outcome_based_on_a_stale_view_is_refused(lender, workspace, run):
    run("import", lender.folder, lender.decisions, "--workspace", workspace)
    run("contest", "open", "A0", "--received", "2027-01-04", "--grounds", "Wrong", "--workspace", workspace)
    with Desk(Database(workspace)) as desk:
        seen = desk.case("A0").version
        run("note", "A0", "--text", "New evidence", "--workspace", workspace)
        with pytest.raises(ChangedError):
            contests.close_contest(desk, "A0", ContestClosed(datetime.date.today(), "not-upheld", "No evidence"), seen)
        assert desk.case("A0").contest.is_open


@pytest.fixture
def team(postgres, lender, run):
    """The address that each member signs in with."""
    run("import", lender.save(final=False).folder, lender.decisions, "--workspace", postgres, status=1)
    url, members = make_url(postgres), {}
    for member, role in {"handler": "handler", "first": "reviewer", "second": "reviewer", "outsider": "none"}.items():
        login = f"{url.database}_is_{member}"
        with administering(postgres) as admin:
            admin.execute(text(f"CREATE ROLE {login} LOGIN PASSWORD 'for-tests'"))
        run("role", login, role, "--workspace", postgres)
        members[member] = url.set(username=login, password="for-tests").render_as_string(hide_password=False)  # noqa: S106
    return members


def test_the_database_itself_enforces_the_roles(team, run, lender):
    case = declined_ids(lender)[0]
    refused = run("queue", "--workspace", team["outsider"], status=2).err
    assert "role does not allow" in refused
    assert "for-tests" not in refused
    run("note", case, "--text", "Seen", "--workspace", team["handler"])
    release = ("release", "unconfirmed", "--note", "Checked against the ledger", "--workspace")
    assert "role does not allow" in run(*release, team["handler"], status=2).err
    run("erase", case, "--yes", "--despite-retention", "--workspace", team["handler"], status=2)
    assert f"{len(declined_ids(lender))} cases" in run(*release, team["first"]).err
    assert "_is_handler: Note" in run("show", case, "--workspace", team["first"]).out

    forged = "INSERT INTO events VALUES (9999, '', 'someone else', 'NoteAdded', 1, '', '')"
    for statement in (forged, "UPDATE events SET actor = 'x'", "DELETE FROM events", "UPDATE payloads SET body = ''"):
        for member in ("handler", "first"):
            with administering(team[member]) as sql, pytest.raises(ProgrammingError):
                sql.execute(text(statement))
    run("erase", case, "--yes", "--despite-retention", "--workspace", team["first"])
    run("verify", "--workspace", team["handler"])


def test_second_approval_takes_another_reviewer(team, run, tmp_path):
    run("second-approval", "on", "--workspace", team["handler"], status=2)
    run("second-approval", "on", "--workspace", team["first"])
    run("contest", "open", "A0", "--received", "2027-01-04", "--grounds", "Wrong", "--workspace", team["first"])
    run("contest", "close", "A0", "--outcome", "upheld", "--note", "Agreed", "--workspace", team["first"])
    respond = (
        "issue",
        "A0",
        "--kind",
        "final-response",
        "--section",
        "",
        "We agree.",
        "--out",
        tmp_path,
        "--workspace",
        team["handler"],
    )
    assert "awaits approval" in run(*respond, status=1).err
    assert "another reviewer" in run("contest", "approve", "A0", "--workspace", team["first"], status=2).err
    run("contest", "approve", "A0", "--workspace", team["handler"], status=2)
    run("contest", "approve", "A0", "--workspace", team["second"])
    run(*respond)
