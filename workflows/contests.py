"""The steps of a contest, and the other things that a person can put on a case's record."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from casework import events as ev
from casework.case import Case, Contest
from casework.store import Writer
from engine.errors import InputError
from engine.files import read_file
from engine.money import rounded
from letters.brief import Kind
from locales.interface import tr
from workflows.desk import Desk
from workflows.exports import safe_name
from workflows.holds import CAUSES

MAX_ATTACHMENT_MB = 100


def filled(text: str, problem: str) -> str:
    """Text as it can be stored: a command line can carry bytes that are no characters."""
    if not text.strip():
        raise InputError(problem)
    return text.strip().encode("utf-8", "replace").decode().replace("\0", "")


def open_contest(desk: Desk, identifier: str, opened: ev.ContestOpened) -> Case:
    opened = replace(
        opened, grounds=filled(opened.grounds, tr("The grounds are empty. Say what the customer disputes."))
    )

    def decide(case: Case, writer: Writer) -> list[ev.Event]:
        if case.contest and case.contest.is_open:
            raise InputError(
                tr(
                    "{id} has had an open contest since {date}. Add a note to it, or close it first.",
                    id=case.id,
                    date=case.contest.received,
                )
            )
        return [opened, *([] if case.owner else [ev.Assigned(writer.actor)])]

    return desk.change(identifier, decide)


def _step(desk: Desk, identifier: str, decide: Callable[[Contest, Writer], ev.Event], seen: int | None = None) -> Case:
    def checked(case: Case, writer: Writer) -> list[ev.Event]:
        if case.contest is None:
            raise InputError(tr("{id} has no contest. Open one first.", id=case.id))
        return [decide(case.contest, writer)]

    return desk.change(identifier, checked, seen)


def _require_open(contest: Contest, identifier: str) -> None:
    if contest.closing:
        raise InputError(
            tr("The contest on {id} already has an outcome. To change it, reopen the contest.", id=identifier)
        )


def progress(desk: Desk, identifier: str, status: ev.Progress) -> Case:
    def decide(contest: Contest, writer: Writer) -> ev.Event:
        _require_open(contest, identifier)
        return ev.ContestProgressed(status, datetime.date.today())

    return _step(desk, identifier, decide)


def change_particulars(desk: Desk, identifier: str, particulars: ev.Particulars, seen: int | None = None) -> Case:
    return _step(desk, identifier, lambda contest, writer: ev.ParticularsChanged(particulars), seen)


def close_contest(desk: Desk, identifier: str, closing: ev.ContestClosed, seen: int | None = None) -> Case:
    note = filled(closing.note, tr("The note is empty. Say why you reached this outcome."))
    if closing.redress is not None and closing.redress < 0:
        raise InputError(tr("The redress is below zero. Give the amount that the customer is to be paid."))
    currency = desk.files(desk.case(identifier).imported.pack).spec.currency

    def decide(contest: Contest, writer: Writer) -> ev.Event:
        _require_open(contest, identifier)
        return replace(
            closing,
            note=note,
            result=closing.result or ("confirmed" if closing.outcome == "not-upheld" else None),
            redress=None if closing.redress is None else rounded(closing.redress, currency),
            needs_approval=writer.settings().second_approval and closing.outcome != "withdrawn",
        )

    return _step(desk, identifier, decide, seen)


def approve(desk: Desk, identifier: str, seen: int | None = None) -> Case:
    def decide(contest: Contest, writer: Writer) -> ev.Event:
        if contest.status != "awaiting-approval":
            raise InputError(tr("{id} has no outcome that awaits approval.", id=identifier))
        if contest.closed_by == writer.actor:
            raise InputError(tr("You logged this outcome, so another reviewer has to approve it."))
        return ev.OutcomeApproved(datetime.date.today())

    return _step(desk, identifier, decide, seen)


def reopen(desk: Desk, identifier: str, reason: str, seen: int | None = None) -> Case:
    event = ev.ContestReopened(datetime.date.today(), filled(reason, tr("Say why you are reopening the contest.")))

    def decide(contest: Contest, writer: Writer) -> ev.Event:
        if contest.closing is None:
            raise InputError(tr("The contest on {id} is still open.", id=identifier))
        return event

    return _step(desk, identifier, decide, seen)


def refer(desk: Desk, identifier: str, referral: ev.ContestReferred) -> Case:
    return _step(desk, identifier, lambda contest, writer: referral)


def record_referral_result(desk: Desk, identifier: str, result: ev.ReferralDecided) -> Case:
    def decide(contest: Contest, writer: Writer) -> ev.Event:
        if contest.referral is None:
            raise InputError(tr("The contest on {id} has not been referred. Record that first.", id=identifier))
        return result

    return _step(desk, identifier, decide)


def add_note(desk: Desk, identifier: str, text: str) -> Case:
    return desk.record(identifier, ev.NoteAdded(filled(text, tr("The note is empty."))))


def assign(desk: Desk, identifiers: Iterable[str], owner: str) -> None:
    with desk.store.writing() as writer:
        for case in map(writer.case, dict.fromkeys(identifiers)):
            writer.add(case, *([] if case.owner == owner.strip() else [ev.Assigned(owner.strip())]))


def attach(
    desk: Desk,
    identifier: str,
    path: Path,
    description: str = "",
    kind: Kind | None = None,
    sent: datetime.date | None = None,
) -> Case:
    """With `kind`, the file is a letter that went out some other way, and it stops that letter's clock."""
    if path.is_file() and path.stat().st_size > MAX_ATTACHMENT_MB * 2**20:
        raise InputError(tr("{path}: is over {limit} MB. Split it or compress it.", path=path, limit=MAX_ATTACHMENT_MB))
    contents = {safe_name(path.name): read_file(path)}
    sent = (sent or datetime.date.today()) if kind else None
    return desk.change(
        identifier, lambda case, writer: [ev.FileAttached(description, writer.keep(contents), kind, sent)]
    )


def record_reasons(desk: Desk, identifier: str, reasons: Sequence[str], seen: int | None = None) -> Case:
    """A person's reasons, which the letter then gives instead of the model's."""
    if desk.case(identifier).decision.terms:
        raise InputError(tr("A price has steps, not reasons. Name an adjustment instead."))
    given = filled("\n".join(reasons), tr("Give at least one reason.")).splitlines()
    return desk.record(identifier, ev.ReasonsRecorded(tuple(filter(None, map(str.strip, given)))), seen)


def resolve_holds(desk: Desk, identifiers: Iterable[str], cause: str, note: str) -> int:
    """Release one cause for all of these cases that it holds; return how many that is."""
    if cause not in CAUSES or not CAUSES[cause].resolvable:
        releasable = ", ".join(name for name, entry in CAUSES.items() if entry.resolvable)
        raise InputError(tr("That hold cannot be released, only put right. These can: {causes}.", causes=releasable))
    event = ev.HoldResolved(cause, filled(note, tr("Say why the letters may go out.")))
    released = 0
    with desk.store.writing() as writer:
        for case in map(writer.case, dict.fromkeys(identifiers)):
            holds = (*desk.position(case).holds, *(case.finding.holds if case.finding else ()))
            if cause not in case.resolved_holds and any(hold.cause == cause for hold in holds):
                writer.add(case, event)
                released += 1
    return released


def name_adjustment(desk: Desk, case: Case, term: datetime.date | None, label: str, amount: Decimal) -> Case:
    """Put a name to part of a billed premium. By default it belongs to the latest term."""
    pack, dates = desk.pack(case.imported.pack), [term.date for term in case.decision.terms]
    if not dates or term not in (None, *dates):
        raise InputError(
            tr(
                "{id} has no term from that date. Its terms are: {dates}.",
                id=case.id,
                dates=", ".join(map(str, dates)) or "–",
            )
        )
    label = filled(label, tr("Give the adjustment a name that the customer will understand."))
    amount, term = rounded(amount, pack.spec.currency), term or dates[-1]
    (finding,) = pack.explain([case.decision.with_adjustment(term, label, amount)])
    return desk.record(case.id, ev.AdjustmentNamed(term, label, amount, finding), case.version)
