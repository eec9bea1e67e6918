import os
from pathlib import Path

import pytest

from engine.cache import cache_folder

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Kernels stay compiled between runs, apart from the user's own cache.
os.environ["CONTESTABLE_CACHE"] = str(cache_folder() / "tests")

from tests.support import loans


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
