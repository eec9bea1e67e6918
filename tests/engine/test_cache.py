import os
import subprocess
import sys

import numpy as np

from engine import cache
from tests.support import ROOT

LOCATE = """
import logging, sys
import numpy as np
from engine.axes import Axes, Axis
logging.basicConfig(stream=sys.stdout, format="%(name)s: %(message)s")
logging.getLogger("contestable").setLevel(logging.DEBUG)
Axes([Axis(np.array([0.5]), np.empty(0), is_category=False)]).locate(np.ones((1, 1)))
"""


def test_compiling_is_announced_once_shows_its_steps_and_is_not_repeated(tmp_path):
    def output():
        environment = os.environ | {"CONTESTABLE_CACHE": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", LOCATE], cwd=ROOT, env=environment, text=True)

    notice, *steps, cleared = output().splitlines()
    assert notice.startswith("contestable: First run only")
    assert steps[:2] == [f"contestable.progress: Compiling, step {step}" for step in (1, 2)]
    assert cleared == "contestable.progress: "
    assert output() == ""


def is_kept(key):
    built = []
    cache.cached([key], lambda: built.append(key) or {"numbers": np.zeros(1000)})
    return not built


def test_a_damaged_table_is_built_again():
    assert not is_kept("a")
    assert is_kept("a")
    (path,) = (cache.cache_folder() / "tables").iterdir()
    path.write_bytes(path.read_bytes()[:500])
    assert not is_kept("a")


def test_the_tables_used_longest_ago_make_room(monkeypatch):
    monkeypatch.setattr(cache, "MAX_TABLE_BYTES", 20_000)
    for age, key in enumerate("ab"):
        is_kept(key)
        os.utime(max((cache.cache_folder() / "tables").iterdir(), key=os.path.getmtime), (age, age))
    assert [is_kept(key) for key in "acab"] == [True, False, True, False]
