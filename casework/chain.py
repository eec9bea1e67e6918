"""The digests that tie events together. A payload's is salted, so that it says nothing once the payload is erased."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

START = "0" * 64
CHAINED = ("seq", "at", "actor", "kind", "case_number", "payload_digest")


@dataclass(frozen=True)
class Head:
    """The end of the chain. Kept elsewhere, it shows that nothing before it was rewritten or cut off."""

    seq: int
    digest: str

    def __str__(self) -> str:
        return f"{self.seq}:{self.digest}"


def file_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def payload_digest(salt: str, body: str) -> str:
    return file_digest(f"{salt}{body}".encode())


def event_digest(previous: str, row: Mapping[Any, Any]) -> str:
    return file_digest(json.dumps([previous, *(row[name] for name in CHAINED)], default=repr).encode())
