import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import pytest
from sqlalchemy import make_url

from engine.cache import cache_folder

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Kernels stay compiled between runs, apart from the user's own cache.
os.environ["CONTESTABLE_CACHE"] = str(cache_folder() / "tests")

from cli.main import main
from tests.samples import Insurer, administering
from tests.support import loans
from workflows.printer import Printer


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test touches the user's workspace, or finds tables that an earlier run built."""
    monkeypatch.setenv("CONTESTABLE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("engine.cache.cache_folder", lambda: tmp_path / "cache")


@pytest.fixture
def lender(tmp_path):
    return loans(tmp_path / "pack")


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("CONTESTABLE_DATA"):
        pytest.skip("needs the public data sets: set CONTESTABLE_DATA to their folder (see examples/README.md)")
    return Path(os.environ["CONTESTABLE_DATA"]).resolve()


@pytest.fixture
def insurer(tmp_path):
    return Insurer(tmp_path / "motor")


@pytest.fixture(scope="session")
def printer():
    with Printer() as shared:
        yield shared


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run a command, and check its exit status."""

    def command(*arguments, status=0):
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        outcome = Outcome(code, *capsys.readouterr())
        assert code == status, outcome
        return outcome

    return command


@pytest.fixture
def postgres():
    """The address of a new, empty database."""
    server = os.environ.get("CONTESTABLE_TEST_POSTGRES")
    if not server:
        pytest.skip("needs PostgreSQL: set CONTESTABLE_TEST_POSTGRES to a superuser's URL on a server for tests")
    name = f"test_{secrets.token_hex(6)}"
    with administering(server) as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
        for role in admin.exec_driver_sql(f"SELECT rolname FROM pg_roles WHERE rolname ~ '^{name}_'").scalars().all():
            admin.exec_driver_sql(f"DROP ROLE {role}")


@pytest.fixture(params=["sqlite", "postgres"])
def workspace(request, tmp_path):
    return str(tmp_path / "workspace") if request.param == "sqlite" else request.getfixturevalue("postgres")
