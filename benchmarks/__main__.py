"""Measure Contestable beside its peers, and print the tables as Markdown. Exits with 1 if a target is missed.

Peers, packs and caches are kept in build/benchmarks, or in the folder that CONTESTABLE_BENCHMARKS names.
"""

import argparse
import os
import platform
import re
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks.places import environment


def main() -> int:
    # The numerical libraries and the kernels' cache read these when they are imported.
    os.environ.update(environment())
    from benchmarks import audit, commands, letters_run, side_by_side, waits
    from benchmarks.report import Report
    from benchmarks.workload import SHAPES

    parts: dict[str, Callable[[Report], None]] = {
        "standard": side_by_side.standard,
        **{shape: partial(side_by_side.other_shape, shape) for shape in SHAPES if shape != "standard"},
        "examples": audit.audit,
        "waits": waits.waits,
        "commands": commands.commands,
    }
    # These are timed by the clock on two cores, so they run only when named.
    letters = {
        "letters": partial(letters_run.letters_run, 10_000),
        "letters-short": partial(letters_run.letters_run, 3000),
    }
    usual = list(parts)
    parts |= letters
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all but the runs of letters)"
    )
    chosen = parser.parse_args().parts or usual
    if unknown := [name for name in chosen if name not in parts]:
        parser.error(f"there is no part “{unknown[0]}”. Choose from {', '.join(parts)}.")

    print(_machine())
    report = Report()
    try:
        for name in chosen:
            parts[name](report)
    finally:
        report.finish()
    return 0 if report.all_met else 1


def _machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "lightgbm", "scikit-learn"))
    return (
        f"{processor[1] if processor else platform.machine()}, cores in use: {len(os.sched_getaffinity(0))}, "
        f"load {os.getloadavg()[0]:.1f} at the start. Python {platform.python_version()}, {libraries}."
    )


if __name__ == "__main__":
    sys.exit(main())
