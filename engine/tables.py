"""The one reader of CSV, xlsx and Parquet files. It finds columns; `engine.parsing` reads their cells."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

import charset_normalizer

from engine.errors import InputError, suggestion

Cell = str | float | int | date | None
HEADER_SEARCH_ROWS = 30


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

    def require(self, names: Collection[str]) -> None:
        spare = [title for at, title in enumerate(self.header) if at not in self.positions.values()]
        problems = [
            f"{self.place}: there is no column “{name}”. Add it, or give your own name for it under "
            f"[columns] in pack.toml.{suggestion(name, spare)}"
            for name in names
            if name not in self.positions
        ]
        if problems:
            raise InputError("\n".join(problems))

    def without_rows(self) -> "Table":
        return replace(self, rows=(), row_numbers=())

    def locate(self, row: int, name: str) -> str:
        return f"{self.place}, row {self.row_numbers[row]}, column “{self.header[self.positions[name]]}”"

    def misshapen_rows(self) -> Iterator[tuple[int, str]]:
        """Rows of a text file whose cells cannot be trusted to stand under their headings."""
        if self.delimiter is None:
            return
        width, needed = len(self.header), max(self.positions.values()) + 1
        for at, row in enumerate(self.rows):
            if len(row) < needed or any(row[width:]):
                yield (
                    at,
                    (
                        f"{self.place}, row {self.row_numbers[at]}: it has {len(row)} cells but the header has "
                        f"{width}. Complete the row, and put quotes round any value that holds “{self.delimiter}”."
                    ),
                )


def read_table(content: bytes, place: str, wanted: Mapping[str, str], encoding: str | None = None) -> Table:
    """Read a table. `wanted` maps our names for columns to the headings to look for."""
    delimiter = None
    if content.startswith(b"PAR1"):
        rows = _parquet_rows(content, place)
    elif content.startswith(b"PK\x03\x04"):
        sheets = _workbook_sheets(content, place)
        rows = max(sheets, key=lambda sheet: _find_header(sheet, wanted)[0])
    elif content.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{place}: is compressed, encrypted or an old .xls. Save it as CSV, xlsx or Parquet.")
    else:
        text = _decode(content, place, encoding)
        opening = text[:100_000]
        delimiter = max(",;\t|", key=lambda mark: _find_header(_split(opening, mark), wanted)[0])
        rows = _text_rows(text, delimiter, place)

    matches, header_at = _find_header(iter(rows), wanted)
    if not matches:
        expected = ", ".join(islice(wanted.values(), 4))
        raise InputError(f"{place}: no row names the columns. Add a header row with {expected} and so on.")
    header = [str(cell or "").strip() for cell in rows[header_at]]
    numbers = [at + 1 for at in range(header_at + 1, len(rows)) if any(map(_is_filled, rows[at]))]
    positions = _match_columns(header, wanted, place)
    return Table(place, header, positions, [rows[number - 1] for number in numbers], numbers, delimiter)


def _is_filled(cell: Cell) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _heading_key(heading: Cell) -> str:
    return re.sub(r"[\s_-]+", "", str(heading).casefold())


def _find_header(rows: Any, wanted: Mapping[str, str]) -> tuple[int, int]:
    """How many wanted columns the best of the first rows names, and that row's index."""
    keys = set(map(_heading_key, wanted.values()))
    counts = [len(keys.intersection(map(_heading_key, row))) for row in islice(rows, HEADER_SEARCH_ROWS)]
    return (max(counts), counts.index(max(counts))) if counts else (0, 0)


def _match_columns(header: Sequence[str], wanted: Mapping[str, str], place: str) -> dict[str, int]:
    keys = list(map(_heading_key, header))
    positions = {}
    for name, heading in wanted.items():
        wanted_key = _heading_key(heading)
        found = [at for at, title in enumerate(header) if title == heading] or [
            at for at, key in enumerate(keys) if key == wanted_key and header[at] not in wanted.values()
        ]
        if len(found) > 1:
            raise InputError(f"{place}: {len(found)} columns are headed “{heading}”. Keep one.")
        if found:
            positions[name] = found[0]
    return positions


def _decode(content: bytes, place: str, encoding: str | None) -> str:
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=candidates, threshold=10).best()
    if match is None:
        raise InputError(f"{place}: is not readable text. Save it as UTF-8, or set [input] encoding in pack.toml.")
    return str(match)


def _split(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _text_rows(text: str, delimiter: str, place: str) -> list[Sequence[Cell]]:
    rows: list[Sequence[Cell]] = []
    try:
        rows.extend(_split(text, delimiter, strict=True))
    except csv.Error as error:
        raise InputError(f"{place}, row {len(rows) + 1}: {error}. Check the quotation marks there.") from error
    return rows


def _parquet_rows(content: bytes, place: str) -> list[Sequence[Cell]]:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read()
    except (OSError, ValueError) as error:
        raise InputError(f"{place}: is not a readable Parquet file ({error}). Export it again.") from error
    columns = ([_parquet_cell(value) for value in column.to_pylist()] for column in table.columns)
    return [table.column_names, *zip(*columns, strict=True)]


def _parquet_cell(value: object) -> Cell:
    if value is None or isinstance(value, str | int | date):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if value == value else None
    return str(value)


def _workbook_sheets(content: bytes, place: str) -> list[list[Sequence[Cell]]]:
    import openpyxl

    try:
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
