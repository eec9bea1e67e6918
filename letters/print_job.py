"""What passes between the program and the process that makes PDFs."""

from dataclasses import dataclass

from engine.errors import ContestableError


class UnprintableError(ContestableError):
    """No font has these characters."""


@dataclass(frozen=True)
class PrintJob:
    html: str
    shorter_html: str | None
    """Used instead if `html` leaves the next step off page one."""
    stylesheet: str
    enclosures: tuple[tuple[str, str, bytes], ...]
    """File name, label and content."""
