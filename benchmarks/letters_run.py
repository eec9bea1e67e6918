"""A run of letters on two cores, beside a plain WeasyPrint loop. Timed by the clock: keep the machine quiet."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.contenders.job import Job
from benchmarks.peers import PEERS, python_of
from benchmarks.places import ROOT
from benchmarks.process import CONTESTABLE, Finished, run
from benchmarks.report import Report, duration, figure
from benchmarks.workload import built

PLAIN_LETTERS = 60
MOST_GROWTH = 1.2


def letters_run(long: int, report: Report) -> None:
    short = long // 10
    pack = built("standard")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # This also fills the caches.
        _run_of(PLAIN_LETTERS, pack, scratch / "plain", "--also", "html")
        loop = run(
            [python_of("weasyprint"), "-m", "benchmarks.plain_weasyprint", scratch / "plain", ROOT / "letters/fonts"]
        )
        runs = {count: _run_of(count, pack, scratch / str(count)) for count in (short, long)}
    plain, plain_cpu = map(float, loop.stdout.split())
    each = {count: finished.clock_seconds / count for count, finished in runs.items()}
    rows = [(f"A loop of {PEERS['weasyprint']}", str(PLAIN_LETTERS), duration(plain), duration(plain_cpu), loop)]
    for count, finished in runs.items():
        times = duration(each[count]), duration(finished.cpu_seconds / count)
        rows.append(("`contestable letters`", f"{count:,}", *times, finished))
    header = ("Program", "Letters", "A letter, by the clock", "Of CPU time", "Peak MB, all processes")
    report.table("A run of letters", header, ((*row[:-1], figure(row[-1].megabytes)) for row in rows))
    lead = plain / each[long]
    report.target("Letters: 2× the plain loop", f"{lead:.2f}×", lead >= 2)
    growths = {"time a letter": each[long] / each[short]}
    growths["peak memory"] = runs[long].megabytes / runs[short].megabytes
    for what, growth in growths.items():
        report.target(f"Letters: {what} grows by 20% at most", f"{growth - 1:+.0%}", growth <= MOST_GROWTH)


def _run_of(count: int, pack: Path, out: Path, *options: str) -> Finished:
    """The whole command, on the workload's declines repeated under new ids until there are enough."""
    declines = pd.read_csv(pack / "decisions.csv")[Job(pack).is_declined]
    decisions = out.with_suffix(".csv")
    declines.iloc[[row % len(declines) for row in range(count)]].assign(id=range(count)).to_csv(decisions, index=False)
    finished = run([*CONTESTABLE, "letters", pack, decisions, "--out", out, "--jobs", 2, *options])
    if (written := len(list(out.glob("*.pdf")))) != count:
        raise RuntimeError(f"Only {written} of {count} letters were written:\n{finished.stderr}")
    return finished
