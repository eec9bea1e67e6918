"""What the engine says about a decision: frozen values that can be stored and shown again without the model."""

import datetime
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from engine.schema import Population, Value


@dataclass(frozen=True)
class Hold:
    """Why no letter may go out. `workflows.holds` words each cause, with its way out."""

    cause: str
    subjects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """The reference rows that the contributions are measured against."""

    name: Population
    rows: int
    raw: float
    digest: str


@dataclass(frozen=True)
class Contrast:
    """How a value stands out from the comparison rows.

    `higher`: more than half of them have `bound` or less. `lower`: `bound` or more. `rare`: under a quarter
    share the category.
    """

    side: Literal["higher", "lower", "rare"]
    bound: float | None = None
    exact: bool = False
    """None of them lies beyond `bound`, so most have just that."""


@dataclass(frozen=True)
class Breach:
    """The test of a knock-out rule that fired."""

    test: Literal["above", "below", "among"]
    limit: float | None = None


@dataclass(frozen=True)
class Reason:
    code: str
    lead: bool
    feature: str
    """The feature that the rule tested, or the group's most adverse one."""
    breach: Breach | None = None
    contrast: Contrast | None = None
    contrast_withheld: bool = False
    """The value stands out, but on the side that the pack says should help."""


@dataclass(frozen=True)
class Change:
    """A new value. A number holds from `low` to `high`, inclusive; None means without limit."""

    feature: str
    to: float | str
    low: float | None = None
    high: float | None = None
    unusual: bool = False
    """No reference row is near the option that this belongs to, so the model knows little about such people."""


@dataclass(frozen=True)
class Remedy:
    status: Literal["found", "narrow", "impossible", "unknown"]
    proved: bool
    max_changes: int
    options: tuple[tuple[Change, ...], ...] = ()


@dataclass(frozen=True)
class Condition:
    """Either `among`, or inclusive limits that no missing value or special code meets."""

    feature: str
    low: float | None = None
    high: float | None = None
    among: tuple[Value, ...] | None = None


@dataclass(frozen=True)
class Anchor:
    conditions: tuple[Condition, ...]
    precision: float
    lower_bound: float
    coverage: float
    met: bool
    measured_on: Literal["real", "perturbed"]
    real_rows: int
    perturbed_rows: int
    population: int
    base_rate: float
    perturbed_precision: float


@dataclass(frozen=True)
class Standing:
    """The shares of approved applicants whose value is below, the same as and above the customer's."""

    feature: str
    below: float
    same: float
    above: float


@dataclass(frozen=True)
class Curve:
    """The model's output along one feature, all else equal. Each output holds from its value up to the next."""

    feature: str
    values: tuple[float | str, ...]
    outputs: tuple[float, ...]


@dataclass(frozen=True)
class Explanation:
    model_version: str
    facts: dict[str, Value]
    outcome: Literal["approved", "declined"]
    score: float
    raw: float
    cutoff: float
    raw_cutoff: float
    approve: Literal["below", "above"]
    score_passed: bool
    reference: Comparison
    contributions: dict[str, float]
    reasons: tuple[Reason, ...]
    others_counted: bool
    """The principal reasons leave a gap."""
    remedy: Remedy | None
    holds: tuple[Hold, ...]
    method: str
    """The engine's method and version, and the native library that checked it."""
    is_estimate: bool = False
    """The model is no sum of terms, so the contributions were estimated from a sample of the reference."""

    @property
    def adverse(self) -> float:
        """The sign of a contribution that counts against the customer."""
        return 1.0 if self.approve == "below" else -1.0


@dataclass(frozen=True)
class PricedTerm:
    date: datetime.date
    model_version: str
    facts: dict[str, Value]
    premium: Decimal
    """As billed."""
    price: Decimal
    """By its own version's tariff, before billed adjustments."""
    gap: Decimal
    """What was billed beyond the price and the adjustments."""
    mid_term: bool


@dataclass(frozen=True)
class Line:
    """One step of a premium walk. `code` is a reason, an adjustment, or one of the codes below."""

    kind: Literal["rates", "details", "adjustment", "unexplained"]
    code: str
    amount: Decimal
    features: tuple[str, ...] = ()
    """Those behind a `details` line, the one that did most first."""
    by_person: bool = False
    """A handler named this adjustment, and `code` is their label for it."""


GENERAL, OTHER_RATES, MINIMUM, UNEXPLAINED = "general", "other-rates", "minimum-premium", "unexplained"


@dataclass(frozen=True)
class Saving:
    feature: str
    to: float | str
    amount: Decimal
    """Off the tariff price, before billed adjustments."""


@dataclass(frozen=True)
class Walk:
    """From one term's premium to another's or, with no `earlier`, from the reference's typical price."""

    earlier: PricedTerm | None
    later: PricedTerm
    start: Decimal
    lines: tuple[Line, ...]
    leads: tuple[Line, ...]
    opposing: Line | None
    savings: tuple[Saving, ...]
    tenure_raised: bool
    holds: tuple[Hold, ...]
    method: str
    is_checked: bool = True
    """False where there is no model, and the steps are as the firm recorded them."""
    is_estimate: bool = False
    """A model is no sum of terms, so the split among the lines is an estimate."""

    @property
    def change(self) -> Decimal:
        return self.later.premium - self.start


Finding = Explanation | Walk
