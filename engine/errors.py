"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class ContestableError(Exception):
    """A failure whose message names the place and the remedy."""


class InputError(ContestableError):
    """A pack, file or argument cannot be used as it stands."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known word, or nothing."""
    nearest = get_close_matches(word, list(known), n=1)
    return f" Did you mean “{nearest[0]}”?" if nearest else ""
