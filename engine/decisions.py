"""The decisions file: one row per decision or policy term, as the firm recorded it."""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from engine.addresses import PARTS, joined_address
from engine.errors import InputError, suggestion
from engine.feature_columns import feature_headings, lacking, number_columns, read_features
from engine.files import read_file
from engine.money import rounded
from engine.parsing import CellReader, flag_of, infer_date_order, infer_decimal_mark, text_of
from engine.schema import Notice, PackSpec, PremiumSpec, Value
from engine.tables import Cell, Keeper, Table, read_table, require_columns

RECORDED_OUTCOMES = ("approved", "declined", "withdrawn")


@dataclass(frozen=True)
class Term:
    """A policy's details and billed premium from one date on."""

    date: datetime.date
    model_version: str | None
    facts: dict[str, Value]
    premium: Decimal
    adjustments: dict[str, Decimal] = field(default_factory=dict)
    mid_term: bool = False
    named_adjustments: dict[str, Decimal] = field(default_factory=dict)
    """Those that a handler put on the record, by label. Without a model, the steps from the term before."""


@dataclass(frozen=True)
class Applicant:
    """Someone who gets a notice of their own, with no one else's credit score in it."""

    name: str | None = None
    address: tuple[str, ...] = ()
    credit_score: float | None = None
    credit_score_date: datetime.date | None = None
    credit_score_factors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decision:
    """For a policy, the details are those of its latest term."""

    id: str
    facts: dict[str, Value]
    applicants: tuple[Applicant, ...] = (Applicant(),)
    """The primary one first."""
    date: datetime.date | None = None
    model_version: str | None = None
    locale: str | None = None
    regime: str | None = None
    recorded_score: float | None = None
    recorded_outcome: str | None = None
    recorded_reasons: tuple[str, ...] = ()
    notice: str | None = None
    new_terms: str | None = None
    """What a counteroffer offers, or how an account changes."""
    missing_items: tuple[str, ...] = ()
    reply_by: datetime.date | None = None
    renewals: float | None = None
    notice_sent: datetime.date | None = None
    """When another system sent a notice, giving `notice_reasons`."""
    notice_reasons: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()
    """Oldest first."""
    compared: tuple[int, ...] = ()
    """The places in `terms` of the earlier term, if there is one, and of the term to explain."""

    @property
    def name(self) -> str | None:
        return self.applicants[0].name

    def compared_terms(self) -> tuple[Term, ...]:
        return tuple(self.terms[at] for at in self.compared)

    def with_adjustment(self, date: datetime.date, label: str, amount: Decimal) -> "Decision":
        """The same policy with a handler's adjustment on one term. An amount of zero withdraws it."""

        def adjusted(term: Term) -> Term:
            named = {name: size for name, size in (term.named_adjustments | {label: amount}).items() if size}
            return replace(term, named_adjustments=named) if term.date == date else term

        return replace(self, terms=tuple(map(adjusted, self.terms)))

    def comparing(self, spec: PackSpec, since: datetime.date | None, until: datetime.date | None) -> "Decision":
        """The same policy, explained from and to the terms that start on these dates."""
        dates = [term.date for term in self.terms]
        if not isinstance(spec, PremiumSpec):
            raise InputError("Only a premium pack has terms to compare. Leave the dates out.")
        if unknown := {since, until} - {None, *dates}:
            raise InputError(f"{self.id} has no term from {unknown.pop()}. Choose from {', '.join(map(str, dates))}.")
        later = dates.index(until or dates[-1])
        if since and since >= dates[later]:
            raise InputError(f"{self.id}: {since} is not before {dates[later]}. Give the earlier term first.")
        return replace(self, compared=(dates.index(since), later) if since else _compared(spec, self.terms, later))


@dataclass(frozen=True)
class BadRow:
    id: str
    problem: str


_SHARED = ("id", "credit_score", "renewals")
_DERIVED = ("facts", "applicants", "terms", "compared")
_OWN_COLUMNS = tuple(name for name in Decision.__dataclass_fields__ if name not in _DERIVED)
_APPLICANT_PREFIXES = ("", "joint_", "joint2_", "joint3_")
_APPLICANT_COLUMNS = {
    prefix + name: (prefix, name) for prefix in _APPLICANT_PREFIXES for name in Applicant.__dataclass_fields__
}


def _own_columns(spec: PackSpec) -> list[str]:
    # A model may well take "credit_score"; any other name of ours that a feature has is the feature's alone.
    return [name for name in (*_OWN_COLUMNS, *_APPLICANT_COLUMNS) if name not in spec.features or name in _SHARED]


def _billing_columns(spec: PackSpec) -> list[str]:
    return ["premium", "mid_term", "recorded_steps", *spec.premium.adjustments] if spec.kind == "premium" else []


def decision_headings(spec: PackSpec) -> dict[str, str]:
    """Every column that a decisions file may have, with the heading to look for."""
    names = (*_own_columns(spec), *_billing_columns(spec), *PARTS)
    return {name: spec.columns.get(name, name) for name in names} | feature_headings(spec)


def decisions_table(path: Path, spec: PackSpec, keep: Keeper = list) -> Table:
    return read_table(read_file(path), str(path), decision_headings(spec), spec.input.encoding, keep)


def with_notation(spec: PackSpec, table: Table) -> PackSpec:
    """The pack with the decimal mark and the order of dates that the whole of this file shows."""
    table.require(["id"])
    if not table.rows:
        raise InputError(f"{table.place}: there are no rows under the header. Add one row per decision.")
    numbers = [*number_columns(spec), *_billing_columns(spec), "recorded_score"]
    dates = [name for name in ("date", "reply_by", "notice_sent", "credit_score_date") if name in table.positions]
    notation = {
        "decimal": spec.input.decimal or infer_decimal_mark(table, numbers),
        "dates": spec.input.dates or (infer_date_order(table, dates) if dates else None),
    }
    return spec.model_copy(update={"input": spec.input.model_copy(update=notation)})


def read_decisions(
    table: Table,
    spec: PackSpec,
    fields_of: Callable[[str | None], Collection[str]],
    unscorable: Callable[[Decision], str | None],
) -> list[Decision | BadRow]:
    """One entry per id, in order. `spec` is `with_notation`; `fields_of` names the columns that a version needs."""
    ours, cells = _own_columns(spec), CellReader(table, spec.input)
    parsers = _parsers(spec, cells)
    details = {
        name: cells.read(name, parsers.get(_APPLICANT_COLUMNS.get(name, ("", name))[1], text_of))
        for name in ours
        if name in table.positions
    }
    # A feature called "state" or "postcode" is part of the address only where the file splits addresses anyway.
    if any(name in table.positions and name not in spec.features for name in PARTS):
        parts = {name: cells.read(name, text_of) for name in PARTS if name in table.positions}
        whole: list[Any] = details.get("address", [()] * len(table.rows))
        details["address"] = [
            joined_address(lines, {name: column[row] for name, column in parts.items()}, spec.regime)
            for row, lines in enumerate(whole)
        ]
    facts = read_features(spec, cells)
    bills = _Bills(spec, cells) if spec.kind == "premium" else None

    def decision_in(row: int) -> Decision:
        given: dict[str, Any] = {}
        people: dict[str, dict[str, Any]] = {"": {}}
        for name, column in details.items():
            if name not in _APPLICANT_COLUMNS:
                given[name] = column[row]
            elif column[row] not in (None, ()):
                prefix, detail = _APPLICANT_COLUMNS[name]
                people.setdefault(prefix, {})[detail] = column[row]
        applicants = tuple(Applicant(**person) for person in people.values())
        return Decision(facts={name: column[row] for name, column in facts.items()}, applicants=applicants, **given)

    rows_of: dict[object, list[int]] = defaultdict(list)
    for row, identifier in enumerate(details["id"]):
        rows_of[identifier or row].append(row)
    entries: list[Decision | BadRow] = []
    for rows in rows_of.values():
        identifier = str(details["id"][rows[0]] or "")
        problem = next((cells.problems[row] for row in rows if row in cells.problems), None)
        if problem := problem or _repeat(cells, rows, details["date"] if bills else None):
            entries.append(BadRow(identifier, problem))
        else:
            entries.append(bills.policy(rows, list(map(decision_in, rows))) if bills else decision_in(rows[0]))
    good = [entry for entry in entries if isinstance(entry, Decision)]
    for version in dict.fromkeys(part.model_version for entry in good for part in entry.terms or (entry,)):
        require_columns(table.place, lacking(spec, fields_of(version), facts), table.spare_headings)
    for at, (entry, rows) in enumerate(zip(entries, rows_of.values(), strict=True)):
        if isinstance(entry, Decision) and (problem := unscorable(entry)):
            entries[at] = BadRow(entry.id, f"{table.locate(rows[0])}: {problem}")
    return entries


def _parsers(spec: PackSpec, cells: CellReader) -> dict[str, Callable[[Cell], object]]:
    def date(cell: Cell) -> datetime.date | None:
        if spec.kind == "premium" and not text_of(cell):
            raise ValueError("the date is empty. Give the day on which the term starts.")
        return cells.date(cell)

    versions = [model.version for model in spec.models]
    return {
        "id": _id_of,
        "address": lambda cell: _parts(cell, r"[\r\n]"),
        "date": date,
        "model_version": text_of if spec.recorded else lambda cell: _choice(text_of(cell), versions),
        "recorded_score": cells.number,
        "recorded_outcome": lambda cell: _choice((text_of(cell) or "").casefold(), RECORDED_OUTCOMES),
        "recorded_reasons": _list_of,
        "notice": lambda cell: _choice((text_of(cell) or "").casefold(), get_args(Notice)),
        "missing_items": _list_of,
        "reply_by": cells.date,
        "renewals": cells.number,
        "notice_sent": cells.date,
        "notice_reasons": _list_of,
        "credit_score": cells.number,
        "credit_score_date": cells.date,
        "credit_score_factors": _list_of,
    }


def _repeat(cells: CellReader, rows: Sequence[int], dates: Sequence[object] | None) -> str | None:
    """A problem if two of an id's rows cannot be told apart. A policy has one row per date."""
    first_with: dict[object, int] = {}
    for row in rows:
        first = first_with.setdefault(dates[row] if dates else None, row)
        if first != row:
            what = "id and date" if dates else "id"
            other = cells.table.row_numbers[first]
            return f"{cells.table.locate(row, 'id')}: the same {what} is also in row {other}. Keep one row per {what}."
    return None


class _Bills:
    """The columns that only a premium pack's file has."""

    def __init__(self, spec: PremiumSpec, cells: CellReader) -> None:
        versions = ["model_version"] if len(spec.models) > 1 else []
        cells.table.require(["date", "premium", *versions, *spec.premium.adjustments])
        self._spec = spec

        def premium(cell: Cell) -> Decimal:
            amount = cells.money(cell)
            if amount is None or amount < 0:
                raise ValueError("the premium is empty or below zero. Give the amount that was billed.")
            return amount

        self._premiums = cells.read("premium", premium)

        def steps(cell: Cell) -> dict[str, Decimal]:
            found = {}
            for label, _, number in (step.rpartition(":") for step in _list_of(cell) if spec.recorded):
                if not label or (amount := cells.money(number)) is None:
                    raise ValueError(f"“{cell}” is not a list of steps. Write it like claims: 58.20; tax: 4.15.")
                found[label.strip()] = rounded(amount, spec.currency)
            return found

        self._steps = cells.read("recorded_steps", steps)
        self._mid_term = cells.read("mid_term", flag_of)
        self._adjustments = {name: cells.read(name, cells.money) for name in spec.premium.adjustments}

    def policy(self, rows: Sequence[int], decisions: Sequence[Decision]) -> Decision:
        terms = sorted(map(self._term, rows, decisions), key=lambda term: term.date)
        latest = next(decision for decision in decisions if decision.date == terms[-1].date)
        return replace(latest, terms=tuple(terms), compared=_compared(self._spec, terms, len(terms) - 1))

    def _term(self, row: int, decision: Decision) -> Term:
        assert decision.date is not None
        currency = self._spec.currency
        adjustments = {name: rounded(column[row] or 0, currency) for name, column in self._adjustments.items()}
        premium = rounded(self._premiums[row] or 0, currency)
        mid_term, steps = bool(self._mid_term[row]), self._steps[row] or {}
        return Term(decision.date, decision.model_version, decision.facts, premium, adjustments, mid_term, steps)


def _compared(spec: PremiumSpec, terms: Sequence[Term], later: int) -> tuple[int, ...]:
    """The term before, but for a renewal that is compared with the price first offered for the last term."""
    earlier = later - 1
    if spec.premium.previous == "offered" and not terms[later].mid_term:
        while earlier > 0 and terms[earlier].mid_term:
            earlier -= 1
    return (earlier, later) if later else (later,)


def _id_of(cell: Cell) -> str:
    identifier = text_of(cell)
    if identifier is None:
        raise ValueError("the id is empty. Give each row an id of its own.")
    return identifier


def _list_of(cell: Cell) -> tuple[str, ...]:
    return _parts(cell, r"[\r\n;]")


def _parts(cell: Cell, separator: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in re.split(separator, text_of(cell) or "") if part.strip())


def _choice(text: str | None, choices: Collection[str]) -> str | None:
    if text and text not in choices:
        raise ValueError(f"“{text}” is not one of {', '.join(choices)}. Correct it.{suggestion(text, choices)}")
    return text or None
