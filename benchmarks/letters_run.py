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

PLAIN_LETTERS, SHORT_RUN, LONG_RUN = 60, 1000, 10_000
MOST_GROWTH = 1.2


def letters_run(report: Report) -> None:
    pack = built("standard")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # This also fills the caches.
        _run_of(PLAIN_LETTERS, pack, scratch / "plain", "--also", "html")
        loop = run(
            [python_of("weasyprint"), "-m", "benchmarks.plain_weasyprint", scratch / "plain", ROOT / "letters/fonts"]
        )
        runs = {count: _run_of(count, pack, scratch / str(count)) for count in (SHORT_RUN, LONG_RUN)}
    plain, each = float(loop.stdout), {count: finished.clock_seconds / count for count, finished in runs.items()}
    rows = [
        (f"A loop of {PEERS['weasyprint']}", PLAIN_LETTERS, duration(plain), figure(loop.megabytes)),
        *(("`contestable letters`", f"{n:,}", duration(each[n]), figure(runs[n].megabytes)) for n in runs),
    ]
    report.table("A run of letters", ("Program", "Letters", "A letter", "Peak MB, all processes"), rows)
    lead = plain / each[LONG_RUN]
    report.target("Letters: 2× the plain loop", f"{lead:.2f}×", lead >= 2)
    growths = {"time a letter": each[LONG_RUN] / each[SHORT_RUN]}
    growths["peak memory"] = runs[LONG_RUN].megabytes / runs[SHORT_RUN].megabytes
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
