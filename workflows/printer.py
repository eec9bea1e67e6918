"""Makes PDFs in spawned processes, so that a crash or a leak in the text libraries cannot reach the program."""

import gc
import logging
import multiprocessing
import os
import queue
import signal
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Self

from engine.errors import ContestableError
from letters.print_job import PrintJob
from workflows.errors import PrinterError

JOBS_PER_PROCESS = 2000
TIMEOUT_SECONDS = 120


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Printer:
    def __init__(self, processes: int = 1) -> None:
        self.processes = processes
        self._threads = ThreadPoolExecutor(processes, "printer")
        self._workers = [_Worker() for _ in range(processes)]
        # The one used last is used first, so that a short run does not start them all.
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def warm_up(self) -> None:
        """Start a process now, so that it loads its libraries while the caller loads a pack."""
        with suppress(queue.Empty):
            worker = self._idle.get_nowait()
            worker.start()
            self._idle.put(worker)

    def submit(self, job: PrintJob) -> Future[bytes]:
        return self._threads.submit(self._print, job)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.stop()

    def _print(self, job: PrintJob) -> bytes:
        worker = self._idle.get()
        try:
            for _ in range(2):
                with suppress(EOFError, OSError):
                    return worker.print(job)
                worker.stop()
            raise PrinterError("The PDF could not be made: its process stopped twice. Try again, and report it.")
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self) -> None:
        self._running: tuple[multiprocessing.process.BaseProcess, Connection] | None = None
        self._jobs = 0

    def start(self) -> Connection:
        if self._running is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), daemon=True, name="contestable-printer")
            process.start()
            theirs.close()
            self._running, self._jobs = (process, ours), 0
        return self._running[1]

    def stop(self) -> None:
        if self._running:
            (process, pipe), self._running = self._running, None
            pipe.close()
            process.join(0.2)
            process.kill()
            process.join()

    def print(self, job: PrintJob) -> bytes:
        if self._jobs >= JOBS_PER_PROCESS:
            self.stop()
        pipe = self.start()
        self._jobs += 1
        pipe.send(job)
        if not pipe.poll(TIMEOUT_SECONDS):
            raise TimeoutError
        reply: bytes | ContestableError = pipe.recv()
        if isinstance(reply, ContestableError):
            raise reply
        return reply


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("fontTools").addHandler(logging.NullHandler())
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # WeasyPrint prints advice there when Pango is missing.
    with suppress(EOFError, OSError):
        with suppress(OSError):
            import letters.pdf  # noqa: F401
        # Layout makes many short-lived objects, and collecting as often as usual takes a tenth of its time.
        gc.freeze()
        gc.set_threshold(100_000)
        while True:
            pipe.send(answer(pipe.recv()))


def answer(job: PrintJob) -> bytes | ContestableError:
    try:
        from letters.pdf import render
    except OSError as error:
        return PrinterError(f"PDFs need the Pango library, which did not load ({error}). Install it: see the README.")
    try:
        return render(job)
    except ContestableError as error:
        return error
    except Exception as error:
        # Only the kind of error is passed on, since its text could quote the letter.
        return PrinterError(f"The PDF could not be made ({type(error).__name__}). Check the pack's templates.")
