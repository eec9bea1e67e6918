"""Makes PDFs on a Dask cluster. Each letter travels there as HTML and comes back as bytes, so no disk is shared."""

import threading
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

from engine.errors import ContestableError, InputError
from letters.print_job import PrintJob
from workflows.errors import PrinterError
from workflows.printer import answer

CONNECT_SECONDS = 15
# Pango is not safe to share between a worker's threads.
_one_at_a_time = threading.Lock()


def _print(job: PrintJob, release: str) -> bytes | ContestableError:
    if version("contestable") != release:
        return InputError(f"A worker has Contestable {version('contestable')}. Install {release} on every worker.")
    with _one_at_a_time:
        return answer(job)


class ClusterPrinter:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("--scheduler needs Dask. Install Contestable's cluster extra.") from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{address}: no Dask scheduler answers there. Check the address.") from error
        self._release = version("contestable")
        self._waiting: set[Any] = set()  # Dask forgets a task that nothing refers to.
        self.processes = max(1, sum(self._client.nthreads().values()))

    def submit(self, job: PrintJob) -> Future[bytes]:
        """Dask gives a lost worker's letters to another."""
        result: Future[bytes] = Future()
        task = self._client.submit(_print, job, self._release, pure=False)
        self._waiting.add(task)

        def deliver(finished: Any) -> None:
            try:
                reply = finished.result()
            except BaseException as error:
                reply = PrinterError(f"The cluster could not make the PDF ({type(error).__name__}). Run it again.")
            self._waiting.discard(finished)
            result.set_exception(reply) if isinstance(reply, ContestableError) else result.set_result(reply)

        task.add_done_callback(deliver)
        return result

    def close(self) -> None:
        self._client.close()
