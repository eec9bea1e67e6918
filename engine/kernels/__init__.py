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
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        function = compilation.data["dispatcher"].py_func
        if function.__module__.startswith(__name__) and not function.__name__.startswith("_"):
            logging.getLogger("contestable").info("First run only: compiling %s…", function.__name__)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
