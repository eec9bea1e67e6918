"""Data goes to stdout; messages and progress go to stderr."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
PROBLEMS_SHOWN = 20


def _harmless(text: str) -> str:
    """A file's text must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def show(text: str = "") -> None:
    print(_harmless(text))


def say(message: str) -> None:
    print(_harmless(message), file=sys.stderr)


def say_problems(problems: list[str]) -> None:
    for problem in problems[:PROBLEMS_SHOWN]:
        say(problem)
    if len(problems) > PROBLEMS_SHOWN:
        say(f"… and {len(problems) - PROBLEMS_SHOWN:,} more.")


class Messages(logging.Handler):
    """Says what is logged. A step of progress overwrites the one before it, and an empty one clears the line."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.endswith(".progress"):
            print(f"\r{record.getMessage():<60}\r", end="", file=sys.stderr, flush=True)
        else:
            say(self.format(record))


def with_progress(items: Iterable[T], total: int) -> Iterator[T]:
    """One line that updates on a terminal; in a log, a line every ten seconds."""
    live = sys.stderr.isatty()
    began = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - shown > (0.2 if live else 10):
            shown, left = now, round((now - began) * (total - done) / done)
            line = f"{done:,} of {total:,} rows, about {left // 60}:{left % 60:02} left"
            print(f"\r{line:<60}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)
    if live and shown > began:
        print(f"\r{'':<60}\r", end="", file=sys.stderr)
