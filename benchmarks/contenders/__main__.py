"""Time one contender on one kind of work. Each step is written at once, so that a kill loses only the last."""

import json
import os
import sys
import threading
import time
from collections import defaultdict
from importlib import import_module
from itertools import chain, cycle
from pathlib import Path
from statistics import median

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
    times: dict[int, list[float]] = defaultdict(list)
    # Case 0 warms up, unless it is long enough to hide that. The cases then go round until the time is spent, so that
    # a moment's load on the machine weighs no more on a quick contender than on a slow one.
    for turn, case in enumerate(chain([0], cycle(range(min(steps, len(job.declines)))))):
        began = time.process_time()
        answer = step(case)
        took = time.process_time() - began
        times[case].append(took)
        line = {"case": case, "seconds": median(times[case]), "answer": answer, "set_up": set_up}
        with out.open("a") as lines:
            lines.write(json.dumps(line | {"megabytes": peak_megabytes()}) + "\n")
        spent += took
        if not turn:
            set_up, spent = set_up + took, 0.0
            times.clear()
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
