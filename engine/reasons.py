"""From contributions to the principal reasons, the lead ones, and their contrasts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.fields import Field
from engine.results import Contrast

MAX_PRINCIPAL = 4
NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Selection:
    principal: list[str]
    leads: int
    leaves_gap: bool


def select_reasons(
    harm: Mapping[str, float], gap: float | None, knockouts: Sequence[str], commonness: Callable[[str], float]
) -> Selection:
    """`harm` is each group's adverse contribution; `gap` is None if the score passed."""
    rules = list(dict.fromkeys(knockouts))
    if gap is None:
        return Selection(rules, min(2, len(rules)), leaves_gap=False)

    size = {code: round(amount / NEGLIGIBLE) for code, amount in harm.items() if amount > NEGLIGIBLE}
    tied = len(set(size.values())) < len(size)
    ranked = sorted(size, key=lambda code: (-size[code], commonness(code) if tied else 0, code))
    chosen: list[str] = []
    for code in ranked:
        if sum(harm[earlier] for earlier in chosen) < gap - NEGLIGIBLE or 2 * size[code] >= size[ranked[0]]:
            chosen.append(code)
    # The law wants every rule that fired named, even past the usual four.
    principal = list(dict.fromkeys([*rules, *chosen]))[: max(MAX_PRINCIPAL, len(rules))]
    closed = sum(harm[code] for code in principal if code in size)
    stands_alone = (
        not rules and len(ranked) > 1 and harm[ranked[0]] >= gap - NEGLIGIBLE and size[ranked[0]] >= 2 * size[ranked[1]]
    )
    return Selection(principal, 1 if stands_alone else min(2, len(principal)), closed < gap - NEGLIGIBLE)


class Spread:
    """How one field is distributed among the comparison rows."""

    def __init__(self, field: Field, column: Floats) -> None:
        self._field = field
        self._column = column
        self._quantities = np.sort(column[~np.isnan(column) & ~np.isin(column, list(field.spec.special))])

    def contrast(self, number: float) -> tuple[Contrast | None, bool]:
        """How a value stands out, if it does, and whether that was withheld for running against `better`."""
        if not len(self._quantities) or np.isnan(number) or number in self._field.spec.special:
            return None, False
        contrast, helps = self._of_category(number) if self._field.spec.is_category else self._of_quantity(number)
        return (None, contrast is not None) if helps else (contrast, False)

    def _of_quantity(self, number: float) -> tuple[Contrast | None, bool]:
        quantities = self._quantities
        quarter = (len(quantities) - 1) // 4
        low, high = float(quantities[quarter]), float(quantities[-1 - quarter])
        # "Most" has to be true of all the rows, those without a value too.
        half = len(self._column) / 2
        if number > high and np.searchsorted(quantities, high, side="right") > half:
            return Contrast("higher", high, bool(high == quantities[0])), self._field.spec.better == "higher"
        if number < low and len(quantities) - np.searchsorted(quantities, low) > half:
            return Contrast("lower", low, bool(low == quantities[-1])), self._field.spec.better == "lower"
        return None, False

    def _of_category(self, code: float) -> tuple[Contrast | None, bool]:
        if np.mean(self._column == code) >= 0.25:
            return None, False
        order = self._field.encode(self._field.spec.better or []).tolist()
        if code not in order:
            return Contrast("rare"), False
        place = order.index(code)
        better, worse = (np.isin(self._column, codes).sum() for codes in (order[:place], order[place + 1 :]))
        return Contrast("rare"), bool(worse > better)
