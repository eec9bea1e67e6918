"""The contents of `pack.toml`. `engine.manifest` reads it."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints, model_validator

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Label = Text | dict[str, Text]
"""Wording in the pack's own language, or by language."""

Value = float | str | None
"""A quantity, a special code or a category; None when missing."""

Positive = Annotated[FiniteFloat, Field(gt=0)]
Lines = Annotated[list[Text], Field(min_length=1)]
Unit = Literal["money", "percent", "count", "months", "years", "number", "category"]
Notice = Literal["decline", "account-change", "counteroffer", "incomplete"]
Paper = Literal["us-letter", "a4-din", "a4-uk", "a4-dl"]
Population = Literal["just-approved", "approved", "all"]


class Section(BaseModel):
    # A misspelt key such as "protcted" must not pass for its default.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Party(Section):
    name: Text
    address: Lines
    phone: Text | None = None
    email: Text | None = None


class Bureau(Party):
    phone: Text
    uses_score: bool
    score_range: tuple[int, int] | None = None
    factors: dict[str, Label] = {}
    """Wording for the codes in `credit_score_factors`."""


class Scoring(Section):
    """How production calls the model, where its file does not say."""

    rounds: Literal["best", "all"] | Annotated[int, Field(gt=0)] = "best"
    missing: FiniteFloat | None = None
    """The number that XGBoost takes for a gap. It is 0 if production passes a sparse matrix."""
    offset: str | None = None
    """A feature that is added to the raw score."""
    inputs: Lines | None = None
    """The columns in order, for a model that was trained without names."""

    @property
    def scoring(self) -> "Scoring":
        """These settings without those of a subclass."""
        return Scoring(**{name: getattr(self, name) for name in Scoring.model_fields})


class VersionSpec(Scoring):
    version: Text
    reference: Text


class ModelSpec(VersionSpec):
    file: Text
    approve: Literal["below", "above"]
    cutoff: FiniteFloat
    margin: Annotated[FiniteFloat, Field(ge=0)] = 0.0
    """How far past the cut-off a remedy has to land, on the same scale."""


class CoverSpec(Section):
    name: Text
    files: Lines
    """Models whose outputs multiply, such as frequency and severity."""
    exposure: str | None = None
    taken: str | None = None
    """A feature that says whether the customer has this cover."""


class TariffSpec(VersionSpec):
    """The price is the loading times the sum of the covers, or the minimum if that is more."""

    file: Text | None = None
    files: Lines | None = None
    covers: Annotated[list[CoverSpec], Field(min_length=1)] | None = None
    exposure: str | None = None
    loading: Positive = 1.0
    minimum: Annotated[FiniteFloat, Field(ge=0)] = 0.0

    @property
    def all_covers(self) -> list[CoverSpec]:
        covers = self.covers or [CoverSpec(name="policy", files=self.files or [str(self.file)])]
        return [cover.model_copy(update={"exposure": cover.exposure or self.exposure}) for cover in covers]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.file, self.files, self.covers].count(None) != 2:
            raise ValueError("give exactly one of `file`, `files` and [[models.covers]]")
        if len({cover.name for cover in self.all_covers}) < len(self.all_covers):
            raise ValueError("give each cover a name of its own")
        if self.offset and not self.file:
            raise ValueError("an `offset` needs a single `file`; for several models, use `exposure`")
        return self


class BillingSpec(Section):
    adjustments: dict[str, Label] = {}
    tolerance: Annotated[FiniteFloat, Field(ge=0, le=0.1)] = 0.01
    previous: Literal["offered", "paid", "annualised"] | None = None
    renews_automatically: bool | None = None


class ExplainSpec(Section):
    compare_with: Population = "just-approved"
    max_changes: Literal[1, 2] = 2


class LetterSpec(Section):
    notice: Notice = "decline"
    product: Label | None = None
    amount: str | None = None
    contact: Label | None = None
    review_days: Annotated[int, Field(gt=0, le=365)] | None = None
    remedies: bool = True
    note: Label | None = None
    """A sentence of the firm's own, after the decision."""
    paper: Paper | None = None
    address_shift: tuple[FiniteFloat, FiniteFloat] = (0.0, 0.0)
    """Millimetres right and down."""
    logo: Text | None = None
    colour: Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")] = "#1d3557"


class EnclosureSpec(Section):
    label: Label
    file: Text
    kinds: list[str] = []
    """Letters that it always goes with, besides those for which the regime asks."""


class ParagraphSpec(Section):
    heading: Label
    text: Label


class InputSpec(Section):
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    encoding: str | None = None


class ReasonSpec(Section):
    label: Label | None = None
    standard: str | None = None
    """The code of a wording that comes in every language."""
    improve: Label | None = None
    printed_as: Label | None = None
    """A broader label for a confidential factor, whose values are then not printed."""

    @model_validator(mode="after")
    def _is_worded(self) -> Self:
        if (self.label is None) == (self.standard is None):
            raise ValueError("give either a `label` or the code of a `standard` reason")
        return self


class FeatureSpec(Section):
    label: Label
    reason: str | None = None
    unit: Unit = "number"
    better: Literal["lower", "higher"] | list[str] | None = None
    change: Literal["fixed", "up", "down", "any"] = "fixed"
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    step: Positive | None = None
    special: dict[FiniteFloat, Label] = {}
    protected: bool = False
    tenure: bool = False
    choice: bool = False
    """The customer chooses it, as with an excess, and does not merely declare it."""
    source: Literal["customer", "bureau", "own", "other"] | None = None
    missing: Label | None = None
    fact: Label | None = None
    values: dict[str, Label] = {}
    categories: list[str] | None = None
    one_hot: dict[str, Text] = {}
    """For each category but the baseline, the model's column that is 1 for it."""
    derived: Annotated[Text, StringConstraints(max_length=2000)] | None = None
    """A formula that makes it from other features, with which it then moves."""
    targets: Lines | None = None
    """The only categories that a remedy may lead to."""
    effort: Positive = 1.0
    """How hard it is to change, compared with other features."""
    at_most: str | None = None
    """A feature that no remedy may leave it above."""

    @property
    def is_category(self) -> bool:
        return self.unit == "category"

    @property
    def is_changeable(self) -> bool:
        return self.change != "fixed" and not self.protected

    def is_quantity(self, value: Value) -> bool:
        return not self.is_category and value is not None and value not in self.special

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.is_category:
            if isinstance(self.better, str):
                raise ValueError("for a category, write `better` as a list of categories, best first")
            if self.tenure:
                raise ValueError("`tenure` has to be a number, such as years as a customer")
            if self.special:
                raise ValueError("a category has no `special` codes; word its values under `values`")
            if self.derived or self.at_most:
                raise ValueError("`derived` and `at_most` are for numbers, not for a category")
            if set(self.one_hot) - set(self.categories or []) or len(set(self.one_hot.values())) < len(self.one_hot):
                raise ValueError("list every category under `categories`, and give each in `one_hot` its own column")
            if self.change in ("up", "down") and not self.better:
                raise ValueError('list the categories under `better`, best first, or set change = "any"')
        elif isinstance(self.better, list) or self.values or self.categories or self.one_hot or self.targets:
            raise ValueError('a list of categories needs unit = "category"')
        elif self.derived and self.change != "fixed":
            raise ValueError("a `derived` feature moves only with its sources; set `change` on those")
        elif self.is_changeable and None in (self.min, self.max, self.step):
            raise ValueError("a number that may change needs `min`, `max` and `step`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`; swap them")
        sentences = self.fact.values() if isinstance(self.fact, dict) else [self.fact or "{value}"]
        if any("{value}" not in sentence for sentence in sentences):
            raise ValueError("write {value} in `fact` where the customer's value belongs")
        return self


class RuleSpec(Section):
    feature: str
    reason: str
    above: FiniteFloat | None = None
    below: FiniteFloat | None = None
    among: Lines | None = None

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if [self.above, self.below, self.among].count(None) != 2:
            raise ValueError("give exactly one of `above`, `below` and `among`")
        return self


class CommonSpec(Section):
    format: Literal[1]
    name: Text
    sector: Literal["credit", "insurance"]
    regime: Text
    locale: Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}([_-][A-Za-z0-9]{2,4})*$")]
    currency: Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")]
    credit_report: bool
    sample: bool = False
    recorded: bool = False
    """There is no model: reasons and price steps are taken as the firm recorded them."""
    sender: Party
    regulator: Party | None = None
    bureau: Bureau | None = None
    explain: ExplainSpec = ExplainSpec()
    letter: LetterSpec = LetterSpec()
    enclosures: dict[str, EnclosureSpec] = {}
    paragraphs: dict[str, ParagraphSpec] = {}
    input: InputSpec = InputSpec()
    columns: dict[str, str] = {}
    reasons: dict[str, ReasonSpec] = {}
    features: dict[str, FeatureSpec] = {}

    def reason_of(self, feature: str) -> str:
        return self.features[feature].reason or feature

    def broader_label(self, code: str) -> Label | None:
        """What a letter calls a confidential reason."""
        return self.reasons[code].printed_as if code in self.reasons else None

    @property
    def reason_codes(self) -> list[str]:
        return list(dict.fromkeys([*self.reasons, *map(self.reason_of, self.features)]))


class DecisionSpec(CommonSpec):
    kind: Literal["decision"]
    final: bool = False
    models: list[ModelSpec] = []
    rules: list[RuleSpec] = []


class PremiumSpec(CommonSpec):
    kind: Literal["premium"]
    models: list[TariffSpec] = []
    premium: BillingSpec = BillingSpec()


PackSpec = DecisionSpec | PremiumSpec


def rules_of(spec: PackSpec) -> list[RuleSpec]:
    return spec.rules if isinstance(spec, DecisionSpec) else []
