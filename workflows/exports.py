"""Writing files that other programs will open: safe names, and tables whose text stays text."""

import csv
import datetime
import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from engine.errors import InputError
from engine.files import replace_file

Datum = str | int | float | Decimal | datetime.date | None
_SAFE = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w. -]*\w)?", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
MAX_NAME_BYTES = 120


def safe_stem(text: str, distinct: bool = False) -> str:
    """The text itself if any system takes it as a file name; else its harmless part with a mark of the whole."""
    if _SAFE.fullmatch(text) and len(text.encode()) <= MAX_NAME_BYTES and not distinct:
        return text
    harmless = re.sub(r"\W+", "_", text)[:30].strip("_")
    return f"{harmless or 'id'}~{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def safe_name(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f"{safe_stem(stem)}.{suffix}" if dot and re.fullmatch(r"[A-Za-z0-9]{1,8}", suffix) else safe_stem(name)


def as_text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def csv_bytes(rows: Iterable[Sequence[Datum]], encoding: str = "utf-8") -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode(encoding)


def xlsx_bytes(sheets: Mapping[str, Sequence[Sequence[Datum]]]) -> bytes:
    """The first row of each sheet is its header. Dates are written as ISO text."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font

    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, 1):
            for column, datum in enumerate(row, 1):
                is_text = isinstance(datum, str | datetime.date)
                cell = sheet.cell(
                    number, column, ILLEGAL_CHARACTERS_RE.sub("", str(datum)) or None if is_text else datum
                )
                if is_text and cell.value:
                    cell.data_type, cell.quotePrefix = "s", bool(_FORMULA.match(cell.value))
        for cell in sheet[1]:
            cell.font = Font(bold=True)
            sheet.column_dimensions[cell.column_letter].width = max(12, len(str(cell.value)) + 3)
        sheet.freeze_panes = "B2"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Free some space, or name another place."
        ) from error


def save(path: Path, content: bytes) -> None:
    with writing_to(path):
        replace_file(path, content)
