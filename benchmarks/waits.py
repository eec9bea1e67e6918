"""What a handler waits for inside a running program, with the kernels compiled."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

from benchmarks.example_packs import built_example, names
from benchmarks.places import CACHE
from benchmarks.report import Report, duration
from benchmarks.workload import built
from casework.case import Case
from casework.database import Database
from engine.decisions import Decision
from engine.pack import Pack
from workflows.corrections import what_if
from workflows.desk import Desk
from workflows.importing import import_rows, store_pack

T = TypeVar("T")
IMPORTED, CASES = 1000, 50
HEADER = (
    *("Pack", "First load", "Later loads", "Read a case", "Explain one", "In a batch", "Import a case"),
    *("What-if", "Slowest what-if", "Score curve"),
)


def waits(report: Report) -> None:
    def rows() -> Iterator[tuple[str, ...]]:
        yield ("standard", *map(duration, _waits(built("standard"))))
        for kind in ("decision", "premium"):
            for name in names(kind):
                yield (f"{name} ({kind})", *map(duration, _waits(built_example(name))))

    report.table("Waits", HEADER, rows())


def _waits(folder: Path) -> Iterator[float]:
    """In the order of the header. For a premium pack, to explain is to walk from one premium to the next."""
    pack = _loaded(folder)
    began = time.process_time()
    rows = [row for row in pack.read_decisions(folder / "decisions.csv") if isinstance(row, Decision)]
    reading = (time.process_time() - began) / len(rows)
    rows = rows[:IMPORTED]
    pack.explain(rows)

    shutil.rmtree(CACHE / "tables")
    yield from _times(_loaded, [folder, folder])
    yield reading
    yield median(_times(pack.explain, [[row] for row in rows[:CASES]]))
    yield _times(pack.explain, [rows])[0] / len(rows)

    with tempfile.TemporaryDirectory() as workspace, Desk(Database(workspace)) as desk:
        store_pack(desk, pack)
        yield _times(lambda batch: list(import_rows(desk, pack, batch)), [rows])[0] / len(rows)
        cases = [desk.case(row.id) for row in rows[:CASES]]
        features = list(pack.spec.features)
        # Each case takes another's value of one feature, as if it had been typed.
        edits = [(case, features[at % len(features)], rows[-1 - at]) for at, case in enumerate(cases)]
        typing = partial(_typed, desk)
        _times(typing, edits)
        typed = _times(typing, edits)
        yield from (median(typed), max(typed))
    yield median(_times(lambda feature: pack.curve(rows[0].model_version, rows[0].facts, feature), features))


def _loaded(folder: Path) -> Pack:
    """With the models of its latest version."""
    pack = Pack.open(folder)
    pack.models(None)
    return pack


def _typed(desk: Desk, edit: tuple[Case, str, Decision]) -> None:
    case, feature, donor = edit
    what_if(desk, case, case.decision.facts | {feature: donor.facts[feature]})


def _times(work: Callable[[T], object], inputs: Sequence[T]) -> list[float]:
    times = []
    for each in inputs:
        began = time.process_time()
        work(each)
        times.append(time.process_time() - began)
    return times
