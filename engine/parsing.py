"""Reading numbers, dates and categories from a table's cells, strictly and without guessing."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import TypeVar

from dateutil import parser as dateparser

from engine.errors import InputError
from engine.schema import FeatureSpec, InputSpec, Value
from engine.tables import Cell, Percentage, Table

T = TypeVar("T")

MISSING_MARKS = frozenset({"", "na", "n/a", "nan", "null"})
MAX_MONEY = 1e15
PROBLEMS_SHOWN = 10
SINGLE_PRECISION = 1e-6
COARSEST_ROUNDING = 0.005
YES, NO = frozenset({"yes", "y", "true", "1.0"}), frozenset({"no", "n", "false", "0.0", "none"})
TRUTHS = {"true": 1.0, "false": 0.0}
# Full-width characters and the minus sign. Unicode's own folding would also turn 10² into 102.
_ASCII_FORMS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {ord("−"): ord("-")}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_DECORATION = re.compile(r"^(?:[A-Z]{0,2}[$€£¥])\s*|\s*[$€£¥%]$")
_NOTATIONS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f]\d{{3}})+)(?:[{point}](\d*))?([eE][+-]?\d+)?")
    for mark, point, group in (("point", ".", ","), ("comma", ",", "."))
}


class CellReader:
    """Reads the columns of one table, and keeps the first problem of each row."""

    def __init__(self, table: Table, settings: InputSpec, number_columns: Iterable[str] = ()) -> None:
        self.table = table
        self.problems = dict(table.misshapen_rows())
        self._dates = settings.dates
        self.decimal = settings.decimal or infer_decimal_mark(table, list(number_columns))

    def read(self, name: str, parse: Callable[[Cell], T]) -> list[T | None]:
        """Parse a column. `parse` raises ValueError with what is wrong and what to write instead."""
        values: list[T | None] = []
        known: dict[Cell, T] = {}
        for row, cell in enumerate(self.table.column(name)):
            try:
                if type(cell) is not str or cell not in known:
                    known[cell] = parse(cell)
                values.append(known[cell])
            except ValueError as error:
                self.problems.setdefault(row, f"{self.table.locate(row, name)}: {error}")
                values.append(None)
        return values

    def refuse_problems(self) -> None:
        """For a file that is of use only as a whole."""
        if self.problems:
            raise InputError("\n".join(self.problems[row] for row in sorted(self.problems)[:PROBLEMS_SHOWN]))

    def number(self, cell: Cell) -> float | None:
        return parse_number(cell, self.decimal)

    def money(self, cell: Cell) -> Decimal | None:
        number = self.number(cell)
        if number is not None and abs(number) > MAX_MONEY:
            raise ValueError(f"“{cell}” is too large for an amount of money. Correct it.")
        return None if number is None else Decimal(repr(number))

    def date(self, cell: Cell) -> date | None:
        if isinstance(cell, date):
            return cell.date() if isinstance(cell, datetime) else cell
        text = text_of(cell)
        return parse_date(text, self._dates) if text else None


def parse_value(feature: FeatureSpec, cell: Cell, decimal: str) -> Value:
    return text_of(cell) if feature.is_category else parse_number(cell, decimal, feature.unit == "percent")


def parse_number(cell: Cell, decimal: str, in_percent: bool = False) -> float | None:
    """`decimal` is "point" or "comma". With `in_percent`, 52% is 52; otherwise it is 0.52."""
    if isinstance(cell, Percentage):
        number = float(Decimal(repr(cell)).scaleb(2 * in_percent))
    elif isinstance(cell, float | int) or (decimal == "point" and isinstance(cell, str) and _PLAIN.fullmatch(cell)):
        number = float(cell)
    elif (text := str(cell or "").strip()).casefold() in MISSING_MARKS:
        return None
    elif (written := _decimal_of(text, decimal)) is not None:
        number = float(written.scaleb(-2 * (text.endswith("%") and not in_percent)))
    else:
        number = TRUTHS.get(text.casefold(), math.nan)
    if not math.isfinite(number):
        example = "1234.5" if decimal == "point" else "1234,5"
        raise ValueError(f"“{cell}” is not a number. Write it like {example}, or leave it empty.")
    return number


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return text.casefold() in TRUTHS or any(_decimal_of(text, mark) is not None for mark in _NOTATIONS)


def reproduces(recorded: float, exact: float) -> bool:
    """Whether a number, rounded as the record is, gives the record."""
    scale = max(1.0, abs(exact))
    last_place = 10.0 ** min(0, int(Decimal(repr(recorded)).normalize().as_tuple().exponent))
    return abs(recorded - exact) <= min(last_place / 2, COARSEST_ROUNDING * scale) + SINGLE_PRECISION * scale


def text_of(cell: Cell) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return None if cell is None else str(cell).rstrip("\0").strip() or None


def category_key(label: Value) -> str:
    """What is left of a category once letter case, spacing and a number's spelling are set aside."""
    text = " ".join(str(label).translate(_ASCII_FORMS).split()).casefold()
    return repr(float(text)) if _PLAIN.fullmatch(text) else text


def flag_of(cell: Cell) -> bool:
    """An empty cell means no."""
    key = category_key(text_of(cell))
    if key not in YES | NO:
        raise ValueError(f"“{cell}” is neither yes nor no. Write one of them.")
    return key in YES


def parse_date(text: str, order: str | None = None) -> date:
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        raise ValueError(f"“{text}” is a spreadsheet's count of days. Format the column as dates, and save it again.")
    day_first = (
        [False]
        if re.match(r"\d{4}", text)
        else [True]
        if not order and re.match(r"\d\d?\.\d\d?\.", text)
        else [True, False]
    )
    try:
        # dateutil fills gaps from a default, so two defaults expose a date that is incomplete.
        readings = [
            {dateparser.parse(text, dayfirst=first, default=datetime(n, n, n), ignoretz=True).date() for n in (1, 3)}
            for first in day_first
        ]
    except (ValueError, OverflowError):
        readings = [set()]
    if len(readings[0]) != 1:
        raise ValueError(f"“{text}” is not a date. Write it like 2027-01-31.")
    if readings[0] != readings[-1] and order is None:
        raise ValueError(
            f"“{text}” could have the day or the month first. Write it like 2027-01-31, or set "
            '[input] dates = "day-first" or "month-first" in pack.toml.'
        )
    found: date = readings[0 if order == "day-first" else -1].pop()
    return found


def _decimal_of(text: str, mark: str) -> Decimal | None:
    text = text.translate(_ASCII_FORMS)
    text = "-" + text[:-1] if text.endswith("-") else text
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    negative = text.startswith("-")
    text = _DECORATION.sub("", text[1:] if text.startswith(("-", "+")) else text)
    if text.startswith("-") and not negative:
        negative, text = True, text[1:]
    match = _NOTATIONS[mark].fullmatch(text)
    if not match or not (match[1] or match[2]) or len(match[3] or "") > 5:
        return None
    whole = re.sub(r"\D", "", match[1])
    return Decimal(f"{'-' * negative}0{whole}.{match[2] or ''}{match[3] or ''}")


def infer_date_order(table: Table, names: Collection[str]) -> str | None:
    """The order that dates such as 31/01/2027 prove, unless others prove the opposite."""
    cells = set().union(*(_texts(block, names) for block in table.blocks()))
    starts = [
        (int(match[1]), int(match[2])) for cell in cells if (match := re.match(r"\s*(\d\d?)[/-](\d\d?)[/-]", cell))
    ]
    orders = {"day-first" if a > 12 else "month-first" for a, b in starts if min(a, b) <= 12 < max(a, b)}
    return orders.pop() if len(orders) == 1 else None


def infer_decimal_mark(table: Table, names: Collection[str]) -> str:
    """The mark that most of the file's unambiguous numbers use."""
    if table.delimiter != ";" and not any("," in "".join(_texts(block, names)) for block in table.blocks()):
        return "point"
    votes, doubt = {"point": 0, "comma": 0}, None
    for block in table.blocks():
        ambiguous = set()
        for text in _texts(block, names):
            point, comma = (_decimal_of(text.strip(), mark) for mark in votes)
            if (point is None) != (comma is None):
                votes["comma" if point is None else "point"] += 1
            elif point != comma:
                ambiguous.add(text)
        cells = ((row, name, cell) for name in names for row, cell in enumerate(block.column(name)))
        doubt = doubt or next((f"{block.locate(r, n)}: in “{cell}”" for r, n, cell in cells if cell in ambiguous), None)
    if doubt and votes["point"] == votes["comma"]:
        raise InputError(
            f'{doubt} the mark could part thousands or decimals. Set [input] decimal = "point" or "comma" in pack.toml.'
        )
    return max(votes, key=votes.__getitem__)


def _texts(table: Table, names: Iterable[str]) -> set[str]:
    return {cell for name in names if name in table.positions for cell in table.column(name) if isinstance(cell, str)}
