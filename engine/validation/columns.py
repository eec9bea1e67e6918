"""The columns that only a report reads: real outcomes, and the protected groups that a model need not use."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError, suggestion
from engine.feature_columns import feature_headings
from engine.files import Source
from engine.parsing import MISSING_MARKS, CellReader, category_key, parse_number, text_of
from engine.schema import PackSpec
from engine.tables import Cell, Table, read_table

NOT_RECORDED = "(not recorded)"
MAX_UNBANDED = 12
MIN_OUTCOMES = 30


@dataclass(frozen=True)
class Outcome:
    column: str
    values: Floats
    """Amounts, or places in `labels`. NaN where it is not known."""
    labels: tuple[str, ...]
    """The two outcomes, unless they are amounts."""


class Grouping:
    """Names the group of each value of one column. Numbers are put in bands, by default at their quartiles."""

    def __init__(self, column: str, cells: Sequence[Cell], bands: Sequence[float] | None, decimal: str) -> None:
        self.column, self._decimal = column, decimal
        self._spellings: dict[str, str] = {}
        for text in sorted(filter(None, map(_text, set(cells)))):
            self._spellings.setdefault(category_key(text), text)
        numbers = [number for number in map(self._number, cells) if number is not None]
        if bands is None and len(set(numbers)) > MAX_UNBANDED:
            bands = np.quantile(numbers, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()
        self._cuts = sorted(set(bands or ()))
        self.labels = np.array(list(map(self.label, cells)))

    def label(self, cell: Cell) -> str:
        if (text := _text(cell)) is None:
            return NOT_RECORDED
        if not self._cuts or (number := self._number(cell)) is None:
            return self._spellings.get(category_key(text), text)
        band, cuts = bisect_right(self._cuts, number), [f"{cut:.10g}" for cut in self._cuts]
        if band == 0:
            return f"under {cuts[0]}"
        return f"{cuts[-1]} and over" if band == len(cuts) else f"{cuts[band - 1]} to under {cuts[band]}"

    def _number(self, cell: Cell) -> float | None:
        with suppress(ValueError):
            return parse_number(cell, self._decimal, in_percent=True)
        return None


def open_table(spec: PackSpec, source: Source, names: Collection[str]) -> Table:
    """With the pack's features among its columns, so that it finds the same header and rows as the pack does."""
    wanted = feature_headings(spec) | {name: spec.columns.get(name, name) for name in names}
    table = read_table(source.content, source.place, wanted, spec.input.encoding)
    if missing := [name for name in names if name not in table.positions]:
        raise InputError(
            "\n".join(
                f"{source.place}: there is no column “{name}”. Add it, or name another for the report."
                + suggestion(name, table.header)
                for name in missing
            )
        )
    return table


def read_groupings(
    spec: PackSpec, table: Table, names: Sequence[str], bands: Mapping[str, Sequence[float]]
) -> list[Grouping]:
    decimal = spec.input.decimal or ("comma" if table.delimiter == ";" else "point")
    categories: dict[str, Sequence[float]] = {name: () for name, kind in spec.features.items() if kind.is_category}
    return [Grouping(name, table.column(name), {**categories, **bands}.get(name), decimal) for name in names]


def read_outcome(spec: PackSpec, table: Table, name: str) -> Outcome:
    keys = [text and category_key(text) for text in map(_text, table.column(name))]
    kinds = sorted(set(filter(None, keys)))
    if len(kinds) < 2 or sum(map(bool, keys)) < MIN_OUTCOMES:
        raise InputError(
            f"{table.place}, column “{name}”: it takes {MIN_OUTCOMES} known outcomes, not all alike, to judge the "
            "model. Name another column, or none."
        )
    if len(kinds) == 2:
        labels = tuple(str(_text(table.column(name)[keys.index(kind)])) for kind in kinds)
        return Outcome(name, np.array([kinds.index(key) if key else np.nan for key in keys], np.float64), labels)
    reader = CellReader(table, spec.input, [name])
    amounts = reader.read(name, reader.number)
    if reader.problems:
        raise InputError(f"{reader.problems[min(reader.problems)]} An outcome is one of two labels, or an amount.")
    return Outcome(name, np.array(amounts, np.float64), ())


def _text(cell: Cell) -> str | None:
    text = text_of(cell)
    return None if text is None or text.casefold() in MISSING_MARKS else text
