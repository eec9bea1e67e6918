"""Runs work away from the window's thread, and brings the results back to it."""

import logging
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import ContestableError
from locales.interface import tr

T = TypeVar("T")
Lane = Literal["queue", "record", "model", "letter", "job"]
"""Each lane does one thing at a time, in order, so a slow model never holds up a search."""


class CancelledError(Exception):
    """The user stopped a job."""


@dataclass(eq=False)
class _Task:
    key: str | None
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None


class Tasks(QObject):
    problem = Signal(str)
    """A failure that its caller does not show itself."""
    progressed = Signal(str, int, int)
    job_ended = Signal()
    _finished = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._lanes: dict[Lane, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
        self._latest: dict[str, _Task] = {}
        self._pending: set[_Task] = set()
        self._cancelled = threading.Event()
        self._is_closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._pending

    def run(
        self,
        lane: Lane,
        work: Callable[[], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        key: str | None = None,
    ) -> None:
        """A later task with the same `key` makes this one stale: it is skipped, or its result is dropped."""
        if self._is_closed:
            return
        task = _Task(key, done, failed)
        self._pending.add(task)
        if key:
            self._latest[key] = task
        self._lanes[lane].submit(self._perform, task, work)

    def job(
        self,
        title: str,
        work: Callable[[Callable[[int, int], None]], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Long work, with a progress bar. It reports (done, total), and is stopped there if the user cancels."""

        def report(count: int, total: int) -> None:
            if self._cancelled.is_set() or self._is_closed:
                raise CancelledError
            self.progressed.emit(title, count, total)

        def watched() -> T:
            self._cancelled.clear()
            try:
                report(0, 0)
                return work(report)
            finally:
                self.job_ended.emit()

        self.run("job", watched, done, failed)

    def cancel_job(self) -> None:
        self._cancelled.set()

    def drop(self, prefix: str) -> None:
        self._latest = {key: task for key, task in self._latest.items() if not key.startswith(prefix)}

    def close(self) -> None:
        """Waits for what changes the record; what only reads is dropped."""
        self._is_closed = True
        self.drop("")
        for lane in self._lanes.values():
            lane.shutdown()

    def _is_wanted(self, task: _Task) -> bool:
        return task.key is None or self._latest.get(task.key) is task

    def _perform(self, task: _Task, work: Callable[[], object]) -> None:
        result, problem = None, None
        try:
            result = work() if self._is_wanted(task) else None
        except CancelledError:
            problem = tr("Stopped. What was done so far is kept.")
        except ContestableError as error:
            problem = str(error)
        except Exception as error:
            # The error's own text could quote a customer's data, so only its kind and place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("contestable").error("%s%s", place, type(error).__name__)
            problem = tr(
                "Something went wrong ({kind}), and that step was not done. Please report it.",
                kind=type(error).__name__,
            )
        self._finished.emit(task, result, problem)

    def _deliver(self, task: _Task, result: object, problem: str | None) -> None:
        try:
            if self._is_closed or not self._is_wanted(task):
                return
            if problem is not None:
                (task.failed or self.problem.emit)(problem)
            elif task.done:
                task.done(result)
        finally:
            self._pending.discard(task)
