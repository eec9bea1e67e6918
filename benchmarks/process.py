"""A whole process, timed from outside."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.memory import family_megabytes
from benchmarks.places import CACHE, ROOT, environment

CONTESTABLE = (sys.executable, "-m", "cli")
SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Finished:
    clock_seconds: float
    cpu_seconds: float
    """With that of its workers."""
    megabytes: float
    """With that of its workers, as last seen while it ran."""
    stdout: str
    stderr: str


def run(command: Sequence[object], cache: Path = CACHE) -> Finished:
    """Exit status 1 is accepted: it means that some letter was held."""
    arguments, megabytes = list(map(str, command)), 0.0
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began, cpu_before = time.perf_counter(), _cpu_of_children()
        with subprocess.Popen(arguments, cwd=ROOT, env=environment(cache), stdout=stdout, stderr=stderr) as process:
            while process.returncode is None:
                megabytes = max(megabytes, family_megabytes(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SAMPLE_SECONDS)
        clock, cpu = time.perf_counter() - began, _cpu_of_children() - cpu_before
        stdout.seek(0)
        stderr.seek(0)
        finished = Finished(clock, cpu, megabytes, stdout.read(), stderr.read())
    if process.returncode not in (0, 1) or "Traceback" in finished.stderr:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{finished.stderr}")
    return finished


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
