"""The decisions file: one row per decision, as the firm recorded it."""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError, suggestion
from engine.files import read_file
from engine.parsing import CellReader, text_of
from engine.schema import PackSpec, Value
from engine.tables import Cell, read_table

RECORDED_OUTCOMES = ("approved", "declined", "withdrawn")


@dataclass(frozen=True)
class Decision:
    id: str
    facts: dict[str, Value]
    name: str | None = None
    address: tuple[str, ...] = ()
    date: datetime.date | None = None
    model_version: str | None = None
    locale: str | None = None
    regime: str | None = None
    recorded_score: float | None = None
    recorded_outcome: str | None = None
    recorded_reasons: tuple[str, ...] = ()
    credit_score: float | None = None
    credit_score_date: datetime.date | None = None
    credit_score_factors: tuple[str, ...] = ()


@dataclass(frozen=True)
class BadRow:
    id: str
    problem: str


COLUMNS = tuple(name for name in Decision.__dataclass_fields__ if name != "facts")


def read_decisions(
    path: Path, spec: PackSpec, fields_of: Callable[[str | None], Collection[str]]
) -> list[Decision | BadRow]:
    """One entry per id, in the file's order. `fields_of` names the columns that a model version needs."""
    wanted = {name: spec.columns.get(name, name) for name in (*COLUMNS, *spec.features)}
    table = read_table(read_file(path), str(path), wanted, spec.input.encoding)
    table.require(["id"])
    numbers = [name for name, feature in spec.features.items() if not feature.is_category]
    cells = CellReader(table, spec.input, [*numbers, "recorded_score"])
    parsers: dict[str, Callable[[Cell], object]] = {
        "id": _id_of,
        "address": lambda cell: _parts(cell, r"[\r\n]"),
        "date": cells.date,
        "model_version": lambda cell: _choice(text_of(cell), [model.version for model in spec.models]),
        "recorded_score": cells.number,
        "recorded_outcome": lambda cell: _choice((text_of(cell) or "").casefold(), RECORDED_OUTCOMES),
        "recorded_reasons": lambda cell: _parts(cell, r"[\r\n;]"),
        "credit_score": cells.number,
        "credit_score_date": cells.date,
        "credit_score_factors": lambda cell: _parts(cell, r"[\r\n;]"),
    }
    details = {name: cells.read(name, parsers.get(name, text_of)) for name in COLUMNS if name in table.positions}
    facts = cells.features(spec.features)

    rows_of: dict[object, list[int]] = defaultdict(list)
    for row, identifier in enumerate(details["id"]):
        rows_of[identifier or row].append(row)
    entries: list[Decision | BadRow] = []
    for row, *repeats in rows_of.values():
        identifier = str(details["id"][row] or "")
        if repeats:
            entries.append(
                BadRow(
                    identifier,
                    f"{table.locate(repeats[0], 'id')}: the id “{identifier}” is also in row "
                    f"{table.row_numbers[row]}. Keep one row per id.",
                )
            )
        elif row in cells.problems:
            entries.append(BadRow(identifier, cells.problems[row]))
        else:
            given = {name: column[row] for name, column in details.items()}
            entries.append(Decision(facts={name: column[row] for name, column in facts.items()}, **given))  # type: ignore[arg-type]
    for version in {entry.model_version for entry in entries if isinstance(entry, Decision)}:
        table.require(fields_of(version))
    if not entries:
        raise InputError(f"{path}: there are no rows under the header. Add one row per decision.")
    return entries


def _id_of(cell: Cell) -> str:
    identifier = text_of(cell)
    if identifier is None:
        raise ValueError("the id is empty. Give each row an id of its own.")
    return identifier


def _parts(cell: Cell, separator: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in re.split(separator, text_of(cell) or "") if part.strip())


def _choice(text: str | None, choices: Collection[str]) -> str | None:
    if text and text not in choices:
        raise ValueError(f"“{text}” is not one of {', '.join(choices)}. Correct it.{suggestion(text, choices)}")
    return text or None
