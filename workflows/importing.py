"""Bringing decisions into a workspace. Doing it twice changes nothing, and a changed row never passes silently."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from casework.case import Case
from casework.chain import file_digest
from casework.events import CaseImported, PackStored
from casework.store import BATCH
from engine.decisions import BadRow, Decision
from locales.interface import tr
from workflows.desk import Desk

if TYPE_CHECKING:
    from engine.pack import Pack

Status = Literal["added", "extended", "amended", "unchanged", "other-pack", "failed"]


@dataclass(frozen=True)
class Imported:
    id: str
    status: Status
    """`extended`: a policy has a new term. `other-pack`: the row is the same, but the pack has changed since."""
    problem: str = ""
    hold: str = ""


def store_pack(desk: Desk, pack: "Pack") -> int:
    snapshot = pack.snapshot()
    stored = PackStored(pack.spec.name, {name: file_digest(content) for name, content in snapshot.items()})
    with desk.store.writing() as writer:
        if known := next((entry.seq for entry in writer.workspace_entries() if entry.event == stored), None):
            return known
        writer.keep(snapshot)
        return writer.append(stored).seq


def import_rows(desk: Desk, pack: "Pack", rows: Sequence[Decision | BadRow], amend: bool = False) -> Iterator[Imported]:
    """Each batch is committed before its results are given, so a stopped import can simply be run again."""
    number = store_pack(desk, pack)
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        good = [row for row in batch if isinstance(row, Decision)]
        results: dict[str, Imported] = {}
        while pending := [row for row in good if row.id not in results]:
            results |= _import_batch(desk, pack, number, pending, amend)
        yield from (
            Imported(row.id, "failed", row.problem) if isinstance(row, BadRow) else results[row.id] for row in batch
        )


def _import_batch(desk: Desk, pack: "Pack", number: int, rows: list[Decision], amend: bool) -> dict[str, Imported]:
    """Explaining happens outside the write lock. A case that someone changed meanwhile is left for another round."""
    ids = [row.id for row in rows]
    with desk.store.reading() as reader:
        before = reader.cases(ids)
    plans = [_plan(desk, pack, number, row, before.get(row.id), amend) for row in rows]
    results = {result.id: result for result, decision in plans if decision is None}
    changes = [(result, decision) for result, decision in plans if decision is not None]
    if not changes:
        return results
    findings = pack.explain([before[d.id].with_named_adjustments(d) if d.id in before else d for _, d in changes])
    with desk.store.writing() as writer:
        now = writer.cases(ids)
        for (result, decision), finding in zip(changes, findings, strict=True):
            case, event = now.get(decision.id), CaseImported(number, decision, finding)
            if case == before.get(decision.id):
                writer.add(case or writer.new_case(), event)
                results[decision.id] = result
    holds = {summary.id: summary.hold for summary in writer.summaries}
    return {identifier: replace(result, hold=holds.get(identifier, "")) for identifier, result in results.items()}


def _plan(
    desk: Desk, pack: "Pack", number: int, row: Decision, case: Case | None, amend: bool
) -> tuple[Imported, Decision | None]:
    if case is None:
        return Imported(row.id, "added"), row
    stored, stored_spec = case.imported.decision, desk.files(case.imported.pack).spec
    if (stored_spec.name, stored_spec.kind) != (pack.spec.name, pack.spec.kind):
        problem = tr("{id}: a case of “{pack}” has this id. Give the row another id.", id=row.id, pack=stored_spec.name)
        return Imported(row.id, "failed", problem), None
    merged, differences = _merged(pack, stored, row), _differences(stored, row)
    if differences and not amend:
        problem = tr(
            "{id}: differs from the case on record in {columns}. Nothing was changed. To record the new row beside "
            "the old one, import with --amend.",
            id=row.id,
            columns=", ".join(differences),
        )
        return Imported(row.id, "failed", problem), None
    if differences:
        return Imported(row.id, "amended"), merged
    if {term.date for term in row.terms} - {term.date for term in stored.terms}:
        return Imported(row.id, "extended"), merged
    if case.imported.pack == number:
        return Imported(row.id, "unchanged"), None
    return (Imported(row.id, "amended"), merged) if amend else (Imported(row.id, "other-pack"), None)


def _differences(stored: Decision, row: Decision) -> list[str]:
    """A policy's file may have fewer or more terms than the record, and a new term may bring a new address."""
    columns: list[str] = []
    known = {term.date: term for term in stored.terms}
    pairs: list[tuple[object, object]] = [(known[term.date], term) for term in row.terms if term.date in known]
    if stored.date == row.date or not row.terms:
        pairs += [(stored, row), *zip(stored.applicants, row.applicants, strict=False)]
        columns += ["joint_name"] if len(stored.applicants) != len(row.applicants) else []
    for old, new in pairs:
        for name, value in vars(new).items():
            was = getattr(old, name)
            if isinstance(value, dict):
                columns += (key for key in value if key in was and value[key] != was[key])
            elif value != was and name not in ("terms", "compared", "applicants"):
                columns.append(name)
    return list(dict.fromkeys(columns))


def _merged(pack: "Pack", stored: Decision, row: Decision) -> Decision:
    if not row.terms:
        return row
    # A term whose version the pack no longer lists stays in the earlier event.
    versions = {None, *(entry.version for entry in pack.spec.models)}
    kept = (term for term in stored.terms if pack.spec.recorded or term.model_version in versions)
    terms = sorted({term.date: term for term in (*kept, *row.terms)}.values(), key=lambda term: term.date)
    latest = row if row.date == terms[-1].date else stored
    return replace(latest, terms=tuple(terms)).comparing(pack.spec, None, None)
