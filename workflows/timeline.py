"""A case's events and clocks, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from casework import events as ev
from casework.clocks import Deadline
from locales.interface import current, tr, trn
from workflows.holds import CAUSES
from workflows.names import name_of
from workflows.position import Position
from workflows.story import handler_wording


@dataclass(frozen=True)
class Moment:
    entry: ev.Entry
    title: str
    detail: str


def timeline(position: Position) -> Iterator[Moment]:
    for at, entry in enumerate(position.case.history):
        title, *details = _worded(position, entry.event, is_first=at == 0)
        yield Moment(entry, title, "\n".join(filter(None, details)))


def deadline_sentence(deadline: Deadline, position: Position) -> str:
    date, days = current().date, (deadline.due - position.today).days
    if deadline.met:
        state = (
            tr("done on {date}", date=date(deadline.met))
            if deadline.met <= deadline.due
            else tr("done late, on {date}", date=date(deadline.met))
        )
    elif days < 0:
        state = trn("overdue by {count} day", "overdue by {count} days", -days)
    else:
        state = trn("{count} day left", "{count} days left", days)
    source = ", ".join([deadline.cite or tr("our own target"), *([tr("extended")] if deadline.is_extended else [])])
    return tr(
        "{duty} by {date}: {state} ({source})",
        duty=name_of(deadline.duty),
        date=date(deadline.due),
        state=state,
        source=source,
    )


def particulars_lines(about: ev.Particulars) -> list[str]:
    values = {
        tr("Channel"): name_of(about.channel or ""),
        tr("Representative"): about.representative,
        tr("Vulnerability"): ", ".join(map(name_of, about.vulnerability)),
        tr("Adjustments needed"): about.adjustments,
        tr("Also about"): ", ".join(map(name_of, about.topics)),
    }
    missed = [tr("The complaint is that we missed a vulnerability")] if about.vulnerability_missed else []
    return [*(f"{label}: {value}" for label, value in values.items() if value), *missed]


def _worded(position: Position, event: ev.Event, is_first: bool) -> tuple[str, ...]:
    words, date = handler_wording(position.files.spec), current().date
    match event:
        case ev.CaseImported():
            return (tr("Decision imported") if is_first else tr("Case imported again, with changes"),)
        case ev.LetterIssued():
            return tr("Issued: {letter}", letter=name_of(event.kind)), event.title
        case ev.FileAttached(description, files, kind, sent) if kind and sent:
            return tr("Sent elsewhere on {date}: {letter}", date=date(sent), letter=name_of(kind)), *files, description
        case ev.FileAttached(description, files):
            return tr("Evidence attached"), *files, description
        case ev.HoldResolved(cause, note):
            return tr("Hold released: {hold}", hold=tr(CAUSES[cause].title)), note
        case ev.ReasonsRecorded(reasons):
            return tr("Reasons recorded by a person"), *reasons
        case ev.AdjustmentNamed(term, label, amount):
            return tr("Adjustment named for the term from {date}", date=date(term)), f"{label}: {words.money(amount)}"
        case ev.FactsCorrected(corrections, evidence):
            changes = (
                f"{words.feature(c.feature)}: {words.as_recorded(c.feature, c.before)}"
                f" → {words.as_recorded(c.feature, c.after)}"
                for c in corrections
                if c.feature in words.spec.features
            )
            return tr("Facts corrected"), *changes, tr("Evidence: {evidence}", evidence=evidence)
        case ev.NoteAdded(text):
            return tr("Note"), text
        case ev.Assigned(owner):
            return (tr("Assigned to {owner}", owner=owner) if owner else tr("No longer assigned"),)
        case ev.ContestOpened(received, grounds, particulars):
            return tr("Contest received on {date}", date=date(received)), grounds, *particulars_lines(particulars)
        case ev.ParticularsChanged(particulars):
            return tr("Particulars changed"), *particulars_lines(particulars)
        case ev.ContestProgressed(status):
            return (name_of(status),)
        case ev.ContestClosed():
            result = event.result and tr("Decision: {result}", result=name_of(event.result))
            root = tr("Root cause: {cause}", cause=name_of(event.root_cause)) if event.root_cause else ""
            redress = tr("Redress: {amount}", amount=words.money(event.redress)) if event.redress else ""
            return (
                tr("Outcome: {outcome}", outcome=name_of(event.outcome)),
                event.note,
                result or "",
                root,
                redress,
            )
        case ev.OutcomeApproved():
            return (tr("Outcome approved"),)
        case ev.ContestReopened(_, reason):
            return name_of("reopened"), reason
        case ev.ContestReferred(day, reference):
            return tr("Referred to the dispute body on {date}", date=date(day)), reference
        case ev.ReferralDecided(_, outcome, note):
            return tr("The dispute body decided: {outcome}", outcome=name_of(outcome)), note
        case ev.LegalHoldSet(held, reason):
            return tr("Legal hold placed") if held else tr("Legal hold lifted"), reason
    raise AssertionError(type(event).__name__)
