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


def known(text: str) -> str:
    """Translated if the catalogue has it. Unlike a letter, the window is better partly in English than stopped."""
    try:
        return current().template(text)
    except UntranslatedError:
        return text


def tr(message: str, /, **values: object) -> str:
    return known(message).format_map(values)


def trn(singular: str, plural: str, count: float, /, **values: object) -> str:
    try:
        return current().count(singular, plural, count, **values)
    except UntranslatedError:
        return language(SOURCE, "window").count(singular, plural, count, **values)
