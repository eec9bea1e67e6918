"""Binding a pack's features to a model's inputs, by name."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.derived import with_sources
from engine.errors import InputError, suggestion
from engine.formats import Category, NativeModel
from engine.parsing import MISSING_MARKS, category_key
from engine.schema import FeatureSpec, PackSpec, Value, rules_of


@dataclass(frozen=True)
class Field:
    """A feature as one model version knows it."""

    name: str
    spec: FeatureSpec
    categories: Mapping[Category, float]
    """Each category with the number that the model takes for it."""

    @cached_property
    def _by_key(self) -> dict[str, Category]:
        uses = Counter(map(category_key, self.categories))
        return {category_key(label): label for label in self.categories if uses[category_key(label)] == 1}

    @cached_property
    def _by_code(self) -> dict[float, Category]:
        return {code: label for label, code in self.categories.items()}

    def canonical(self, value: Value) -> Value:
        """A category as the model spells it. An unknown one stays as it was written."""
        if not self.spec.is_category or value is None or value in self.categories:
            return value
        key = category_key(value)
        return self._by_key.get(key, None if key in MISSING_MARKS else value)

    def is_unknown(self, value: Value) -> bool:
        value = self.canonical(value)
        return self.spec.is_category and value is not None and value not in self.categories

    def encode(self, values: Sequence[Value]) -> Floats:
        """The numbers that the model takes. An unknown category is scored as missing."""
        if not self.spec.is_category:
            return np.array(values, np.float64)
        codes = {value: self.categories.get(self.canonical(value), math.nan) for value in set(values)}  # type: ignore[arg-type]
        return np.array([codes[value] for value in values], np.float64)

    def label_of(self, code: float) -> Category:
        return self._by_code[code]

    def decode(self, number: float) -> Value:
        if math.isnan(number):
            return None
        return self.label_of(number) if self.spec.is_category else float(number)


def field_names(spec: PackSpec, native: NativeModel) -> list[str]:
    """The model's inputs in its own order, then the features that only a rule, a link or a formula needs."""
    names = with_sources([*native.inputs, *(rule.feature for rule in rules_of(spec))], spec.features)
    links = [(name, feature.at_most) for name, feature in spec.features.items() if feature.at_most]
    return with_sources([*names, *(name for link in links if set(link) & set(names) for name in link)], spec.features)


def bind_fields(
    spec: PackSpec, native: NativeModel, reference: Mapping[str, Sequence[Value]], place: str
) -> list[Field]:
    """`reference` holds a column for each of `field_names`, in that order."""
    names = list(reference)
    labelled = _labels_from_training(spec, native, names[: len(native.inputs)], place)
    fields = []
    for position, name in enumerate(names):
        feature = spec.features[name]
        categories: dict[Category, float] = {}
        if feature.is_category:
            seen = sorted({str(value) for value in reference[name] if category_key(value or "") not in MISSING_MARKS})
            barred = [label for rule in rules_of(spec) if rule.feature == name for label in rule.among or []]
            if position >= len(native.inputs):
                categories = _numbered(
                    feature.categories or {category_key(label): label for label in [*barred, *seen]}.values()
                )
            elif name in labelled:
                categories = _numbered(labelled[name])
                if position in native.takes_any_label:
                    others = filter(Field(name, feature, categories).is_unknown, [*(feature.categories or []), *seen])
                    categories = _numbered([*categories, *{category_key(label): label for label in others}.values()])
                # Applicants whom a rule always stops may never have reached training. They score as missing.
                unseen = [
                    label for label in barred if label in seen and Field(name, feature, categories).is_unknown(label)
                ]
                categories |= {label: -1.0 - number for number, label in enumerate(unseen)}
            else:
                categories = _numbers_as_categories(name, [*seen, *native.categorical_codes.get(position, [])], place)
        fields.append(Field(name, feature, categories))
        _check_categories_named(fields[-1], spec, place)
    return fields


def _numbered(labels: Iterable[Category]) -> dict[Category, float]:
    return {label: float(code) for code, label in enumerate(labels)}


def _labels_from_training(
    spec: PackSpec, native: NativeModel, inputs: list[str], place: str
) -> dict[str, Sequence[Category]]:
    """Each category input's labels by code: from the model where it kept them, else from the pack."""
    declared = [name for name in inputs if spec.features[name].is_category]
    from_pack: dict[str, Sequence[Category]] = {
        name: labels for name in declared if (labels := spec.features[name].categories)
    }
    if not native.category_lists:
        return from_pack | {inputs[position]: labels for position, labels in native.labels.items()}
    declared = [name for name in declared if not spec.features[name].one_hot]
    for names in (declared, [name for name in declared if name not in from_pack]):
        if len(names) == len(native.category_lists):
            return from_pack | dict(zip(names, native.category_lists, strict=True))
    samples = "; ".join(", ".join(map(str, labels[:3])) for labels in native.category_lists)
    raise InputError(
        f"{place}: the model was trained with {len(native.category_lists)} category columns ({samples}), but "
        f'{len(declared)} of its inputs have unit = "category". Give that unit to exactly those columns, and '
        "list `categories` for any other that the model takes as codes 0, 1, 2…"
    )


def _numbers_as_categories(name: str, seen: Iterable[str | int], place: str) -> dict[Category, float]:
    try:
        return {code: code for code in sorted(set(map(float, seen)))}
    except ValueError as error:
        raise InputError(
            f"{place}: the model knows “{name}” only by number, but the reference has labels. "
            f"List them under `features.{name}.categories` in the order of their codes 0, 1, 2…"
        ) from error


def _check_categories_named(field: Field, spec: PackSpec, place: str) -> None:
    named = {
        f"rules.{number}.among": rule.among
        for number, rule in enumerate(rules_of(spec), 1)
        if rule.feature == field.name
    }
    if isinstance(field.spec.better, list):
        named[f"features.{field.name}.better"] = field.spec.better
    named[f"features.{field.name}.targets"] = field.spec.targets
    for key, labels in named.items():
        for label in labels or []:
            if field.spec.is_category and field.canonical(label) not in field.categories:
                known = list(map(str, field.categories))
                raise InputError(
                    f"{place}: `{key}` has “{label}”, which is no category of “{field.name}” "
                    f"({', '.join(known[:8])}). Correct it.{suggestion(label, known)}"
                )
