"""A scorecard or rating table: a row for each bin, with `points` that add or a `factor` that multiplies."""

import math
import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import InputError
from engine.files import Source
from engine.formats import Link, NativeModel
from engine.formats.terms import Terms, added, linear, stepped
from engine.parsing import CellReader, category_key, text_of
from engine.schema import InputSpec
from engine.tables import read_table

BASE = ("base", "basepoints", "intercept")
MISSING, OTHER, PER_UNIT = "missing", "other", "per unit"
_NUMBER = r"\s*([+-]?(?:inf|\d*\.?\d+(?:e[+-]?\d+)?))\s*"
_INTERVAL = re.compile(rf"([\[(]){_NUMBER}[,;]{_NUMBER}([\])])")
_ONE_SIDED = re.compile(rf"([<>])(=?){_NUMBER}")


@dataclass
class _Characteristic:
    """One feature's rows. A band holds the numbers above its first limit, up to its second."""

    bands: list[tuple[float, float, float]] = field(default_factory=list)
    listed: dict[str, float] = field(default_factory=dict)
    keywords: dict[str, float] = field(default_factory=dict)

    @property
    def is_category(self) -> bool:
        return not self.bands and PER_UNIT not in self.keywords

    def add(self, text: str, amount: float) -> None:
        key = category_key(text)
        if limits := _limits(key):
            self.bands.append((*limits, amount))
            return
        entries = self.keywords if key in (MISSING, OTHER, PER_UNIT) else self.listed
        for label in [key] if entries is self.keywords else map(str.strip, text.split("|")):
            if category_key(label) in map(category_key, entries):
                raise ValueError(f"“{label}” has two rows. Keep one.")
            entries[label] = amount

    def spans(self) -> list[tuple[float, float, float]]:
        """The entries as bands, a later one overriding an earlier."""
        numbers = range(len(self.listed)) if self.is_category else map(float, self.listed)
        exact = [(_before(x), float(x), amount) for x, amount in zip(numbers, self.listed.values(), strict=True)]
        return [(-math.inf, math.inf, self.keywords.get(OTHER, 0.0)), *self.bands, *exact]

    def band_of(self, values: Floats) -> Ints:
        """The place of each value among `spans`; one past them for a gap."""
        spans = self.spans()
        places = np.full(len(values), len(spans))
        for place, (above, up_to, _) in enumerate(spans):
            places[(values > above) & (values <= up_to)] = place
        return places

    def amounts(self) -> Floats:
        gap = self.keywords.get(MISSING, self.keywords.get(OTHER, 0.0))
        return np.array([*(amount for _, _, amount in self.spans()), gap])

    def problem(self) -> str | None:
        if self.is_category:
            return None if self.listed else "has no bands or categories. Add them"
        if PER_UNIT in self.keywords:
            return "has both “per unit” and bands. Keep one kind" if self.bands or self.listed else None
        if words := [label for label in self.listed if not re.fullmatch(_NUMBER, label)]:
            return f"has bands and also “{words[0]}”, which is no number. Write a band like [25, 40)"
        ends = [(-math.inf, -math.inf, 0.0), *sorted(self.bands), (math.inf, math.inf, 0.0)]
        for (_, end, _), (start, _, _) in pairwise(ends):
            if start < end:
                return f"has bands that overlap at {start:g}. Correct them"
            if start > end and OTHER not in self.keywords:
                return f"has no band between {end:g} and {start:g}. Close the gap, or add a row for “other”"
        return None


class Scorecard(NativeModel):
    library = "the table's own arithmetic"

    def __init__(self, source: Source, settings: InputSpec) -> None:
        names = ("feature", "variable", "bin", "points", "factor")
        table = read_table(source.content, source.place, {name: name for name in names}, settings.encoding)
        kinds = {"points", "factor"} & set(table.positions)
        if len(kinds) != 1 or "bin" not in table.positions or not {"feature", "variable"} & set(table.positions):
            raise InputError(f"{source.place}: a scorecard has the columns feature, bin, and either points or factor.")
        kind = kinds.pop()
        self.link = Link("log" if kind == "factor" else "identity")
        cells = CellReader(table, settings, [kind])
        features = cells.read("feature" if "feature" in table.positions else "variable", text_of)
        self._base = 0.0
        self._parts: dict[str, _Characteristic] = {}
        rows = zip(features, cells.read("bin", text_of), cells.read(kind, cells.number), strict=True)
        for row, (name, text, number) in enumerate(rows):
            try:
                self._add(name, text, number)
            except ValueError as error:
                cells.problems.setdefault(row, f"{table.locate(row)}: {error}")
        cells.refuse_problems()
        problems = [
            f"{source.place}: “{name}” {fault}." for name, part in self._parts.items() if (fault := part.problem())
        ]
        if problems or not self._parts:
            raise InputError("\n".join(problems) or f"{source.place}: has no features. Add a row for each band.")
        self.inputs = list(self._parts)
        self.labels = {at: list(part.listed) for at, part in enumerate(self._parts.values()) if part.is_category}
        self.takes_any_label = [at for at in self.labels if OTHER in self._parts[self.inputs[at]].keywords]
        self.categorical_codes = {at: [] for at in self.labels}

    def needs_value(self, position: int, row: Floats) -> bool:
        return not {MISSING, OTHER} & set(self._parts[self.inputs[position]].keywords)

    def terms(self) -> Terms:
        parts = list(enumerate(self._parts.values()))
        terms = [linear(self._base, {at: part.keywords[PER_UNIT] for at, part in parts if PER_UNIT in part.keywords})]
        for at, part in parts:
            limits = np.array(part.spans())[:, :2]
            terms.append(stepped(at, part.band_of, part.amounts(), limits[np.isfinite(limits)]))
        return added(terms)

    def predict(self, values: Floats) -> Floats:
        total = np.full(len(values), self._base)
        for part, column in zip(self._parts.values(), values.T, strict=True):
            total += part.amounts()[part.band_of(column)] + part.keywords.get(PER_UNIT, 0) * np.nan_to_num(column)
        return self.link.output(total)

    def _add(self, name: str | None, text: str | None, number: float | None) -> None:
        is_base = name is not None and name.casefold() in BASE and not text
        if name is None or number is None or not (text or is_base):
            raise ValueError("a cell is empty. Give the feature, its bin and its amount.")
        if self.link.name == "log" and number <= 0:
            raise ValueError("the factor is not above zero. Correct it.")
        if is_base:
            self._base += self.link.raw(number)
        else:
            self._parts.setdefault(name, _Characteristic()).add(str(text), self.link.raw(number))


def _before(number: float) -> float:
    return math.nextafter(number, -math.inf) if math.isfinite(number) else number


def _limits(text: str) -> tuple[float, float] | None:
    if side := _ONE_SIDED.fullmatch(text):
        text = (
            f"(-inf,{side[3]}{']' if side[2] else ')'}"
            if side[1] == "<"
            else f"{'[' if side[2] else '('}{side[3]},inf)"
        )
    if not (match := _INTERVAL.fullmatch(text)):
        return None
    low, high = float(match[2]), float(match[3])
    limits = _before(low) if match[1] == "[" else low, high if match[4] == "]" else _before(high)
    if limits[0] >= limits[1]:
        raise ValueError(f"no number lies in {text}. Correct it.")
    return limits
