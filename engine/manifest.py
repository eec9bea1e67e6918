"""Reading `pack.toml`, and other settings files, with every problem reported at once."""

import tomllib
from collections.abc import Iterable, Iterator
from graphlib import CycleError
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from engine.derived import Formula, formulas
from engine.errors import InputError, suggestion
from engine.files import Source
from engine.limits import FEATURES, within
from engine.results import GENERAL, MINIMUM, OTHER_RATES
from engine.schema import DecisionSpec, PackSpec, PremiumSpec, Section, rules_of

M = TypeVar("M", bound=BaseModel)
_UNION_BRANCHES = ("constrained-", "literal[", "dict[", "list[", "function-")


def parse_pack(source: Source) -> PackSpec:
    settings = read_toml(source)
    spec: PackSpec = validated(spec_type(settings), settings, source.place)
    check_coherent(spec, source.place)
    return spec


def spec_type(settings: dict[str, Any]) -> type[DecisionSpec] | type[PremiumSpec]:
    return PremiumSpec if settings.get("kind") == "premium" else DecisionSpec


def check_coherent(spec: PackSpec, place: str) -> None:
    within(len(spec.features), FEATURES, "features", place, "Use a model with fewer")
    tariffs = _broken_tariffs(spec) if spec.kind == "premium" else ()
    if problems := [*_broken_references(spec), *_broken_ties(spec), *tariffs]:
        raise _refusal(place, problems)


def has_sound_formulas(spec: PackSpec) -> bool:
    """Whether a reference and a model can be read by these settings, whatever else is wrong with them."""
    return not any(_broken_ties(spec))


def json_schema() -> dict[str, Any]:
    head = {"$schema": GenerateJsonSchema.schema_dialect, "title": "pack.toml"}
    return head | TypeAdapter(PackSpec).json_schema()


def read_toml(source: Source) -> dict[str, Any]:
    try:
        return tomllib.loads(source.content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{source.place}: is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source.place}: {error}. Correct the TOML at that place.") from error


def validated(model: type[M], settings: dict[str, Any], place: str) -> M:
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        # Pydantic reports each branch of a union; the first will do.
        problems: dict[str, str] = {}
        for problem in error.errors():
            key = _key_of(problem)
            problems.setdefault(key, _describe(key, problem))
        raise _refusal(place, problems.values()) from error


def _refusal(place: str, problems: Iterable[str]) -> InputError:
    return InputError("\n".join(f"{place}: {problem}" for problem in problems))


def _key_of(problem: Any) -> str:
    parts = (str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    return ".".join(part for part in parts if not part.startswith(_UNION_BRANCHES))


def _known_keys(section: type[Section]) -> set[str]:
    return set(section.model_fields).union(*map(_known_keys, section.__subclasses__()))


def _describe(key: str, problem: Any) -> str:
    if problem["type"] == "missing":
        return f"`{key}` is missing. Add it."
    if problem["type"] == "extra_forbidden":
        word = str(problem["loc"][-1])
        hint = suggestion(word, _known_keys(Section) - {word})
        return f"`{key}` is not a key that belongs there. Remove or correct it.{hint}"
    if problem["type"] == "value_error":
        return f"`{key}`: {problem['ctx']['error']}."
    if key == "kind":
        return f'`kind` is {problem["input"]!r}. Write "decision" or "premium".'
    return f"`{key}` is {problem['input']!r}. {problem['msg'].replace('Input should', 'It should')}."


def _unknown_feature(spec: PackSpec, key: str, name: str | None) -> Iterator[str]:
    if name and name not in spec.features:
        yield f"`{key}` is “{name}”. Add a [features.{name}] table.{suggestion(name, spec.features)}"


def _broken_references(spec: PackSpec) -> Iterator[str]:
    reasons = {f"features.{name}": feature.reason for name, feature in spec.features.items() if feature.reason}
    reasons |= {f"rules.{number}": rule.reason for number, rule in enumerate(rules_of(spec), 1)}
    known = {*spec.reasons, *(name for name, feature in spec.features.items() if not feature.reason)}
    for key, code in reasons.items():
        if code not in known:
            yield f"`{key}.reason` is “{code}”. Add a [reasons.{code}] table.{suggestion(code, spec.reasons)}"
    for number, rule in enumerate(rules_of(spec), 1):
        yield from _unknown_feature(spec, f"rules.{number}.feature", rule.feature)
        if rule.feature in spec.features and spec.features[rule.feature].is_category and rule.among is None:
            yield f"`rules.{number}` tests the category “{rule.feature}” with a limit. Use `among`."
    if spec.recorded and (spec.models or rules_of(spec)):
        yield "`recorded` is true, which means that there is no model. Remove it, or the [[models]] and [[rules]]."
    elif not (spec.models or spec.recorded):
        yield "`models` is missing. Add a [[models]] table or, where there is no model to check, recorded = true."
    versions = [model.version for model in spec.models]
    for version in sorted({version for version in versions if versions.count(version) > 1}):
        yield f"two [[models]] have the version “{version}”. Give each its own."
    if spec.credit_report and not spec.bureau:
        yield "`credit_report` is true. Add a [bureau] table with its name, address, phone and uses_score."
    amount = spec.letter.amount
    if amount and (amount not in spec.features or spec.features[amount].unit != "money"):
        yield f'`letter.amount` is “{amount}”. Name a feature with unit = "money".'


def _broken_ties(spec: PackSpec) -> Iterator[str]:
    """Features that other features or the models lean on."""
    numbers = [(f"features.{name}.at_most", feature.at_most) for name, feature in spec.features.items()]
    numbers += [(f"models.{number}.offset", model.offset) for number, model in enumerate(spec.models, 1)]
    readable = True
    for name, feature in spec.features.items():
        key = f"features.{name}.derived"
        try:
            sources = Formula(feature.derived, list(spec.features)).sources if feature.derived else []
        except ValueError as error:
            sources, readable = [], False
            yield f"`{key}` {error}"
        numbers += [(key, source) for source in sources]
        if not feature.protected and (shielded := [source for source in sources if spec.features[source].protected]):
            yield f"`{key}` uses “{shielded[0]}”, which is protected. Set protected = true for “{name}” too."
    for key, other in numbers:
        yield from _unknown_feature(spec, key, other)
        if other in spec.features and spec.features[other].is_category:
            yield f"`{key}` uses the category “{other}”. Name a number."
    try:
        if readable:
            formulas(spec.features)
    except CycleError as error:
        yield f"the `derived` features {', '.join(error.args[1][1:])} are made from themselves. Break the circle."


def _broken_tariffs(spec: PremiumSpec) -> Iterator[str]:
    for number, tariff in enumerate(spec.models, 1):
        for exposure in {cover.exposure for cover in tariff.all_covers}:
            yield from _unknown_feature(spec, f"models.{number}.exposure", exposure)
            if exposure in spec.features and spec.features[exposure].is_category:
                yield f"`models.{number}.exposure` is the category “{exposure}”. Name a number."
        for cover in tariff.all_covers:
            yield from _unknown_feature(spec, f"models.{number}.covers.taken", cover.taken)
    for code in sorted({GENERAL, OTHER_RATES} & {*spec.reason_codes} | {MINIMUM} & {*spec.premium.adjustments}):
        yield f"“{code}” is the code of a line that every premium walk can have. Choose another name."
