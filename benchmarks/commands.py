"""Each command as a whole process, on the standard workload. Cold is with an empty cache, so kernels compile."""

import datetime
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.contenders.job import Job
from benchmarks.peers import PEERS, python_of
from benchmarks.process import CONTESTABLE, run
from benchmarks.report import Report, duration, figure
from benchmarks.workload import built

REPEATS = 7
NUMERICAL = {"numpy", "numba", "scipy", "pandas", "sklearn", "lightgbm", "shap", "pyarrow", "matplotlib"}
PROGRESS = "First run"


def commands(report: Report) -> None:
    pack = built("standard")
    identifier = pd.read_csv(pack / "decisions.csv")["id"][Job(pack).is_declined].iloc[0]
    report.table("Commands", ("Command", "Cold", "Warm", "Peak MB, warm"), _each_command(pack, identifier, report))
    _explain_beside_shap(pack, identifier, report)
    imports = run([sys.executable, "-X", "importtime", "-m", "cli", "--help"]).stderr
    loaded = NUMERICAL & set(re.findall(r"\|\s+(\w+)$", imports, re.MULTILINE))
    report.target("`--help` loads no numerical library", ", ".join(sorted(loaded)) or "none", not loaded)


def _each_command(pack: Path, identifier: int, report: Report) -> Iterator[tuple[str, ...]]:
    shown = repeated = 0
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cold, warm = (_script(pack, identifier, scratch / folder) for folder in ("cold", "warm"))
        for number, title in enumerate(cold):
            first, second = (run([*CONTESTABLE, *script[title]], scratch / str(number)) for script in (cold, warm))
            shown, repeated = shown + (PROGRESS in first.stderr), repeated + (PROGRESS in second.stderr)
            yield title, duration(first.cpu_seconds), duration(second.cpu_seconds), figure(second.megabytes)
    measured = f"shown by {shown} commands when cold, {repeated} when warm"
    report.target("Compilation shows progress, once", measured, shown > 0 == repeated)


def _script(pack: Path, identifier: int, out: Path) -> dict[str, list[object]]:
    """In an order in which each command finds what it needs in the workspace."""
    out.mkdir()
    decisions, workspace = pack / "decisions.csv", ["--workspace", out / "workspace"]
    policy = ["--approve", "below", "--cutoff", Job(pack).cutoff, "--final", "--no-credit-report"]
    opening = ["--received", datetime.date.today(), "--grounds", "The limit is wrong"]
    correction = ["--set", "credit_limit", "250000", "--evidence", "A statement"]
    return {
        "`--help`": ["--help"],
        "`doctor`": ["doctor"],
        "`init`": ["init", pack / "model.txt", pack / "reference.csv", "--out", out / "pack", *policy],
        "`check`": ["check", pack],
        "`explain --id`": ["explain", pack, decisions, "--id", identifier],
        "`letters --id`": ["letters", pack, decisions, "--id", identifier, "--out", out / "letters"],
        "`report`": ["report", pack, "--out", out / "report.pdf"],
        "`import`, 10,000 rows": ["import", pack, decisions, *workspace],
        "`queue`": ["queue", *workspace],
        "`show`": ["show", identifier, *workspace],
        "`issue`": ["issue", identifier, "--out", out / "issued", *workspace],
        "`contest open`": ["contest", "open", identifier, *opening, *workspace],
        "`correct`": ["correct", identifier, *correction, *workspace],
        "`affected`": ["affected", identifier, "--feature", "credit_limit", "--multiply", "1.1", *workspace],
        "`contest close`": ["contest", "close", identifier, "--outcome", "upheld", "--note", "Corrected", *workspace],
        "`case-file`": ["case-file", identifier, "--out", out / "case.zip", *workspace],
        "`register`": ["register", "--out", out / "register.xlsx", *workspace],
        "`verify`": ["verify", *workspace],
        "`backup`": ["backup", "--out", out / "backup", *workspace],
    }


def _explain_beside_shap(pack: Path, identifier: int, report: Report) -> None:
    files = [pack / name for name in ("model.txt", "reference.csv", "decisions.csv")]
    rivals = {
        "`contestable explain --id`": [*CONTESTABLE, "explain", pack, files[2], "--id", identifier],
        f"A script with {PEERS['shap']}": [python_of("shap"), "-m", "benchmarks.plain_shap", *files, identifier],
    }
    # They take turns, so that both meet the same load. The first turn fills the caches.
    _, *turns = ([run(command) for command in rivals.values()] for _ in range(1 + REPEATS))
    rows, times = [], []
    for title, runs in zip(rivals, zip(*turns, strict=True), strict=True):
        times.append(median(each.cpu_seconds for each in runs))
        rows.append((title, duration(times[-1]), figure(max(each.megabytes for each in runs))))
    report.table("One row, as a whole process", ("Program", "Median", "Peak MB"), rows)
    ours, theirs = times
    report.target("`explain --id` is faster than a script with shap", f"{theirs / ours:.2f}×", ours < theirs)
