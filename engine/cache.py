"""The per-user cache of compiled kernels and of tables built from models. It is safe to delete."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from engine.files import replace_file

Arrays = dict[str, NDArray[Any]]


def cache_folder() -> Path:
    return Path(os.environ.get("CONTESTABLE_CACHE") or platformdirs.user_cache_dir("contestable", False))


def digest(parts: Iterable[bytes | str | NDArray[Any]]) -> str:
    total = hashlib.sha256()
    for part in parts:
        content = part.encode() if isinstance(part, str) else part if isinstance(part, bytes) else part.tobytes()
        total.update(hashlib.sha256(content).digest())
    return total.hexdigest()


@cache
def source_digest(folder: Path) -> str:
    return digest(path.read_bytes() for path in sorted(folder.rglob("*.py")))[:16]


def pack_arrays(arrays: Arrays) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, **arrays)
    return stream.getvalue()


def unpack_arrays(content: bytes) -> Arrays:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


def cached(key: Iterable[bytes | str | NDArray[Any]], build: Callable[[], Arrays]) -> Arrays:
    """The arrays that `build` returns, kept under the hash of `key` and of the engine's own source."""
    path = cache_folder() / "tables" / f"{digest([source_digest(Path(__file__).parent), *key])}.npz"
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile):
        return unpack_arrays(path.read_bytes())
    arrays = build()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, pack_arrays(arrays))
    return arrays
