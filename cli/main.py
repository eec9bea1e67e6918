"""The entry point. It and the parser import nothing heavy, so that `--help` answers at once."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cli.parser import build_parser
from cli.terminal import Messages, say
from engine.errors import ContestableError

DONE, PARTLY_DONE, UNUSABLE, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    if getattr(sys, "frozen", False):
        import multiprocessing

        multiprocessing.freeze_support()
    # Our kernels and LightGBM's scoring use one thread each; idle pools of others would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and tables make many objects that last. Looking through them for cycles, as they are made and once
    # more on the way out, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = build_parser().parse_args(arguments)
    log, handler = logging.getLogger("contestable"), Messages()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.getChild("progress").setLevel(logging.DEBUG if sys.stderr and sys.stderr.isatty() else logging.INFO)
    module, _, function = options.run.rpartition(".")
    try:
        all_done = getattr(import_module(f"cli.{module}"), function)(options)
        print(end="", flush=True)
    except ContestableError as error:
        say(str(error))
        return UNUSABLE
    except KeyboardInterrupt:
        print("\nStopped. What was done so far is kept; run the command again to go on.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PARTLY_DONE
    finally:
        log.removeHandler(handler)
    return PARTLY_DONE if all_done is False else DONE
