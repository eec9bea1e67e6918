"""One locale's sentences and formats. The source language of every message is US English."""

import copy
import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from gettext import c2py
from pathlib import Path
from typing import Literal

from babel import Locale, UnknownLocaleError, dates, lists, numbers

Domain = Literal["letters", "window"]
FOLDER = Path(__file__).parent
SOURCE = "en_US"


class UntranslatedError(LookupError):
    """A language lacks a message, or there is no such language."""


def marked(message: str) -> str:
    """A message that is looked up later, marked so that it reaches the catalogues."""
    return message


class Language:
    def __init__(self, locale: Locale, domain: Domain) -> None:
        self.locale = locale
        self.tag = str(locale).replace("_", "-")
        self.names = _names(locale)
        """Codes that stand for this locale, the most exact first."""
        self._messages: dict[str, Sequence[str]] = {}
        self._plural_form = c2py("n != 1")
        british = ["en_GB"] if locale.language == "en" and locale.territory not in (None, "US", "CA") else []
        for name in reversed([*self.names, *british]):
            if (FOLDER / name / f"{domain}.po").is_file():
                messages, rule = _read_catalogue(FOLDER / name / f"{domain}.po")
                self._messages |= messages
                self._plural_form = c2py(rule)
        if locale.language != "en" and not self._messages:
            raise UntranslatedError(str(locale))

    def template(self, message: str, plural: str | None = None, count: float = 1) -> str:
        """The message in this language, with its placeholders unfilled."""
        forms = self._messages.get(message)
        if forms is None:
            if self.locale.language != "en":
                raise UntranslatedError(message)
            forms = (message, plural or message)
        if count != int(count):
            # gettext knows only whole numbers, but French has "1,5 an" where English has "1.5 years".
            count = 1 if self.locale.plural_form(Decimal(str(count))) == "one" else 2
        return forms[self._plural_form(int(abs(count))) if plural else 0]

    def say(self, message: str, /, **values: object) -> str:
        return self.template(message).format_map(values)

    def count(self, singular: str, plural: str, count: float, /, **values: object) -> str:
        return self.template(singular, plural, count).format_map({"count": self.number(count), **values})

    def pick(self, wordings: Mapping[str, str]) -> str | None:
        """Of wordings by locale, the best for this one; failing that, one for the same language elsewhere."""
        by_name = {name.replace("-", "_"): text for name, text in wordings.items()}
        return next((by_name[name] for name in (*self.names, *filter(self.reads, by_name)) if name in by_name), None)

    def reads(self, code: str) -> bool:
        """Whether text written for another locale is in this language."""
        other = parse_locale(code)
        return other is not None and _names(other)[-1] == self.names[-1]

    def date(self, day: datetime.date, width: Literal["long", "medium"] = "long") -> str:
        text = dates.format_date(day, width, self.locale)
        return text.replace("1", "1er", 1) if self.locale.language == "fr" and day.day == 1 else text

    def number(self, value: float | Decimal) -> str:
        """With every digit that it has: Babel's own rounding could carry a value across a limit."""
        return numbers.format_decimal(Decimal(str(value)), locale=self.locale, decimal_quantization=False)

    def percent(self, value: float | Decimal) -> str:
        return numbers.format_percent(Decimal(str(value)).scaleb(-2), locale=self.locale, decimal_quantization=False)

    def money(self, amount: float | Decimal, currency: str, short: bool = False) -> str:
        """`short` leaves the cents off a whole amount."""
        exact, pattern = Decimal(str(amount)), self.locale.currency_formats["standard"]
        whole = short and exact == exact.to_integral()
        if whole:
            pattern = copy.copy(pattern)
            pattern.frac_prec = (0, 0)
        text = pattern.apply(exact, self.locale, currency, currency_digits=not whole, decimal_quantization=False)
        # CLDR parts a code such as CHF from the digits, and Babel leaves that rule out.
        return re.sub(r"(?<=[A-Z])(?=\d)", "\xa0", text)

    def signed_money(self, amount: Decimal, currency: str) -> str:
        return ("+" if amount > 0 else "–" if amount else "") + self.money(abs(amount), currency)

    def one_by_one(self, items: Iterable[str]) -> str:
        """For items that have commas or "and" in them."""
        return {"zh": "；", "fr": "\xa0; "}.get(self.locale.language, "; ").join(items)

    def listed(self, items: Sequence[str], style: Literal["standard", "or"] = "standard") -> str:
        return lists.format_list(items, style, self.locale)


@cache
def language(code: str, domain: Domain = "letters", territory: str | None = None) -> Language:
    """A code without a country takes the formats of `territory`, where that language is spoken there."""
    locale = parse_locale(code)
    if locale is None:
        raise UntranslatedError(code)
    if territory and not locale.territory and (local := parse_locale(f"{locale}_{territory}")):
        locale = local if local.territory == territory else locale
    return Language(locale, domain)


def available(domain: Domain) -> list[str]:
    return [SOURCE, *sorted(path.parent.name for path in FOLDER.glob(f"*/{domain}.po"))]


@cache
def parse_locale(code: str) -> Locale | None:
    try:
        return Locale.parse(code.replace("-", "_"))
    except (ValueError, TypeError, UnknownLocaleError):
        return None


def _names(locale: Locale) -> list[str]:
    # Simplified and traditional Chinese are different written languages.
    script = locale.script or ("Hans" if locale.language == "zh" else None)
    general = [locale.language] if script in (None, "Hans", "Latn") else []
    return list(dict.fromkeys([str(locale), *([f"{locale.language}_{script}"] if script else []), *general]))


@cache
def _read_catalogue(path: Path) -> tuple[dict[str, Sequence[str]], str]:
    from babel.messages.pofile import read_po

    with path.open("rb") as stream:
        catalogue = read_po(stream)
    messages: dict[str, Sequence[str]] = {}
    for message in catalogue:
        forms = [message.string] if isinstance(message.string, str) else list(message.string or [""])
        if message.id and all(forms) and not message.fuzzy:
            messages[message.id if isinstance(message.id, str) else message.id[0]] = forms
    return messages, catalogue.plural_expr
