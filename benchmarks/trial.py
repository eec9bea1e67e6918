"""One contender doing one kind of work on one workload, in a process of its own."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.contenders.job import OUT_OF_TIME
from benchmarks.peers import NotInstalledError, python_of
from benchmarks.places import ROOT, environment


@dataclass(frozen=True)
class Trial:
    contender: str
    seconds: tuple[float, ...] = ()
    """The process's CPU time for each case, in their order: the median, if it was done more than once."""
    answers: tuple[Any, ...] = ()
    set_up: float = 0.0
    megabytes: float = 0.0
    problem: str = ""
    """Why it stopped early, if it did."""


def run_trial(contender: str, work: str, folder: Path, steps: int, seconds: float, patience: int) -> Trial:
    """No step starts after `seconds` of steps. The process is killed after `patience` seconds of CPU time in all."""
    with tempfile.TemporaryDirectory() as scratch:
        out, problem = Path(scratch) / "steps.jsonl", ""
        out.touch()
        try:
            arguments = map(str, (contender, work, folder, steps, seconds, patience, out))
            command = [str(python_of(contender)), "-m", "benchmarks.contenders", *arguments]
            subprocess.run(command, cwd=ROOT, env=environment(), capture_output=True, check=True)
        except NotInstalledError as error:
            problem = f"not installed: {_last_line(str(error))}"
        except subprocess.CalledProcessError as error:
            failure = f"failed: {_last_line(error.stderr.decode(errors='replace')) or error.returncode}"
            problem = f"stopped after {patience} s" if error.returncode == OUT_OF_TIME else failure
        # After the last line break there is nothing, or a line that the kill cut short.
        lines = list({line["case"]: line for line in map(json.loads, out.read_text().split("\n")[:-1])}.values())
    if not lines:
        return Trial(contender, problem=problem)
    times, answers = (tuple(line[key] for line in lines) for key in ("seconds", "answer"))
    return Trial(contender, times, answers, lines[-1]["set_up"], lines[-1]["megabytes"], problem)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:100]
