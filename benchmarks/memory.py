"""Resident memory, from Linux's /proc. `getrusage` would report the parent's peak where that is higher."""

import re
from contextlib import suppress
from pathlib import Path


def peak_megabytes(process: int | str = "self") -> float:
    """Zero for a process that has ended."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    return 0.0


def family_megabytes(process: int) -> float:
    """The sum of the peaks of a process and its living descendants."""
    children: list[str] = []
    with suppress(OSError):
        for listing in Path(f"/proc/{process}/task").glob("*/children"):
            children += listing.read_text().split()
    return peak_megabytes(process) + sum(family_megabytes(int(child)) for child in children)
