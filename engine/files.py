"""Reading and replacing whole files."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.limits import check_size


@dataclass(frozen=True)
class Source:
    """A file's content, and its name for messages."""

    content: bytes
    place: str


def read_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the name and path.") from error


def replace_file(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read, leaving either the old content or the new."""
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(content)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
