"""A long decisions file, read once onto the disk and then parsed a few ids at a time."""

import io
import pickle
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import TypeVar, overload

from engine.decisions import BadRow, Decision
from engine.errors import InputError
from engine.parsing import text_of
from engine.tables import BLOCK, Cell, Table

T = TypeVar("T")
IN_MEMORY = 8 * 2**20


class _Lazy(Sequence[T]):
    """A sequence that makes its items a stretch at a time."""

    def _stretch(self, first: int, stop: int) -> list[T]:
        raise NotImplementedError

    @overload
    def __getitem__(self, at: int) -> T: ...
    @overload
    def __getitem__(self, at: slice) -> list[T]: ...
    def __getitem__(self, at: int | slice) -> T | list[T]:
        places = range(len(self))[at]
        if isinstance(places, int):
            return self._stretch(places, places + 1)[0]
        return self._stretch(places.start, places.stop)[:: places.step] if places else []

    def __iter__(self) -> Iterator[T]:
        for first in range(0, len(self), BLOCK):
            yield from self[first : first + BLOCK]


class SpilledRows(_Lazy[Sequence[Cell]]):
    """In a temporary file that has no name and that only this process writes, so its pickles are our own."""

    def __init__(self, rows: Iterable[Sequence[Cell]]) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = array("Q", [0])
        try:
            for row in rows:
                self._starts.append(self._starts[-1] + self._file.write(pickle.dumps(row)))
        except OSError as error:
            raise InputError(
                f"The temporary folder cannot hold the rows ({error.strerror}). Free some space."
            ) from error

    def __len__(self) -> int:
        return len(self._starts) - 1

    def _stretch(self, first: int, stop: int) -> list[Sequence[Cell]]:
        self._file.seek(self._starts[first])
        stored = io.BytesIO(self._file.read(self._starts[stop] - self._starts[first]))
        return [pickle.load(stored) for _ in range(first, stop)]  # noqa: S301


class DecisionStream(_Lazy[Decision | BadRow]):
    """One entry per id. A policy's terms may lie anywhere in the file."""

    def __init__(self, table: Table, parse: Callable[[Table], list[Decision | BadRow]]) -> None:
        self.table = table
        self.ids: list[str] = []
        self._parse = parse
        self._first_row = array("L")
        self._more_rows: dict[int, list[int]] = {}
        places: dict[str, int] = {}
        one_of_each_version: dict[Cell, int] = {}
        cells = (
            pair for block in table.blocks() for pair in zip(*map(block.column, ("id", "model_version")), strict=True)
        )
        for row, (cell, version) in enumerate(cells):
            identifier = text_of(cell) or ""
            place = places.setdefault(identifier, len(self.ids)) if identifier else len(self.ids)
            if place < len(self.ids):
                self._more_rows.setdefault(place, []).append(row)
            else:
                self.ids.append(identifier)
                self._first_row.append(row)
            one_of_each_version.setdefault(version, row)
        # A column that only a later version needs is then missed now, and not halfway through a run.
        parse(table.part(list(one_of_each_version.values())[:BLOCK]))

    def __len__(self) -> int:
        return len(self.ids)

    def _stretch(self, first: int, stop: int) -> list[Decision | BadRow]:
        rows = [row for at in range(first, stop) for row in (self._first_row[at], *self._more_rows.get(at, ()))]
        return self._parse(self.table.part(rows))
