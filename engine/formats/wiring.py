"""Connecting a pack's features to a model's inputs: by name, through one-hot columns, and with an offset."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError, suggestion
from engine.formats import NativeModel
from engine.formats.folding import Column, folded
from engine.formats.terms import Terms, added, linear
from engine.schema import FeatureSpec, Scoring


class Wired(NativeModel):
    """The same model, with the pack's features as its inputs."""

    def __init__(self, inner: NativeModel, features: Mapping[str, FeatureSpec], scoring: Scoring, place: str) -> None:
        self._inner = inner
        self.library, self.link, self.precision, self.rounds = inner.library, inner.link, inner.precision, inner.rounds
        self.category_lists = inner.category_lists
        feeds = _feeds(inner, features, scoring, place)
        self.inputs = list(dict.fromkeys([*(name for name, _ in feeds), *filter(None, [scoring.offset])]))
        position = {name: at for at, name in enumerate(self.inputs)}
        self._sources = np.array([position[name] for name, _ in feeds])
        self._hot = {at: code for at, (_, code) in enumerate(feeds) if code is not None}
        self._categories = {
            position[name]: len(features[name].categories or []) for name, code in feeds if code is not None
        }
        self._offset = position[scoring.offset] if scoring.offset else None
        self.categorical_codes = {int(self._sources[at]): codes for at, codes in inner.categorical_codes.items()}
        self.labels = {int(self._sources[at]): labels for at, labels in inner.labels.items()}
        self.takes_any_label = [int(self._sources[at]) for at in inner.takes_any_label]
        if scoring.offset and inner.link.is_calibrated:
            raise InputError(f"{place}: an `offset` cannot be added to a calibrated model. Remove it.")

    def terms(self) -> Terms | None:
        terms = self._inner.terms()
        if terms and self._hot:
            columns = [
                Column(source, partial(_is_code, self._hot[at]) if at in self._hot else np.asarray)
                for at, source in enumerate(self._sources.tolist())
            ]
            terms = folded(terms, columns, self._categories)
        return added([terms, linear(0, {self._offset: 1.0})]) if terms and self._offset is not None else terms

    def needs_value(self, position: int, row: Floats) -> bool:
        # Which columns were set for a gap in a one-hot field is something that only the model's owner knows.
        if position == self._offset or position in self._categories:
            return True
        return self._inner.needs_value(self._sources.tolist().index(position), self._widened(row[None])[0])

    def predict(self, values: Floats) -> Floats:
        output = self._inner.predict(self._widened(values))
        return output if self._offset is None else self.link.output(self.link.inverse(output) + values[:, self._offset])

    def _widened(self, values: Floats) -> Floats:
        if not self._hot:
            return values[:, : len(self._sources)]
        columns = values[:, self._sources]
        for at, code in self._hot.items():
            columns[:, at] = _is_code(code, columns[:, at])
        return columns


def _is_code(code: int, values: Floats) -> Floats:
    return np.asarray(values == code, np.float64)


def _feeds(
    inner: NativeModel, features: Mapping[str, FeatureSpec], scoring: Scoring, place: str
) -> list[tuple[str, int | None]]:
    """For each of the model's inputs, its feature and, for a one-hot column, the code of the category that sets it."""
    if scoring.inputs and (inner.is_named or len(scoring.inputs) != len(inner.inputs)):
        problem = "names its own inputs. Remove it" if inner.is_named else f"takes {len(inner.inputs)}. List them all"
        raise InputError(f"{place}: `inputs` lists {len(scoring.inputs)} columns, but the model {problem}.")
    offered: dict[str, list[tuple[str, int | None]]] = {}
    for name, feature in features.items():
        hot = {column: (feature.categories or []).index(label) for label, column in feature.one_hot.items()}
        for column in hot or [name]:
            offered.setdefault(column if scoring.inputs else inner.input_name(column), []).append(
                (name, hot.get(column))
            )
    names, feeds, problems = scoring.inputs or inner.inputs, [], []
    for position, model_name in enumerate(names):
        matches = offered.get(model_name, [])
        if not matches and not (inner.is_named or scoring.inputs):
            problems.append("the model's inputs have no names. List them in order as `inputs` under [[models]].")
        elif not matches:
            hint = suggestion(model_name, set(offered) - set(names))
            problems.append(f"the model takes “{model_name}”. Add a [features.{model_name}] table.{hint}")
        elif len(matches) > 1:
            clashing = " and ".join(name for name, _ in matches)
            problems.append(f"the model cannot tell the features {clashing} apart. Keep one.")
        elif names.count(model_name) > 1:
            problems.append(f"the model takes “{model_name}” twice. Give each input a name of its own.")
        elif position in inner.categorical_codes and matches[0][1] is not None:
            problems.append(f"the model takes “{model_name}” as a category, not as a one-hot column. Give it a table.")
        elif position in inner.categorical_codes and not features[matches[0][0]].is_category:
            problems.append(f'the model takes “{model_name}” as a category. Give it unit = "category".')
        feeds += matches
    if problems:
        raise InputError("\n".join(f"{place}: {problem}" for problem in dict.fromkeys(problems)))
    return feeds
