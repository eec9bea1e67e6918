"""What a model and its data show about each feature."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError, suggestion
from engine.files import Source, read_file
from engine.formats import NativeModel
from engine.formats.opening import open_native
from engine.limits import FEATURES, within
from engine.parsing import MISSING_MARKS, CellReader, category_key, is_number, parse_number, text_of
from engine.schema import InputSpec, Scoring
from engine.tables import Table, heading_key, open_table
from workflows.drafting import guesses
from workflows.drafting.relations import correlated_groups, find_formulas, one_hot_sets

SAMPLE_ROWS = 5000
BASELINE = "other"


@dataclass(frozen=True)
class Survey:
    model: Source
    data: Source
    native: NativeModel
    sector: str
    settings: InputSpec
    inputs: Sequence[str] | None
    """The columns in order, if the model does not name them."""
    features: dict[str, dict[str, Any]]
    """Each one's keys for pack.toml."""
    groups: list[list[str]] = field(default_factory=list)
    uncoded: list[str] = field(default_factory=list)
    """Categories that the model knows only by number, in an order that cannot be guessed."""

    def having(self, key: str) -> list[str]:
        return [name for name, feature in self.features.items() if key in feature]


def survey(
    model_path: Path,
    data_path: Path,
    sector: str | None = None,
    inputs: Sequence[str] | None = None,
    settings: InputSpec | None = None,
) -> Survey:
    model, data = (Source(read_file(path), str(path)) for path in (model_path, data_path))
    settings = settings or InputSpec()
    native = open_native(model, Scoring(), settings)
    within(len(native.inputs), FEATURES, "features", model.place, "Use a model with fewer")
    sector = sector or ("insurance" if native.link.name == "log" else "credit")
    table = open_table(data.content, data.place, inputs or native.inputs, settings.encoding)
    if not table.rows:
        raise InputError(f"{data.place}: there are no rows under the header. Add past applicants.")
    names = _input_names(native, table, inputs, model.place)
    table = table.matched({name: name for name in (*names, *_other_headings(table, names))})
    texts = {name: _labels(table, name) for name in table.positions}
    expanded = _expanded(table, names, texts)

    is_coded = {names[at] for at in native.categorical_codes}
    worded = {name for name, labels in texts.items() if _are_words(labels)}
    categories = [name for name in names if name in is_coded | worded]
    # LightGBM keeps the labels of ordered and unused category columns too, but not whose they are.
    for labels in native.category_lists[:] if len(categories) < len(native.category_lists) else ():
        known = set(map(category_key, labels))
        categories += [n for n in names if n not in categories and set(map(category_key, texts.get(n, ()))) == known][
            :1
        ]
    numbers = _numbers(table, settings, [name for name in table.positions if name not in {*categories, *worded}], names)
    own = {name: numbers[name] for name in names if name in numbers}
    gathered = one_hot_sets(own)
    hot = {
        column: prefix
        for sets in (gathered, expanded)
        for prefix, members in sets.items()
        for column in members.values()
    }
    own = {name: column for name, column in own.items() if name not in hot}
    formulas = find_formulas(own, {name: column for name, column in numbers.items() if name not in names})

    features: dict[str, dict[str, Any]] = {}
    for name in dict.fromkeys([*(hot.get(n, n) for n in names), *(s for f in formulas.values() for s in f.sources)]):
        feature: dict[str, Any] = {"label": guesses.label_of(name), "unit": "category"}
        if name in gathered:
            has_baseline = not np.sum([numbers[column] for column in gathered[name].values()], axis=0).all()
            baseline = BASELINE if BASELINE not in map(category_key, gathered[name]) else "none of these"
            feature |= {"categories": [*gathered[name], *[baseline] * has_baseline], "one_hot": gathered[name]}
        elif name in expanded:
            feature |= {"categories": sorted({*texts[name], *expanded[name]}), "one_hot": expanded[name]}
        elif name not in categories:
            feature |= _of_a_number(name, numbers[name], formulas[name].text if name in formulas else None)
        features[name] = feature

    def is_protected(name: str) -> bool:
        sources = formulas[name].sources if name in formulas else ()
        return guesses.is_likely_protected(name, sector) or any(map(is_protected, sources))

    for name in filter(is_protected, features):
        features[name]["protected"] = True
    free = {name: column[:: len(column) // SAMPLE_ROWS + 1] for name, column in own.items() if not is_protected(name)}
    groups = correlated_groups(free)
    groups += [[name] for name in features if name not in free]
    labelled = {names[at] for at in native.labels} | set(categories if native.category_lists else ())
    uncoded = [name for name in categories if name in worded and name not in labelled]
    return Survey(model, data, native, sector, settings, None if native.is_named else names, features, groups, uncoded)


def _input_names(native: NativeModel, table: Table, inputs: Sequence[str] | None, place: str) -> list[str]:
    """The data's own spelling where the library changed it."""
    if native.is_named and inputs:
        raise InputError(f"{place}: names its own inputs. Leave out the list of inputs.")
    if native.is_named:
        spelled = {native.input_name(heading): heading for heading in table.header}
        return [spelled.get(name, name) for name in native.inputs]
    if not inputs and set(native.inputs) <= set(table.header):
        return list(native.inputs)
    if len(inputs or ()) != len(native.inputs):
        raise InputError(
            f"{place}: was trained without column names. List its {len(native.inputs)} inputs in the order of "
            f"training, as in --inputs {','.join(table.header[:3])}…"
        )
    return list(inputs or ())


def _other_headings(table: Table, names: Sequence[str]) -> list[str]:
    uses = Counter(map(heading_key, [*table.header, *names]))
    return [heading for heading in table.header if heading and uses[heading_key(heading)] == 1]


def _labels(table: Table, name: str) -> set[str]:
    texts = filter(None, map(text_of, set(table.column(name))))
    return {text for text in texts if text.casefold() not in MISSING_MARKS}


def _are_words(labels: set[str]) -> bool:
    some = sorted(labels)[:: len(labels) // 200 + 1]
    return 2 * sum(map(is_number, some)) < len(some)


def _expanded(table: Table, names: Sequence[str], texts: Mapping[str, set[str]]) -> dict[str, dict[str, str]]:
    """One-hot inputs such as home_Rent, for which the data has the column `home`."""
    found: dict[str, dict[str, str]] = {}
    problems = []
    for name in (name for name in names if name not in table.positions):
        spelled = {
            heading_key(f"{heading}_{label}"): (heading, label)
            for heading in texts
            if heading not in names and heading_key(name).startswith(heading_key(heading))
            for label in texts[heading]
        }
        if match := spelled.get(heading_key(name)):
            found.setdefault(match[0], {})[match[1]] = name
        else:
            hint = suggestion(name, set(table.header) - set(names))
            problems.append(f"{table.place}: there is no column “{name}”, which the model takes. Add it.{hint}")
    if problems:
        raise InputError("\n".join(problems))
    return found


def _numbers(table: Table, settings: InputSpec, columns: Sequence[str], inputs: Sequence[str]) -> dict[str, Floats]:
    """A bad cell matters only in a column that the model takes."""
    cells = CellReader(table, settings, [name for name in columns if name in inputs])

    def read(name: str) -> Floats:
        return np.array(cells.read(name, lambda cell: parse_number(cell, cells.decimal)), np.float64)

    numbers = {name: read(name) for name in columns if name in inputs}
    cells.refuse_problems()
    return numbers | {name: read(name) for name in columns if name not in inputs}


def _of_a_number(name: str, column: Floats, formula: str | None) -> dict[str, Any]:
    codes = [] if formula else guesses.special_codes(column)
    quantities = column[~np.isnan(column) & ~np.isin(column, codes)]
    keys: dict[str, Any] = {"unit": guesses.unit_of(name, quantities)}
    if formula:
        return keys | {"derived": formula}
    special = {"special": {str(text_of(code)): f"code {text_of(code)}" for code in codes}} if codes else {}
    return keys | guesses.grid_of(quantities) | special
