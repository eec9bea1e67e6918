"""Time one contender on one kind of work. Each step is written at once, so that a kill loses only the last."""

import json
import os
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

from benchmarks.contenders.job import OUT_OF_TIME, Job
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


def _stop_after(cpu_seconds: int) -> None:
    """RLIMIT_CPU would do the same, but it makes Linux count the process's time only in whole ticks."""
    while time.process_time() < cpu_seconds:
        time.sleep(1)
    os._exit(OUT_OF_TIME)


if __name__ == "__main__":
    contender, work, folder, steps, seconds, patience, out = sys.argv[1:]
    threading.Thread(target=_stop_after, args=(int(patience),), daemon=True).start()
    main(contender, work, Path(folder), int(steps), float(seconds), Path(out))
