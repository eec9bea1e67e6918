"""Everything that a letter is written from."""

import datetime
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, get_args

from engine.decisions import Applicant, Decision
from engine.pack_files import PackFiles
from engine.results import Finding
from engine.schema import PackSpec, Value

Kind = Literal[
    "decline",
    "account-change",
    "counteroffer",
    "incomplete",
    "premium",
    "corrected",
    "explanation",
    "acknowledgement",
    "delay",
    "summary-resolution",
    "final-response",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
NOTICES: tuple[Kind, ...] = KINDS[:5]
ABOUT_A_CONTEST: tuple[Kind, ...] = KINDS[7:]
Outcome = Literal["upheld", "partly-upheld", "not-upheld", "withdrawn"]
"""Upheld means that the customer won."""
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
Result = Literal["confirmed", "varied", "overturned"]
"""What became of the decision."""


@dataclass(frozen=True)
class FreeSection:
    """A handler's own words."""

    heading: str
    text: str


@dataclass(frozen=True)
class Correction:
    feature: str
    before: Value
    after: Value


@dataclass(frozen=True)
class Complaint:
    received: datetime.date
    grounds: str
    due: datetime.date
    outcome: Outcome | None = None
    result: Result | None = None
    redress: Decimal | None = None


@dataclass(frozen=True)
class Choices:
    """What a handler or a command can choose about a letter. None leaves it to the row, then the pack."""

    kind: Kind | None = None
    locale: str | None = None
    regime: str | None = None
    large_print: bool = False
    applicant: int = 0
    sections: tuple[FreeSection, ...] = ()
    paragraphs: tuple[str, ...] = ()
    """Saved in the pack, and given here by name like the enclosures."""
    enclosures: tuple[str, ...] = ()
    expected: datetime.date | None = None
    """When a delayed answer will come."""


@dataclass(frozen=True)
class Brief:
    files: PackFiles
    decision: Decision
    finding: Finding | None
    """A decision's has the corrections made; a premium's stays as billed. None if there is no model."""
    date: datetime.date
    choices: Choices = Choices()
    corrections: tuple[Correction, ...] = ()
    repriced: Decimal | None = None
    """What the corrections change a tariff price by."""
    complaint: Complaint | None = None
    replaces: datetime.date | None = None
    own_reasons: tuple[str, ...] = ()
    """A person's reasons, which stand instead of the model's."""

    @property
    def spec(self) -> PackSpec:
        return self.files.spec

    @property
    def applicant(self) -> Applicant:
        return self.decision.applicants[self.choices.applicant]

    @property
    def notice(self) -> Kind:
        """The kind of letter that first tells the customer of this decision."""
        wanted = "premium" if self.spec.kind == "premium" else self.decision.notice or self.spec.letter.notice
        return next(kind for kind in NOTICES if kind == wanted)

    @property
    def kind(self) -> Kind:
        return self.choices.kind or self.notice

    @property
    def locale(self) -> str:
        return self.choices.locale or self.decision.locale or self.spec.locale

    @property
    def regime(self) -> str:
        return (self.choices.regime or self.decision.regime or self.spec.regime).lower()
