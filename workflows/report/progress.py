"""The stages of making a report, and how far along it is."""

from collections.abc import Callable
from typing import Literal

Stage = Literal["loading", "model", "outcome", "reasons", "groups", "charts", "printing"]
Progress = Callable[[Stage, float], None]
"""Told the stage, and the share of the whole that is done. It may raise, to stop the work."""

_SPANS: dict[Stage, tuple[float, float]] = {
    "loading": (0.0, 0.1),
    "model": (0.1, 0.25),
    "outcome": (0.25, 0.35),
    "reasons": (0.35, 0.55),
    "groups": (0.55, 0.75),
    "charts": (0.75, 0.88),
    "printing": (0.88, 1.0),
}


def begin(progress: Progress, stage: Stage, part: int = 0, parts: int = 1) -> Callable[[float], None]:
    """Announce a stage, or one of its equal parts. Returns what to tell the share of it that is done."""
    start, end = _SPANS[stage]

    def advance(share: float) -> None:
        progress(stage, start + (end - start) * (part + share) / parts)

    advance(0)
    return advance
