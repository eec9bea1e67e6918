"""Everything that can happen in a workspace. An event is stored under its class's name, as JSON."""

import datetime
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from engine.decisions import Decision
from engine.results import Finding
from letters.brief import Correction, Kind, Outcome, Result

Channel = Literal["phone", "letter", "email", "web", "in-person", "other"]
Vulnerability = Literal["health", "life-event", "resilience", "capability"]
Topic = Literal["data", "hardship"]
Progress = Literal["acknowledged", "under-review", "waiting"]
RootCause = Literal[
    "customer-data", "bureau-data", "staff-error", "system-fault", "model-or-policy", "communication", "no-fault"
]


@dataclass(frozen=True)
class Event:
    @property
    def stored_files(self) -> dict[str, str]:
        """The digest of each file that it keeps, by name."""
        return getattr(self, "files", {})

    def to_json(self) -> str:
        return _adapter(type(self).__name__).dump_json(self).decode()


@dataclass(frozen=True)
class PackStored(Event):
    name: str
    files: dict[str, str]


@dataclass(frozen=True)
class SettingsChanged(Event):
    second_approval: bool = False


@dataclass(frozen=True)
class CaseImported(Event):
    """A later one amends the case; the earlier stays on the record."""

    pack: int
    """The number of the event that stored the pack."""
    decision: Decision
    finding: Finding | None


@dataclass(frozen=True)
class LetterIssued(Event):
    kind: Kind
    date: datetime.date
    applicant: int
    locale: str
    regime: str
    title: str
    text: str
    files: dict[str, str]
    """The PDF first, then its enclosures."""
    written_by: str
    """The release, whose wording and regimes made it."""


@dataclass(frozen=True)
class FileAttached(Event):
    """Evidence or, with `kind` and `sent`, a letter that went out some other way."""

    description: str
    files: dict[str, str]
    kind: Kind | None = None
    sent: datetime.date | None = None


@dataclass(frozen=True)
class HoldResolved(Event):
    cause: str
    note: str


@dataclass(frozen=True)
class ReasonsRecorded(Event):
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class AdjustmentNamed(Event):
    term: datetime.date
    label: str
    amount: Decimal
    finding: Finding | None


@dataclass(frozen=True)
class FactsCorrected(Event):
    corrections: tuple[Correction, ...]
    """All that stand, measured from the imported facts."""
    evidence: str
    finding: Finding | None


@dataclass(frozen=True)
class NoteAdded(Event):
    text: str


@dataclass(frozen=True)
class Assigned(Event):
    owner: str


@dataclass(frozen=True)
class Particulars:
    channel: Channel | None = None
    representative: str = ""
    vulnerability: tuple[Vulnerability, ...] = ()
    vulnerability_missed: bool = False
    """The complaint stems from our failing to respond to it."""
    adjustments: str = ""
    topics: tuple[Topic, ...] = ()


@dataclass(frozen=True)
class ContestOpened(Event):
    received: datetime.date
    grounds: str
    particulars: Particulars = field(default_factory=Particulars)


@dataclass(frozen=True)
class ParticularsChanged(Event):
    particulars: Particulars


@dataclass(frozen=True)
class ContestProgressed(Event):
    status: Progress
    date: datetime.date


@dataclass(frozen=True)
class ContestClosed(Event):
    date: datetime.date
    outcome: Outcome
    note: str
    result: Result | None = None
    root_cause: RootCause | None = None
    redress: Decimal | None = None
    needs_approval: bool = False


@dataclass(frozen=True)
class OutcomeApproved(Event):
    date: datetime.date


@dataclass(frozen=True)
class ContestReopened(Event):
    date: datetime.date
    reason: str


@dataclass(frozen=True)
class ContestReferred(Event):
    date: datetime.date
    reference: str


@dataclass(frozen=True)
class ReferralDecided(Event):
    date: datetime.date
    outcome: Outcome
    note: str


@dataclass(frozen=True)
class LegalHoldSet(Event):
    held: bool
    reason: str


@dataclass(frozen=True)
class CaseErased(Event):
    """It has no free text, which could name the person."""

    ground: Literal["request", "retention"]


KINDS = {kind.__name__: kind for kind in Event.__subclasses__()}
FOR_REVIEWERS = (SettingsChanged, HoldResolved, OutcomeApproved, LegalHoldSet, CaseErased)


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(KINDS[kind])


def from_json(kind: str, body: str) -> Event:
    event: Event = _adapter(kind).validate_json(body)
    return event


@dataclass(frozen=True)
class Entry:
    """An event as the chain recorded it."""

    seq: int
    at: datetime.datetime
    actor: str
    event: Event
    digest: str = ""

    @property
    def day(self) -> datetime.date:
        return self.at.astimezone().date()
