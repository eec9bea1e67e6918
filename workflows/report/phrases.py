"""The report's names and number formats. It is in English, whatever the language of the letters."""

import math
from collections.abc import Callable
from decimal import Decimal

from engine.results import MINIMUM
from engine.schema import PackSpec, Value
from engine.validation.estimates import Estimate
from engine.validation.glass_box import Stretch
from letters.wording import Wording
from locales.language import SOURCE, language

_POPULATIONS = {
    "just-approved": "the fifth of approved applicants nearest the cut-off",
    "approved": "all approved applicants",
    "all": "all applicants",
}


class Phrases:
    def __init__(self, spec: PackSpec) -> None:
        self._spec = spec
        self._words = Wording(spec, language(SOURCE), lenient=True)
        self.is_price = spec.kind == "premium"
        self.cases = "dearer policies" if self.is_price else "declines"
        self.people = "policies" if self.is_price else "applicants"

    def feature(self, name: str) -> str:
        """A column that is no feature goes by its heading."""
        return (
            self._words.feature(name) if name in self._spec.features else name[:1].upper() + name[1:].replace("_", " ")
        )

    def reason(self, code: str) -> str:
        return "The minimum premium" if code == MINIMUM else self._words.reason(code)

    def value(self, name: str, value: Value) -> str:
        return self._words.as_recorded(name, value)

    def stretch(self, stretch: Stretch) -> str:
        def limit(edge: float | None, inside: str, outside: str) -> list[str]:
            """An edge is the last number of the band below, so a band that starts at 25 has one just under that."""
            if edge is None:
                return []
            short = float(f"{edge:.6g}")
            return [f"{outside if short == math.nextafter(edge, math.inf) else inside} {short:,.10g}"]

        ranges = (
            ", ".join(limit(above, "over", "from") + limit(up_to, "up to", "under")) or "any number"
            for above, up_to in stretch.ranges
        )
        return " or ".join([*ranges, *(self.value(stretch.feature, value) for value in stretch.among)])

    def money(self, amount: float) -> str:
        return self._words.language.money(Decimal(f"{amount:.{0 if amount >= 100 else 2}f}"), self._spec.currency, True)

    def comparison(self, name: str) -> str:
        return f"the policies of version {name}" if self.is_price else _POPULATIONS[name]


def percent(share: float) -> str:
    """Never 0% or 100% unless it is so."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def number(value: float, signed: bool = False) -> str:
    places = 3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0
    return f"{value:{'+' if signed else ''}z,.{places}f}".replace("-", "–")


def exact(value: float) -> str:
    return f"{value:z.6g}".replace("-", "–", value < 0)


def factor(logarithm: float) -> str:
    return f"× {math.exp(min(logarithm, 700)):.6g}"


def ratio(value: float) -> str:
    return f"{value:.2f}"


def p_value(p: float | None) -> str:
    return "–" if p is None else "<\xa00.001" if p < 0.001 else f"{p:.3f}"


def p_equals(p: float | None) -> str:
    return f"p {p_value(p)}".replace(" 0", " = 0").replace(" ", "\xa0")


def interval(estimate: Estimate, style: Callable[[float], str] = percent) -> str:
    return f"{style(estimate.low)} to {style(estimate.high)}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
