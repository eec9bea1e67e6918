"""The language in which the window and its messages speak to the handler."""

from contextlib import suppress

from locales.language import SOURCE, Language, UntranslatedError, language

_chosen = [SOURCE]


def choose(code: str) -> None:
    """Use this locale from now on if there is a catalogue for it."""
    with suppress(UntranslatedError):
        language(code, "window")
        _chosen[0] = code


def current() -> Language:
    return language(_chosen[0], "window")


def tr(message: str, /, **values: object) -> str:
    return current().say(message, **values)


def trn(singular: str, plural: str, count: float, /, **values: object) -> str:
    return current().count(singular, plural, count, **values)
