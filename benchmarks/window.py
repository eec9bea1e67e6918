"""Time the window on a small workspace and a large one: opening, searching, and its longest stall.

python -m benchmarks.window --cases 100000

It uses the screen if there is one, and Qt's offscreen platform otherwise.
"""

import argparse
import datetime
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

EMPTY_WINDOW = """
import os, sqlalchemy
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([])
window = QMainWindow()
window.resize(1360, 860)
window.show()
application.processEvents()
window.repaint()
os._exit(0)
"""
OUR_WINDOW = """
import os, sys
import cli.main
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication
from gui.app import open_window
application = QApplication([])
window = open_window(sys.argv[1])
while not window.queue.model.rows:
    application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
window.repaint()
os._exit(0)
"""
SEARCHES = ("L", "L-1", "L-10", "L-104", "L-1042", "s", "sa", "sam", "sample", "grace s", "zoe mock", "nobody")


def fill(folder: Path, cases: int) -> None:
    from casework.database import Database
    from engine.pack import Pack
    from workflows.desk import Desk
    from workflows.importing import import_rows

    pack = Pack.open(folder / "pack")
    rows = pack.read_decisions(folder / "pack/decisions.csv")
    many = [replace(rows[number % len(rows)], id=f"L-{1001 + number}") for number in range(cases)]
    began = time.perf_counter()
    with Desk(Database(str(folder / str(cases)))) as desk:
        for _ in import_rows(desk, pack, many):
            pass
    print(f"Imported {cases:,} cases in {time.perf_counter() - began:.1f} s.", file=sys.stderr)


def seconds_to_run(*arguments: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def use_window(workspace: str, pack_folder: Path) -> dict[str, float]:
    """In milliseconds. A stall is the longest time between two turns of the event loop."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtWidgets import QApplication

    from casework.queue import Query, find
    from gui.app import open_window

    application, turns = QApplication([]), [time.perf_counter()]
    window = open_window(workspace)
    clock = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    clock.timeout.connect(lambda: turns.append(time.perf_counter()))
    clock.start()

    def step(act: Callable[[], object]) -> tuple[float, float]:
        turns[:] = [time.perf_counter()]
        act()
        while not window.session.tasks.is_idle:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        window.repaint()
        turns.append(time.perf_counter())
        return 1000 * (turns[-1] - turns[0]), 1000 * max(b - a for a, b in pairwise(turns))

    def import_more(report: Callable[[int, int], None]) -> Any:
        from workflows.importing import import_rows
        from workflows.review import load_pack, open_files, read_rows

        pack = load_pack(open_files(pack_folder))
        rows = read_rows(pack, pack_folder / "decisions.csv")
        return list(
            import_rows(
                window.session.desk, pack, [replace(rows[n % len(rows)], id=f"N{time.time()}-{n}") for n in range(3000)]
            )
        )

    step(lambda: None)
    # The same three cases in both workspaces.
    rows = (row for number in range(1001, 1100) for row in find(window.session.database, Query("open", f"L-{number}")))
    waiting = list(islice((row.id for row in rows if row.state == "to-send" and len(row.id) == 6), 3))
    searches = [step(lambda text=text: window.queue.search.setText(text))[0] for _ in range(5) for text in SEARCHES]
    figures = {"Search, median": statistics.median(searches), "Search, slowest": max(searches)}
    page = window.case_page
    steps: dict[str, Callable[[], object]] = {
        "First case, with its anchor": lambda: page.open_case(waiting[0]),
        "Next case": lambda: page.open_case(waiting[1]),
        "What if, opening": lambda: window.show_tab(1),
        "What if, a keystroke": lambda: page.what_if.editors["income"].setText("9000"),
        "First letter": lambda: window.show_tab(2),
        "Next letter": lambda: page.open_case(waiting[2]),
        "Import of 3,000 rows": lambda: window.session.tasks.job("", import_more),
    }
    for name, act in steps.items():
        figures[name], figures[f"{name}: longest stall"] = step(act)
    window.close()
    return figures


def compare(folder: Path, cases: int) -> None:
    from workflows.demo import portfolios

    if not (folder / "pack").exists():
        portfolios.loans(folder / "pack", datetime.date.today())
    for size in (100, cases):
        if not (folder / str(size)).exists():
            fill(folder, size)
    starts = {"empty": ["-c", EMPTY_WINDOW]} | {
        str(size): ["-c", OUR_WINDOW, str(folder / str(size))] for size in (100, cases)
    }
    rounds = [{name: 1000 * seconds_to_run(*arguments) for name, arguments in starts.items()} for _ in range(9)]
    empty, *opening = (statistics.median(times[name] for times in rounds) for name in starts)
    columns = []
    for size, opens in zip((100, cases), opening, strict=True):
        command = [sys.executable, "-m", "benchmarks.window", "--folder", folder, "--use", str(size)]
        columns.append(
            {"Start to queue": opens} | json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        )
    print(f"An empty window that imports SQLAlchemy starts in {empty:.0f} ms.\n")
    print(f"| Milliseconds | 100 cases | {cases:,} cases |\n|---|--:|--:|")
    for name in columns[0]:
        print(f"| {name} | {columns[0][name]:,.0f} | {columns[1][name]:,.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, help="keep the workspaces there, to use them again")
    parser.add_argument("--use", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with TemporaryDirectory() as scratch:
        os.environ["CONTESTABLE_HOME"] = scratch
        if options.use:
            copy = shutil.copytree(options.folder / options.use, Path(scratch, "workspace"))
            print(json.dumps(use_window(str(copy), options.folder / "pack")))
        else:
            compare(options.folder or Path(scratch), options.cases)
