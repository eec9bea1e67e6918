"""A pack's labels and a customer's values, in one language."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal

from engine.parsing import category_key, text_of
from engine.results import Contrast, Hold
from engine.schema import FeatureSpec, Label, PackSpec, Value
from letters.document import Paragraph, Span
from letters.standard_reasons import STANDARD_REASONS
from locales.language import Language


class Wording:
    """Wording that the pack lacks in this language is given in the pack's own, and noted in `holds`."""

    def __init__(self, spec: PackSpec, language: Language, lenient: bool = False) -> None:
        """`lenient` is for the handler, who would rather read the pack's own language than nothing."""
        self._lenient = lenient
        self.spec = spec
        self.language = language
        self.holds: list[Hold] = []
        self.say, self.count = language.say, language.count
        self._gap = "" if language.locale.language == "zh" else " "

    def paragraph(self, *parts: str | Paragraph | None) -> Paragraph:
        """Sentences run together."""
        spans: list[Span] = []
        for part in filter(None, parts):
            spans += [Span(self._gap)] if spans else []
            spans += part.spans if isinstance(part, Paragraph) else [Span(part)]
        return Paragraph(tuple(spans))

    def stress(self, message: str, /, **values: object) -> Paragraph:
        """A message with **strong** parts."""
        return filled(self.language.template(message), values)

    def optional(self, label: Label | None) -> str | None:
        if isinstance(label, str):
            return label if self._lenient or self.language.reads(self.spec.locale) else None
        fallback = next(iter(label.values()), None) if label and self._lenient else None
        return self.language.pick(label or {}) or fallback

    def required(self, label: Label, key: str) -> str:
        text = self.optional(label)
        if text is None:
            self.holds.append(Hold("missing-wording", (self.language.tag, key)))
            return label if isinstance(label, str) else next(iter(label.values()), key)
        return text

    def setting(self, name: str) -> str | None:
        """Wording under [letter], if the pack has it."""
        label = getattr(self.spec.letter, name)
        return self.required(label, f"letter.{name}") if label else None

    def feature(self, name: str) -> str:
        return self.required(self.spec.features[name].label, f"features.{name}.label")

    def reason(self, code: str) -> str:
        reason = self.spec.reasons.get(code)
        if reason is None:
            return self.feature(code)
        if reason.standard in STANDARD_REASONS:
            return self.language.template(STANDARD_REASONS[reason.standard])
        return self.required(reason.label or {}, f"reasons.{code}.label")

    def printed_reason(self, code: str) -> str:
        broader = self.spec.broader_label(code)
        return self.required(broader, f"reasons.{code}.printed_as") if broader else self.reason(code)

    def is_confidential(self, feature: str) -> bool:
        return self.spec.broader_label(self.spec.reason_of(feature)) is not None

    def money(self, amount: Decimal) -> str:
        return self.language.money(amount, self.spec.currency)

    def value(self, name: str, value: Value, apart_from: Iterable[float | None] = ()) -> str | None:
        """None for a category that has no wording here. A number keeps the digits that set it `apart_from` others."""
        feature = self.spec.features[name]
        if value is None:
            return self.optional(feature.missing) or self.say("not available")
        if label := _named(feature, value):
            return self.optional(label) or (None if feature.is_category else self.say("not available"))
        if feature.is_category or isinstance(value, str):
            text = text_of(value) or ""
            return self.optional(text) if any(map(str.isalpha, text)) else text
        return self.quantity(name, _shortest(value, [other for other in apart_from if other is not None]))

    def as_recorded(self, name: str, value: Value) -> str:
        """For lists of the data that we hold, where a category without wording is quoted."""
        return self.value(name, value) or self.say("“{value}”", value=text_of(value))

    def quantity(self, name: str, number: float | Decimal) -> str:
        unit = self.spec.features[name].unit
        if unit == "money":
            return self.language.money(number, self.spec.currency, short=True)
        if unit == "percent":
            return self.language.percent(number)
        if unit == "months":
            return self.count("{count} month", "{count} months", float(number))
        if unit == "years":
            return self.count("{count} year", "{count} years", float(number))
        return self.language.number(number)


def filled(template: str, values: dict[str, object]) -> Paragraph:
    """The stars are read before the values go in, so that no value is ever taken for markup."""
    pieces = template.split("**")
    return Paragraph(tuple(Span(piece.format_map(values), at % 2 == 1) for at, piece in enumerate(pieces) if piece))


def readable_bound(contrast: Contrast, own: float) -> float:
    """The bound rounded towards the customer's value, so that it stays true of most, but never as far as that value."""
    bound = Decimal(repr(contrast.bound))
    way = ROUND_CEILING if contrast.side == "higher" else ROUND_FLOOR
    for digits in () if contrast.exact else (2, 3, 4):
        short = float(bound.quantize(Decimal(1).scaleb(bound.adjusted() + 1 - digits), way))
        if short < own if contrast.side == "higher" else short > own:
            return short
    return float(bound)


def _named(feature: FeatureSpec, value: float | str) -> Label | None:
    if feature.is_category:
        return next((label for key, label in feature.values.items() if category_key(key) == category_key(value)), None)
    return feature.special.get(value) if isinstance(value, float) else None


def _shortest(number: float, others: list[float]) -> Decimal:
    """Two decimals, or three digits of a small number, or as many more as keep it on its side of each other number."""
    exact = Decimal(repr(number))
    for places in range(max(2, 2 - exact.adjusted()), 12) if abs(number) < 1e15 else ():
        short = exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
        if all((float(short) > other, float(short) < other) == (number > other, number < other) for other in others):
            return short.normalize() + 0
    return exact
