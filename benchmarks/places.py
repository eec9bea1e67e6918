"""Where the benchmarks keep what they build, and the settings of the processes that they start."""

import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CONTESTABLE_BENCHMARKS") or ROOT / "build" / "benchmarks")
CACHE = BUILD / "cache"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


def data_folder() -> Path:
    if not os.environ.get("CONTESTABLE_DATA"):
        raise SystemExit("Set CONTESTABLE_DATA to the folder of data sets (see examples/README.md).")
    return Path(os.environ["CONTESTABLE_DATA"])


def environment(cache: Path = CACHE) -> dict[str, str]:
    """One thread a process, and none of the user's own cache or workspace."""
    own = {"PYTHONPATH": ROOT, "CONTESTABLE_CACHE": cache, "CONTESTABLE_HOME": BUILD / "home"}
    # Bytecode is kept for all alike, whether or not an installer compiled it.
    own |= {"PYTHONPYCACHEPREFIX": BUILD / "bytecode"}
    inherited = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return inherited | dict.fromkeys(_THREAD_LIMITS, "1") | {name: str(path) for name, path in own.items()}


def kept(folder: Path, recipe: Sequence[str], build: Callable[[Path], None]) -> Path:
    """A folder that is built again only when its recipe changes."""
    receipt, wanted = folder / "receipt.txt", hashlib.sha256(repr(recipe).encode()).hexdigest()
    if not receipt.exists() or receipt.read_text() != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        build(folder)
        receipt.write_text(wanted)
    return folder
