"""The one reader of CSV, xlsx and Parquet files. It finds columns; `engine.parsing` reads their cells."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import charset_normalizer

from engine.errors import InputError, suggestion
from engine.limits import FILE_MEGABYTES, MEGABYTE, ROWS, check_size

Cell = str | float | int | date | None
Keeper = Callable[[Iterable[Sequence[Cell]]], Sequence[Sequence[Cell]]]
"""Takes the rows as they are read, and holds them."""
HEADER_SEARCH_ROWS = 30
BLOCK = 2000


class _Misquoted(list[Cell]):
    """The cells of a line whose quotation marks make no sense, as far as they can be told apart."""


@dataclass(frozen=True)
class Table:
    place: str
    header: Sequence[str]
    positions: Mapping[str, int]
    """Where each wanted column that was found stands in the header."""
    rows: Sequence[Sequence[Cell]]
    row_numbers: Sequence[int]
    """As a spreadsheet shows them."""
    delimiter: str | None

    def column(self, name: str) -> list[Cell]:
        """A column's cells; all empty if the file lacks it."""
        position = self.positions.get(name)
        if position is None:
            return [None] * len(self.rows)
        return [row[position] if position < len(row) else None for row in self.rows]

    @property
    def spare_headings(self) -> list[str]:
        return [title for at, title in enumerate(self.header) if at not in self.positions.values()]

    def require(self, names: Collection[str]) -> None:
        require_columns(self.place, [name for name in names if name not in self.positions], self.spare_headings)

    def matched(self, wanted: Mapping[str, str]) -> "Table":
        """`wanted` maps our names for columns to the headings to look for."""
        return replace(self, positions=_match_columns(self.header, wanted, self.place))

    def part(self, rows: Sequence[int]) -> "Table":
        return replace(self, rows=[self.rows[at] for at in rows], row_numbers=[self.row_numbers[at] for at in rows])

    def blocks(self) -> Iterator["Table"]:
        """Few enough rows at a time to hold in memory."""
        for first in range(0, len(self.rows), BLOCK):
            rows = slice(first, first + BLOCK)
            yield replace(self, rows=self.rows[rows], row_numbers=self.row_numbers[rows])

    def locate(self, row: int, name: str | None = None) -> str:
        column = f", column “{self.header[self.positions[name]]}”" if name else ""
        return f"{self.place}, row {self.row_numbers[row]}{column}"

    def misshapen_rows(self) -> Iterator[tuple[int, str]]:
        """Rows of a text file whose cells cannot be trusted to stand under their headings."""
        if self.delimiter is None:
            return
        width, needed = len(self.header), max(self.positions.values(), default=0) + 1
        for at, row in enumerate(self.rows):
            if isinstance(row, _Misquoted):
                yield at, f"{self.locate(at)}: a quotation mark is out of place. Correct it."
            elif len(row) < needed or any(row[width:]):
                yield (
                    at,
                    (
                        f"{self.locate(at)}: it has {len(row)} cells but the header has "
                        f"{width}. Complete the row, and put quotes round any value that holds “{self.delimiter}”."
                    ),
                )


class LackingColumnsError(InputError):
    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = names


def require_columns(place: str, lacking: Sequence[str], spare: Sequence[str]) -> None:
    problems = [
        f"{place}: there is no column “{name}”. Add it, or give your own name for it under "
        f"[columns] in pack.toml.{suggestion(name, spare)}"
        for name in lacking
    ]
    if problems:
        raise LackingColumnsError("\n".join(problems), lacking)


def read_table(
    content: bytes, place: str, wanted: Mapping[str, str], encoding: str | None = None, keep: Keeper = list
) -> Table:
    """`wanted` maps our names for columns to the headings to look for."""
    table = open_table(content, place, wanted.values(), encoding, keep).matched(wanted)
    if not table.positions:
        expected = ", ".join(islice(wanted.values(), 4))
        raise InputError(f"{place}: no row names the columns. Add a header row with {expected} and so on.")
    return table


def open_table(
    content: bytes, place: str, expected: Collection[str], encoding: str | None = None, keep: Keeper = list
) -> Table:
    """A table with no columns matched yet. The `expected` headings, if there are any, help to find its header."""
    keys, delimiter = set(map(heading_key, expected)), None
    content = _unzipped(content, place) if content.startswith(b"\x1f\x8b") else content
    if content.startswith(b"PAR1"):
        rows = _parquet_rows(content, place)
    elif content.startswith(b"PK\x03\x04"):
        rows = iter(max(_workbook_sheets(content, place), key=lambda sheet: _find_header(sheet, keys)[0], default=[]))
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{place}: is encrypted or an old .xls. Save it as CSV, xlsx or Parquet.")
    else:
        text = _as_text(content, place, encoding)
        opening = text.read(100_000)
        delimiter = max(",;\t|", key=lambda mark: _find_header(_split(io.StringIO(opening, ""), mark), keys)[0])
        text.seek(0)
        rows = _text_rows(text, delimiter, place)
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    header_at = _find_header(top, keys)[1]
    header = [str(cell or "").strip() for cell in top[header_at]] if top else []
    numbers = array("L")

    def filled_rows() -> Iterator[Sequence[Cell]]:
        for number, row in enumerate(chain(top[header_at + 1 :], rows), header_at + 2):
            _check_rows(number, place)
            if any(map(_is_filled, row)):
                numbers.append(number)
                yield row

    return Table(place, header, {}, keep(filled_rows()), numbers, delimiter)


def _check_rows(count: int, place: str) -> None:
    if count > ROWS + HEADER_SEARCH_ROWS:
        raise InputError(f"{place}: has more than {ROWS:,} rows, which is the limit. Split it.")


def _unzipped(content: bytes, place: str) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(FILE_MEGABYTES * MEGABYTE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{place}: is a damaged gzip file ({error}). Export it again.") from error
    check_size(len(content), place)
    return content


def _is_filled(cell: Cell) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def heading_key(heading: Cell) -> str:
    return re.sub(r"[\s_-]+", "", str(heading).casefold())


def _find_header(rows: Iterable[Sequence[Cell]], keys: set[str]) -> tuple[tuple[int, int], int]:
    """The merit and index of the first row with the most expected headings or, failing that, the most words."""
    merits = [
        (
            len(keys.intersection(map(heading_key, row))),
            sum(isinstance(c, str) and any(map(str.isalpha, c)) for c in row),
        )
        for row in islice(rows, HEADER_SEARCH_ROWS)
    ]
    return (max(merits), merits.index(max(merits))) if merits else ((0, 0), 0)


def _match_columns(header: Sequence[str], wanted: Mapping[str, str], place: str) -> dict[str, int]:
    keys = list(map(heading_key, header))
    positions = {}
    for name, heading in wanted.items():
        wanted_key = heading_key(heading)
        found = [at for at, title in enumerate(header) if title == heading] or [
            at for at, key in enumerate(keys) if key == wanted_key and header[at] not in wanted.values()
        ]
        if len(found) > 1:
            raise InputError(f"{place}: {len(found)} columns are headed “{heading}”. Keep one.")
        if found:
            positions[name] = found[0]
    return positions


def _as_text(content: bytes, place: str, encoding: str | None) -> io.TextIOWrapper:
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=candidates, threshold=10).best()
    if match is None:
        raise _unreadable(place)
    return io.TextIOWrapper(io.BytesIO(content), match.encoding.replace("utf_8", "utf_8_sig"), newline="")


def _unreadable(place: str) -> InputError:
    return InputError(f"{place}: is not readable text. Save it as UTF-8, or set [input] encoding in pack.toml.")


def _split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _text_rows(text: Iterable[str], delimiter: str, place: str) -> Iterator[Sequence[Cell]]:
    of_this_row: list[str] = []
    again: deque[str] = deque()

    def lines() -> Iterator[str]:
        for line in chain((again.popleft() for _ in range(len(again))), text):
            of_this_row.append(line)
            yield line

    while True:
        try:
            for row in _split(lines(), delimiter, strict=True):
                of_this_row.clear()
                yield row
            return
        except csv.Error:
            # An unclosed quotation mark swallows the lines after it, so reading goes on from the very next one.
            yield _Misquoted(cell.strip('"') for cell in of_this_row[0].strip().split(delimiter))
            again.extendleft(reversed(of_this_row[1:]))
            of_this_row.clear()
        except UnicodeError as error:
            raise _unreadable(place) from error


def _parquet_rows(content: bytes, place: str) -> Iterator[Sequence[Cell]]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        _check_rows(file.metadata.num_rows, place)
        yield file.schema_arrow.names
        for batch in file.iter_batches(BLOCK):
            yield from zip(*(map(_parquet_cell, column.to_pylist()) for column in batch.columns), strict=True)
    except (OSError, ValueError) as error:
        raise InputError(f"{place}: is not a readable Parquet file ({error}). Export it again.") from error


def _parquet_cell(value: object) -> Cell:
    if value is None or isinstance(value, str | int | date):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if value == value else None
    return str(value)


def _workbook_sheets(content: bytes, place: str) -> list[list[Sequence[Cell]]]:
    import openpyxl

    try:
        check_size(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()), place)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some exporters declare a smaller area than they fill.
        return [[list(map(_workbook_cell, row)) for row in sheet.iter_rows()] for sheet in book.worksheets]
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{place}: is not a readable xlsx workbook. Save it again as xlsx or CSV.") from error


class Percentage(float):
    """A workbook's number that is stored as 0.52 and shown as 52%."""


def _workbook_cell(cell: Any) -> Cell:
    value = cell.value
    if type(value) not in (int, float):
        return value if value is None or isinstance(value, date) else str(value)
    shown_as = re.sub(r'"[^"]*"|\\.', "", cell.number_format)
    if "%" in shown_as:
        return Percentage(value)
    if isinstance(value, int) and re.fullmatch("00+", shown_as):
        return str(value).zfill(len(shown_as))
    return value if isinstance(value, int) else float(value)
