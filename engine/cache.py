"""The per-user cache of compiled kernels and of tables built from models. It is safe to delete."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import platformdirs
from numpy.typing import NDArray

from engine.files import replace_file

Arrays = dict[str, NDArray[Any]]
MAX_TABLE_BYTES = 4 * 2**30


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
    return _read_arrays(io.BytesIO(content))


def _read_arrays(stream: BinaryIO) -> Arrays:
    with np.load(stream, allow_pickle=False) as archive:
        return dict(archive)


def cached(key: Iterable[bytes | str | NDArray[Any]], build: Callable[[], Arrays]) -> Arrays:
    """The arrays that `build` returns, kept under the hash of `key` and of the engine's own source."""
    path = cache_folder() / "tables" / f"{digest([source_digest(Path(__file__).parent), *key])}.npz"
    with suppress(OSError):
        os.utime(path)
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), path.open("rb") as stream:
        return _read_arrays(stream)
    arrays = build()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, pack_arrays(arrays))
        _drop_least_used(path.parent)
    return arrays


def _drop_least_used(folder: Path) -> None:
    """Each new model, reference or release leaves tables behind that nothing asks for again."""
    total = 0
    for path in sorted(folder.glob("*.npz"), key=lambda path: -path.stat().st_mtime_ns):
        total += path.stat().st_size
        if total > MAX_TABLE_BYTES:
            path.unlink()
