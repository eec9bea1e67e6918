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
from engine.holds import needs_letter
from engine.pack import Pack
from workflows.corrections import what_if
from workflows.desk import Desk
from workflows.importing import import_rows, store_pack

T = TypeVar("T")
MOST_CASES, TYPED = 1000, 50
HEADER = (
    *("Pack", "First load", "Later loads", "Read a case", "Explain one", "In a batch", "Import a case"),
    *("First what-if", "What-if", "Slowest what-if", "Score curve"),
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
    pack = Pack.open(folder)
    everyone = [row for row in pack.read_decisions(folder / "decisions.csv") if isinstance(row, Decision)]
    reading = _times(pack.read_decisions, [folder / "decisions.csv"])[0] / len(everyone)
    # An approval needs no reasons and no remedy, and would flatter the figures.
    explained = zip(everyone, pack.explain(everyone[: 3 * MOST_CASES]), strict=False)
    rows = [row for row, finding in explained if needs_letter(row, finding)][:MOST_CASES]

    shutil.rmtree(CACHE / "tables")
    yield from _times(lambda row: Pack.open(folder).explain([row]), [rows[0], rows[0]])
    yield reading
    yield median(_times(pack.explain, [[row] for row in rows[:TYPED]]))
    yield _times(pack.explain, [rows])[0] / len(rows)

    with tempfile.TemporaryDirectory() as workspace, Desk(Database(workspace)) as desk:
        store_pack(desk, pack)
        yield _times(lambda batch: list(import_rows(desk, pack, batch)), [rows])[0] / len(rows)
        cases = [desk.case(row.id) for row in rows[:TYPED]]
        features = list(pack.spec.features)
        # Each case takes another's value of one feature, as if it had been typed.
        edits = [(case, features[at % len(features)], rows[-1 - at]) for at, case in enumerate(cases)]
        typing = partial(_typed, desk)
        first, *later = _times(typing, edits)
        yield from (first, median(later), max(later))
    yield median(_times(lambda feature: pack.curve(rows[0].model_version, rows[0].facts, feature), features))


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
