"""Time one contender on one kind of work. Each step is written at once, so that a kill loses only the last."""

import json
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.contenders.job import Job
from benchmarks.memory import peak_megabytes

LONG_STEP = 15


def main(contender: str, work: str, folder: Path, steps: int, seconds: float, out: Path) -> None:
    job = Job(folder)
    prepare = getattr(import_module(f"benchmarks.contenders.{contender}"), work)
    began = time.process_time()
    step = prepare(job)
    set_up = time.process_time() - began
    spent = 0.0
    # Case 0 is done twice, and the second line replaces the first, unless once is long enough to hide warming up.
    for turn, case in enumerate([0, *range(min(steps, len(job.declines)))]):
        began = time.process_time()
        answer = step(case)
        took = time.process_time() - began
        line = {"case": case, "seconds": took, "answer": answer, "set_up": set_up, "megabytes": peak_megabytes()}
        with out.open("a") as lines:
            lines.write(json.dumps(line) + "\n")
        spent += took
        if not turn:
            set_up, spent = set_up + took, 0.0
        if spent > seconds or took > LONG_STEP:
            break


if __name__ == "__main__":
    contender, work, folder, steps, seconds, patience, out = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (int(patience), int(patience) + 5))
    main(contender, work, Path(folder), int(steps), float(seconds), Path(out))
