"""Failures that concern one case, and so do not stop a run."""

from engine.errors import ContestableError


class PrinterError(ContestableError):
    """The process that makes PDFs failed twice on one letter, or cannot start."""


class ChangedError(ContestableError):
    """Someone else changed the case after it was read."""
