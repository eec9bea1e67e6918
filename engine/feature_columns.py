"""A table's columns as the pack's features, with one-hot columns gathered and derived features worked out."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from engine.derived import as_values, formulas
from engine.parsing import CellReader, flag_of, parse_value, reproduces
from engine.schema import FeatureSpec, PackSpec, Value


def feature_headings(spec: PackSpec) -> dict[str, str]:
    """The columns that may hold features, by our names for them."""
    names = [column for name, feature in spec.features.items() for column in (name, *feature.one_hot.values())]
    return {name: spec.columns.get(name, name) for name in names}


def number_columns(spec: PackSpec) -> list[str]:
    return [name for name, feature in spec.features.items() if not feature.is_category]


def lacking(spec: PackSpec, needed: Iterable[str], found: Iterable[str]) -> list[str]:
    """The columns to ask for. A derived feature needs none of its own, since its sources are among the needed."""
    present = set(found)
    return [name for name in needed if name not in present and not spec.features[name].derived]


def read_features(spec: PackSpec, cells: CellReader) -> dict[str, list[Value]]:
    """Those that the table gives or implies. A row that contradicts itself is noted in `cells.problems`."""
    present = cells.table.positions
    columns: dict[str, list[Value]] = {}
    for name, feature in spec.features.items():
        hot = set(feature.one_hot.values())
        # With two baselines, the columns do not say which of them a row has.
        if (
            hot
            and len(feature.categories or []) <= len(hot) + 1
            and hot <= set(present)
            and (name in hot or name not in present)
        ):
            columns[name] = _gathered(feature, cells)
        elif name in present:
            columns[name] = cells.read(name, partial(parse_value, feature, decimal=cells.decimal))
    for name, formula in formulas(spec.features).items():
        if all(source in columns for source in formula.sources):
            worked_out = as_values(
                formula({source: np.array(columns[source], np.float64) for source in formula.sources})
            )
            for row, (given, value) in enumerate(zip(columns.get(name, ()), worked_out, strict=False)):
                if given not in (None, value) and (value is None or not reproduces(float(given or 0), float(value))):
                    result = "no value" if value is None else f"{value:.8g}"
                    problem = f"it is {given}, but {formula.text} gives {result}. Correct the row or the formula."
                    cells.problems.setdefault(row, f"{cells.table.locate(row, name)}: {problem}")
            columns[name] = worked_out
    return {name: columns[name] for name in spec.features if name in columns}


def _gathered(feature: FeatureSpec, cells: CellReader) -> list[Value]:
    baseline = [label for label in feature.categories or [] if label not in feature.one_hot]
    names = list(feature.one_hot.values())
    column: list[Value] = []
    for row, flags in enumerate(zip(*(cells.read(name, flag_of) for name in names), strict=True)):
        labels = [label for label, is_set in zip(feature.one_hot, flags, strict=True) if is_set] or baseline
        if len(labels) != 1:
            problem = f"{len(labels)} of {', '.join(names)} are set. Set {'at most' if baseline else 'exactly'} one."
            cells.problems.setdefault(row, f"{cells.table.locate(row, names[0])}: {problem}")
        column.append(labels[0] if labels else None)
    return column
