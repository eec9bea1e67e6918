"""The contents of `pack.toml`."""

import tomllib
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints, ValidationError, model_validator

from engine.errors import InputError, suggestion

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Label = Text | dict[str, Text]
"""Wording in the pack's own language, or by language."""

Value = float | str | None
"""A quantity, a special code or a category; None when missing."""

Lines = Annotated[list[Text], Field(min_length=1)]
Unit = Literal["money", "percent", "count", "months", "years", "number", "category"]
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


class ModelSpec(Section):
    version: Text
    file: Text
    reference: Text
    approve: Literal["below", "above"]
    cutoff: FiniteFloat


class ExplainSpec(Section):
    compare_with: Population = "just-approved"
    max_changes: Literal[1, 2] = 2


class LetterSpec(Section):
    product: Label | None = None
    amount: str | None = None
    contact: Label | None = None
    review_days: Annotated[int, Field(gt=0, le=365)] | None = None
    remedies: bool = True


class InputSpec(Section):
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    encoding: str | None = None


class ReasonSpec(Section):
    label: Label


class FeatureSpec(Section):
    label: Label
    reason: str | None = None
    unit: Unit = "number"
    better: Literal["lower", "higher"] | list[str] | None = None
    change: Literal["fixed", "up", "down", "any"] = "fixed"
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    step: Annotated[FiniteFloat, Field(gt=0)] | None = None
    special: dict[FiniteFloat, Label] = {}
    protected: bool = False
    missing: Label | None = None
    fact: Label | None = None
    values: dict[str, Label] = {}
    categories: list[str] | None = None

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
            if self.special:
                raise ValueError("a category has no `special` codes; word its values under `values`")
            if self.change in ("up", "down") and not self.better:
                raise ValueError('list the categories under `better`, best first, or set change = "any"')
        elif isinstance(self.better, list) or self.values or self.categories:
            raise ValueError('a list of categories needs unit = "category"')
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


class PackSpec(Section):
    format: Literal[1]
    name: Text
    kind: Literal["decision"]
    sector: Literal["credit", "insurance"]
    regime: Text
    locale: Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}([_-][A-Za-z0-9]{2,4})*$")]
    currency: Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")]
    final: bool = False
    credit_report: bool
    sample: bool = False
    sender: Party
    regulator: Party | None = None
    bureau: Bureau | None = None
    models: Annotated[list[ModelSpec], Field(min_length=1)]
    explain: ExplainSpec = ExplainSpec()
    letter: LetterSpec = LetterSpec()
    input: InputSpec = InputSpec()
    columns: dict[str, str] = {}
    reasons: dict[str, ReasonSpec] = {}
    features: dict[str, FeatureSpec]
    rules: list[RuleSpec] = []

    def reason_of(self, feature: str) -> str:
        return self.features[feature].reason or feature

    def reason_label(self, code: str) -> Label:
        return self.reasons[code].label if code in self.reasons else self.features[code].label

    @property
    def reason_codes(self) -> set[str]:
        return {*self.reasons, *(name for name, feature in self.features.items() if not feature.reason)}


def parse_pack(content: bytes, place: str) -> PackSpec:
    """Validate `pack.toml`, reporting every problem at once."""
    try:
        spec = PackSpec.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{place}: {error}. Correct the TOML at that place.") from error
    except ValidationError as error:
        problems = list(dict(_describe(problem) for problem in reversed(error.errors())).values())[::-1]
    else:
        problems = list(_broken_references(spec))
    if problems:
        raise InputError("\n".join(f"{place}: {problem}" for problem in problems))
    return spec


def _describe(problem: Any) -> tuple[str, str]:
    """The key at fault and a sentence on it. Pydantic reports each branch of a union; one will do."""
    parts = [part + 1 if isinstance(part, int) else part for part in problem["loc"]]
    key = ".".join(
        str(part) for part in parts if not str(part).startswith(("constrained-", "literal[", "dict[", "list["))
    )
    if problem["type"] == "missing":
        return key, f"`{key}` is missing. Add it."
    if problem["type"] == "extra_forbidden":
        known = {
            name for section in [*Section.__subclasses__(), *Party.__subclasses__()] for name in section.model_fields
        }
        return (
            key,
            f"`{key}` is not a key that belongs there. Remove or correct it.{suggestion(str(parts[-1]), known)}",
        )
    if problem["type"] == "value_error":
        return key, f"`{key}`: {problem['ctx']['error']}."
    return key, f"`{key}` is {problem['input']!r}. {problem['msg'].replace('Input should', 'It should')}."


def _broken_references(spec: PackSpec) -> Iterator[str]:
    reasons = {f"features.{name}": feature.reason for name, feature in spec.features.items() if feature.reason}
    reasons |= {f"rules.{number}": rule.reason for number, rule in enumerate(spec.rules, 1)}
    for key, code in reasons.items():
        if code not in spec.reason_codes:
            yield f"`{key}.reason` is “{code}”. Add a [reasons.{code}] table.{suggestion(code, spec.reasons)}"
    for number, rule in enumerate(spec.rules, 1):
        if rule.feature not in spec.features:
            hint = suggestion(rule.feature, spec.features)
            yield f"`rules.{number}.feature` is “{rule.feature}”. Add a [features.{rule.feature}] table.{hint}"
        elif spec.features[rule.feature].is_category and rule.among is None:
            yield f"`rules.{number}` tests the category “{rule.feature}” with a limit. Use `among`."
    versions = [model.version for model in spec.models]
    for version in sorted({version for version in versions if versions.count(version) > 1}):
        yield f"two [[models]] have the version “{version}”. Give each its own."
    if spec.credit_report and not spec.bureau:
        yield "`credit_report` is true. Add a [bureau] table with its name, address, phone and uses_score."
    amount = spec.letter.amount
    if amount and (amount not in spec.features or spec.features[amount].unit != "money"):
        yield f'`letter.amount` is “{amount}”. Name a feature with unit = "money".'
