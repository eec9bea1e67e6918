"""A composed letter: its words and structure, before any layout."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from engine.results import Hold
from engine.schema import Party


@dataclass(frozen=True)
class Span:
    text: str
    strong: bool = False


@dataclass(frozen=True)
class Paragraph:
    spans: tuple[Span, ...]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Items:
    items: tuple[Paragraph, ...]
    numbered: bool = False


@dataclass(frozen=True)
class Bar:
    """A step of a chart, with its ends as shares of the chart's width."""

    start: float
    end: float


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    strong: bool = False
    bar: Bar | None = None


@dataclass(frozen=True)
class Table:
    head: tuple[str, ...]
    rows: tuple[Row, ...]
    of_amounts: bool = False


Block = Paragraph | Items | Table
Place = Literal["top", "body", "next", "closing", "back"]
"""Where a section stands: after the opening, among the findings, with the next step, or after the signature."""
Origin = Literal["model", "person", "law", "standard"]


@dataclass(frozen=True)
class Section:
    part: str
    """The name by which a regime requires it."""
    heading: str | None
    blocks: tuple[Block, ...]
    place: Place = "body"
    origin: Origin = "standard"
    can_wait: bool = False
    """It may move behind the next step, so that that stays on the first page."""
    prescribed: bool = False

    def texts(self) -> Iterator[str]:
        if self.heading:
            yield self.heading
        for block in self.blocks:
            if isinstance(block, Table):
                yield from filter(None, (*block.head, *(cell for row in block.rows for cell in row.cells)))
            else:
                yield from (item.text for item in (block.items if isinstance(block, Items) else (block,)))


@dataclass(frozen=True)
class Requirement:
    """A line of the regime's checklist."""

    title: str
    cite: str
    met: bool


@dataclass(frozen=True)
class Enclosure:
    name: str
    label: str
    content: bytes


@dataclass(frozen=True)
class Letter:
    kind: str
    language: str
    regime: str
    paper: str
    large_print: bool
    date: datetime.date
    sender: Party
    recipient: tuple[str, ...]
    references: tuple[str, ...]
    title: str
    sections: tuple[Section, ...]
    page_label: str
    """With {page} and {pages} left in."""
    banner: str | None
    enclosures: tuple[Enclosure, ...]
    checklist: tuple[Requirement, ...]
    holds: tuple[Hold, ...]

    def with_next_step_first(self) -> "Letter":
        waiting = [section for section in self.sections if section.can_wait]
        rest = [section for section in self.sections if not section.can_wait]
        after = max((at + 1 for at, section in enumerate(rest) if section.place == "next"), default=len(rest))
        return replace(self, sections=(*rest[:after], *waiting, *rest[after:]))
