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


def known(text: str) -> str:
    """Translated if the catalogue has it, as for the title of a part in a firm's own regime."""
    try:
        return current().template(text)
    except UntranslatedError:
        return text


def trn(singular: str, plural: str, count: float, /, **values: object) -> str:
    return current().count(singular, plural, count, **values)
