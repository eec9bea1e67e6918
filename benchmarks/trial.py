"""One contender doing one kind of work on one workload, in a process of its own."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers import NotInstalledError, python_of
from benchmarks.places import ROOT, environment


@dataclass(frozen=True)
class Trial:
    contender: str
    seconds: tuple[float, ...] = ()
    """The process's CPU time for each case, in their order."""
    answers: tuple[Any, ...] = ()
    set_up: float = 0.0
    megabytes: float = 0.0
    problem: str = ""
    """Why it stopped early, if it did."""


def run_trial(contender: str, work: str, folder: Path, steps: int, seconds: float, patience: float) -> Trial:
    """No step starts after `seconds` of steps. The process is killed after `patience` by the clock."""
    with tempfile.TemporaryDirectory() as scratch:
        out, problem = Path(scratch) / "steps.jsonl", ""
        out.touch()
        try:
            command = [
                python_of(contender),
                "-m",
                "benchmarks.contenders",
                contender,
                work,
                folder,
                steps,
                seconds,
                out,
            ]
            subprocess.run(
                list(map(str, command)), cwd=ROOT, env=environment(), capture_output=True, timeout=patience, check=True
            )
        except NotInstalledError as error:
            problem = f"not installed: {_last_line(str(error))}"
        except subprocess.TimeoutExpired:
            problem = f"stopped after {patience:.0f} s"
        except subprocess.CalledProcessError as error:
            problem = f"failed: {_last_line(error.stderr.decode(errors='replace')) or error.returncode}"
        # After the last line break there is nothing, or a line that the kill cut short.
        lines = list({line["case"]: line for line in map(json.loads, out.read_text().split("\n")[:-1])}.values())
    if not lines:
        return Trial(contender, problem=problem)
    times, answers = (tuple(line[key] for line in lines) for key in ("seconds", "answer"))
    return Trial(contender, times, answers, lines[-1]["set_up"], lines[-1]["megabytes"], problem)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:100]
