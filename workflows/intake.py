"""Rows on their way into a workspace: a file's preview with its columns matched, and a case that is typed in."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from engine.decisions import BadRow, Decision, decision_headings
from engine.errors import InputError
from engine.files import read_file
from engine.parsing import text_of
from engine.schema import InputSpec, PackSpec
from engine.tables import Cell, LackingColumnsError, Table, open_table
from locales.interface import current, tr
from workflows.corrections import typed_facts, typed_money
from workflows.story import handler_wording

if TYPE_CHECKING:
    from engine.pack import Pack

CHECKED_ROWS, SHOWN_ROWS = 500, 20
NO_COLUMN = "\0"
"""A heading that no file has, for a detail that is to be left out."""


@dataclass(frozen=True)
class Detail:
    """Something that a row can say."""

    name: str
    label: str
    choices: Sequence[tuple[str, str]] = ()
    """Each with its wording. Empty where it is typed."""


def details(pack: "Pack") -> list[Detail]:
    """The usual ones. Those from the date on belong to a term, where the pack has terms."""
    spec, words = pack.spec, handler_wording(pack.spec)
    found = [Detail("id", tr("Reference")), Detail("name", tr("Name")), Detail("address", tr("Address"))]
    if spec.bureau and spec.bureau.uses_score:
        found += [Detail("credit_score", tr("Credit score"))] if "credit_score" not in spec.features else []
        found += [
            Detail("credit_score_date", tr("Date of the credit score")),
            Detail("credit_score_factors", tr("Key factors of the credit score")),
        ]
    found.append(Detail("date", tr("Date")))
    if len(spec.models) > 1:
        versions = [(entry.version, entry.version) for entry in reversed(spec.models)]
        found.append(Detail("model_version", tr("Model version"), versions))
    if spec.kind == "premium":
        found.append(Detail("premium", tr("Premium")))
        found += [Detail(name, words.required(label, name)) for name, label in spec.premium.adjustments.items()]
        found += [Detail("recorded_steps", tr("Steps on record"))] if spec.recorded else []
    else:
        outcomes = [(tr("Not recorded"), ""), (tr("Declined"), "declined"), (tr("Approved"), "approved")]
        found.append(Detail("recorded_outcome", tr("Outcome on record"), outcomes))
        found += [] if spec.recorded else [Detail("recorded_score", tr("Score on record"))]
        found.append(Detail("recorded_reasons", tr("Reasons that a person gave")))
    used = {name for entry in spec.models for name in pack.features_of(entry.version)}
    fields = {
        field.name: field for entry in spec.models for model in pack.models(entry.version) for field in model.fields
    }
    for name in (
        name for name, feature in spec.features.items() if (spec.recorded or name in used) and not feature.derived
    ):
        labels = [*fields[name].categories] if name in fields else []
        choices = [(words.as_recorded(name, label), text_of(label) or "") for label in [None, *labels]]
        found.append(Detail(name, words.feature(name), choices if labels else ()))
    return found


@dataclass(frozen=True)
class Preview:
    details: Sequence[Detail]
    headings: Sequence[str]
    matched: Mapping[str, str]
    """For each detail that has one, its column in the file."""
    count: int
    rows: Sequence[Sequence[str]]
    """The first few as they were understood, with a cell for each detail."""
    problems: Sequence[str]
    can_import: bool


class IncomingFile:
    """A decisions file, read once and then matched to the pack as often as its columns are chosen anew."""

    def __init__(self, pack: "Pack", path: Path) -> None:
        self.pack, self._path = pack, path

    @cached_property
    def _table(self) -> Table:
        spec = self.pack.spec
        return open_table(read_file(self._path), str(self._path), decision_headings(spec).values(), spec.input.encoding)

    def rows(self, columns: Mapping[str, str], settings: InputSpec) -> list[Decision | BadRow]:
        spec = self._spec(columns, settings)
        return self.pack.decisions_in(self._table.matched(decision_headings(spec)), spec)

    def preview(self, columns: Mapping[str, str], settings: InputSpec) -> Preview:
        spec, wanted = self._spec(columns, settings), details(self.pack)
        table = self._table.matched(decision_headings(spec))
        matched = {name: table.header[at] for name, at in table.positions.items()}
        rows: list[Decision | BadRow] = []
        try:
            rows = self.pack.decisions_in(replace(table, rows=table.rows[:CHECKED_ROWS]), spec)
            problems = [row.problem for row in rows if isinstance(row, BadRow)]
        except LackingColumnsError as error:
            labels = {detail.name: detail.label for detail in wanted}
            problems = [tr("Choose a column for: {details}.", details="; ".join(labels[name] for name in error.names))]
        except InputError as error:
            problems = [str(error)]
        good = [row for row in rows if isinstance(row, Decision)]
        shown = [[_as_understood(spec, row, detail.name) for detail in wanted] for row in good[:SHOWN_ROWS]]
        can_import = bool(good or (rows and len(table.rows) > CHECKED_ROWS))
        return Preview(wanted, list(filter(None, table.header)), matched, len(table.rows), shown, problems, can_import)

    def _spec(self, columns: Mapping[str, str], settings: InputSpec) -> PackSpec:
        spec = self.pack.spec
        chosen = spec.input.model_copy(update=settings.model_dump(exclude_none=True))
        return spec.model_copy(update={"columns": spec.columns | dict(columns), "input": chosen})


def _as_understood(spec: PackSpec, row: Decision, name: str) -> str:
    words = handler_wording(spec)
    if name in row.facts:
        return words.as_recorded(name, row.facts[name])
    for term in row.terms[-1:]:
        if (amount := {"premium": term.premium, **term.adjustments}.get(name)) is not None:
            return words.money(amount)
    value = getattr(row.applicants[0], name, None) or getattr(row, name, None)
    if isinstance(value, datetime.date):
        return current().date(value, "medium")
    return "; ".join(value) if isinstance(value, tuple) else text_of(value) or ""


class _TypedTable(Table):
    def locate(self, row: int, name: str | None = None) -> str:
        return self.header[self.positions[name]] if name else self.place


def typed_case(pack: "Pack", terms: Sequence[Mapping[str, str]]) -> Decision:
    """Each term has a text for every detail, and is read as strictly as a file's row. A decision is one term."""
    spec, wanted = pack.spec, details(pack)
    amounts = ["premium", *spec.premium.adjustments] if spec.kind == "premium" else []

    def cells(texts: Mapping[str, str]) -> list[Cell]:
        # Numbers are in the handler's own notation, whatever the pack expects of files.
        numbers = {name: text for name, text in texts.items() if name in ("recorded_score", *amounts) and text.strip()}
        facts = typed_facts(spec, {name: text for name, text in texts.items() if name in spec.features})
        row: dict[str, Cell] = {**texts, **facts, **{name: float(typed_money(text)) for name, text in numbers.items()}}
        return [row[detail.name] for detail in wanted]

    positions = {detail.name: at for at, detail in enumerate(wanted)}
    table = _TypedTable(tr("This case"), [d.label for d in wanted], positions, list(map(cells, terms)), (1, 2), None)
    (row,) = pack.decisions_in(table)
    if isinstance(row, BadRow):
        raise InputError(row.problem)
    return row
