"""A case as it stands: what its events add up to."""

import datetime
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

from casework import events as ev
from casework.events import Entry
from engine.decisions import Decision
from engine.results import Finding
from letters.brief import Correction, Kind

E = TypeVar("E", bound=ev.Event)
Status = Literal[
    "received", "acknowledged", "under-review", "waiting", "reopened", "awaiting-approval", "closed", "referred"
]


@dataclass(frozen=True)
class Sent:
    """A letter that went out, from here or some other way."""

    kind: Kind
    date: datetime.date
    applicant: int | None
    """None if it went to everyone."""
    seq: int


@dataclass(frozen=True)
class Contest:
    received: datetime.date
    grounds: str
    particulars: ev.Particulars
    status: Status
    started: datetime.date
    """When its clocks began: on receipt, or on reopening."""
    opened_seq: int
    sent: tuple[Sent, ...] = ()
    """Since it started."""
    acknowledged: datetime.date | None = None
    closing: ev.ContestClosed | None = None
    closed_by: str | None = None
    reopened: datetime.date | None = None
    referral: ev.ContestReferred | None = None
    referral_result: ev.ReferralDecided | None = None

    @property
    def is_open(self) -> bool:
        return self.status not in ("closed", "referred")

    def after(self, entry: Entry) -> "Contest":
        match entry.event:
            case ev.ParticularsChanged(particulars):
                return replace(self, particulars=particulars)
            case ev.ContestProgressed(status, date):
                return replace(self._acknowledged(date) if status == "acknowledged" else self, status=status)
            case ev.ContestClosed() as closing:
                waits = closing.needs_approval
                return replace(
                    self, status="awaiting-approval" if waits else "closed", closing=closing, closed_by=entry.actor
                )
            case ev.OutcomeApproved():
                return replace(self, status="closed")
            case ev.ContestReopened(date):
                reopened = replace(self, status="reopened", closing=None, reopened=date)
                # Until the customer has had an answer, the first clock is still running.
                answers = [sent.date for sent in self.sent if sent.kind in ANSWERS]
                return replace(reopened._acknowledged(min(answers)), started=date, sent=()) if answers else reopened
            case ev.ContestReferred() as referral:
                return replace(
                    self, status="referred" if self.closing else self.status, referral=referral, referral_result=None
                )
            case ev.ReferralDecided() as result:
                return replace(self, status="closed" if self.closing else self.status, referral_result=result)
        if sent := _sent(entry):
            contest = self._acknowledged(sent.date) if sent.kind == "acknowledgement" else self
            return replace(contest, sent=(*self.sent, sent))
        return self

    def _acknowledged(self, date: datetime.date) -> "Contest":
        status = "acknowledged" if self.status == "received" else self.status
        return replace(self, status=status, acknowledged=self.acknowledged or date)


ANSWERS: tuple[Kind, ...] = ("final-response", "summary-resolution")


@dataclass(frozen=True)
class Case:
    number: int
    history: tuple[Entry, ...]

    def plus(self, *entries: Entry) -> "Case":
        return Case(self.number, (*self.history, *entries))

    def all(self, kind: type[E]) -> list[E]:
        return [entry.event for entry in self.history if isinstance(entry.event, kind)]

    @property
    def version(self) -> int:
        """Changes whenever anything happens to the case."""
        return self.history[-1].seq

    @cached_property
    def imported(self) -> ev.CaseImported:
        return self.all(ev.CaseImported)[-1]

    @cached_property
    def _current(self) -> "Case":
        """The history since the last import. An amended case is judged afresh."""
        first = max(at for at, entry in enumerate(self.history) if isinstance(entry.event, ev.CaseImported))
        return Case(self.number, self.history[first:])

    @property
    def id(self) -> str:
        return self.imported.decision.id

    @cached_property
    def decision(self) -> Decision:
        """As imported, with the adjustments that handlers have named."""
        return self.with_named_adjustments(self.imported.decision)

    def with_named_adjustments(self, decision: Decision) -> Decision:
        for named in self.all(ev.AdjustmentNamed):
            decision = decision.with_adjustment(named.term, named.label, named.amount)
        return decision

    @property
    def finding(self) -> Finding | None:
        """Of the decision as it was made."""
        named = self._current.all(ev.AdjustmentNamed)
        return named[-1].finding if named else self.imported.finding

    @property
    def review(self) -> ev.FactsCorrected | None:
        last = self._current.all(ev.FactsCorrected)[-1:]
        return last[0] if last and last[0].corrections else None

    @property
    def corrections(self) -> tuple[Correction, ...]:
        return self.review.corrections if self.review else ()

    @property
    def own_reasons(self) -> tuple[str, ...]:
        return next((event.reasons for event in reversed(self._current.all(ev.ReasonsRecorded))), ())

    @property
    def resolved_holds(self) -> set[str]:
        return {event.cause for event in self._current.all(ev.HoldResolved)}

    @property
    def owner(self) -> str:
        return next((event.owner for event in reversed(self.all(ev.Assigned))), "")

    @property
    def is_on_legal_hold(self) -> bool:
        return next((event.held for event in reversed(self.all(ev.LegalHoldSet))), False)

    @cached_property
    def sent(self) -> list[Sent]:
        return [sent for entry in self.history if (sent := _sent(entry))]

    @property
    def sent_since_import(self) -> list[Sent]:
        return self._current.sent

    @cached_property
    def contests(self) -> list[Contest]:
        contests: list[Contest] = []
        for entry in self.history:
            if isinstance(opened := entry.event, ev.ContestOpened):
                contests.append(
                    Contest(opened.received, opened.grounds, opened.particulars, "received", opened.received, entry.seq)
                )
            elif contests:
                contests[-1] = contests[-1].after(entry)
        return contests

    @property
    def contest(self) -> Contest | None:
        return self.contests[-1] if self.contests else None


def _sent(entry: Entry) -> Sent | None:
    event = entry.event
    if isinstance(event, ev.LetterIssued):
        return Sent(event.kind, event.date, event.applicant, entry.seq)
    if isinstance(event, ev.FileAttached) and event.kind:
        return Sent(event.kind, event.sent or entry.day, None, entry.seq)
    return None
