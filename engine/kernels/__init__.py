"""The hot loops, compiled by numba on first use."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from engine.cache import cache_folder, source_digest

F = TypeVar("F", bound=Callable[..., Any])

# numba's cache misses a change to a callee in another file, so any change gets a folder of its own.
numba.config.CACHE_DIR = str(cache_folder() / "kernels" / source_digest(Path(__file__).parent))


def kernel(function: F) -> F:
    """Compile a function. It releases the interpreter lock, which keeps the window responsive."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))


def inlined(function: F) -> F:
    """Compile a function into the kernels that call it. A real call counts references to every array passed."""
    return cast(
        F, numba.njit(forceinline=True, error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True)(function)
    )


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Says once that compiling has begun, and reports each step to the logger "contestable.progress".

    A step's message replaces the one before, and an empty one clears it. They are at the level DEBUG, so that only
    a handler which asks for them gets them. Kernels compile when they are first needed, so there is no total.
    """

    def __init__(self) -> None:
        self._steps = self._depth = 0

    def on_start(self, compilation: Any) -> None:
        if not _is_ours(compilation):
            return
        if not self._steps:
            logging.getLogger("contestable").info("First run only: compiling the engine for this computer…")
        self._steps += 1
        self._depth += 1
        logging.getLogger("contestable.progress").debug("Compiling, step %d", self._steps)

    def on_end(self, compilation: Any) -> None:
        if _is_ours(compilation):
            self._depth -= 1
            if not self._depth:
                logging.getLogger("contestable.progress").debug("")


def _is_ours(compilation: Any) -> bool:
    return str(compilation.data["dispatcher"].py_func.__module__).startswith(__name__)


event.register("numba:compile", _CompilationNotice())
