"""Following each input through a pipeline's steps, to the columns that its estimator takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_array

Array = np.typing.NDArray[Any]
ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)


@dataclass(frozen=True)
class Strand:
    """A column at some step, as a function of one input's own values."""

    source: int
    of: Callable[[Array], Array] = np.asarray
    is_original: bool = True
    """Apart from gaps that were filled, it still holds those values."""

    def then(self, step: Callable[[Array], Array], keeps_values: bool = False) -> "Strand":
        return replace(self, of=lambda values: step(self.of(values)), is_original=self.is_original and keeps_values)


class Tracer:
    """Where a step cannot be followed, its columns are None. Other branches are still searched for categories."""

    def __init__(self) -> None:
        self.categories: dict[int, Array] = {}
        """By input, what its encoder met in training. That may include a missing value."""
        self.is_sparse = False
        """Whether the steps so far give a sparse matrix."""

    def through(self, step: Any, strands: Sequence[Strand] | None) -> list[Strand] | None:
        if strands is None:
            return None
        if step is None or step == "passthrough" or _only_passes(step):
            return list(strands)
        if type(step) is Pipeline:
            for _, part in step.steps:
                strands = self.through(part, strands)
            return strands  # type: ignore[return-value]
        if type(step) is ColumnTransformer:
            return self._side_by_side(step, strands)
        if type(step) is SimpleImputer and pd.isna(step.missing_values):
            return _imputed(step, strands)
        if type(step) in SCALERS and not getattr(step, "clip", False):
            return [strand.then(partial(_scaled, step, at)) for at, strand in enumerate(strands)]
        if type(step) in ENCODERS and all(strand.is_original for strand in strands):
            for strand, met in zip(strands, step.categories_, strict=True):
                self.categories.setdefault(strand.source, met)
            self.is_sparse = getattr(step, "sparse_output", False)
            return [column for at, strand in enumerate(strands) for column in _encoded(step, at, strand)]
        return None

    def _side_by_side(self, step: Any, strands: Sequence[Strand]) -> list[Strand] | None:
        branches = [
            self.through(part, [strands[at] for at in taken])
            for name, part, _ in step.transformers_
            if part != "drop" and len(taken := step._transformer_to_input_indices[name])
        ]
        self.is_sparse = step.sparse_output_
        if step.transformer_weights or None in branches:
            return None
        return [strand for branch in branches for strand in branch or []]


def _only_passes(step: Any) -> bool:
    return type(step) is preprocessing.FunctionTransformer and getattr(step.func, "func", step.func) in (
        None,
        check_array,
    )


def _imputed(step: Any, strands: Sequence[Strand]) -> list[Strand]:
    def fill(value: object, values: Array) -> Array:
        return np.where(pd.isna(values), np.array(value, values.dtype), values)

    # A column that was empty in training has no statistic, and is dropped.
    pairs = zip(strands, step.statistics_, strict=True)
    filled = [strand.then(partial(fill, value), keeps_values=True) for strand, value in pairs if not pd.isna(value)]
    flagged = step.indicator_.features_ if step.add_indicator else []
    return filled + [strands[at].then(lambda values: pd.isna(values).astype(float)) for at in flagged]


def _scaled(step: Any, at: int, values: Array) -> Array:
    """The library's own operations in its own order, so that the last digit is the same."""
    numbers: Array = values.astype(np.float64)
    if type(step) is preprocessing.MinMaxScaler:
        return np.asarray(numbers * step.scale_[at] + step.min_[at])
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    numbers = numbers if centre is None else numbers - centre[at]
    return numbers if step.scale_ is None else np.asarray(numbers / step.scale_[at])


def _encoded(step: Any, at: int, strand: Strand) -> list[Strand]:
    """The encoder itself is asked, so that dropped and infrequent categories come out as they do in production."""
    widths = step._n_features_outs if type(step) is preprocessing.OneHotEncoder else [1] * len(step.categories_)
    first, met = sum(widths[:at]), step.categories_[at]
    tables: list[Array] = []

    def encode(labels: Sequence[object]) -> Array:
        rows = pd.DataFrame({place: [known[0]] * len(labels) for place, known in enumerate(step.categories_)})
        rows[at] = pd.Series(labels, dtype=object if met.dtype.kind in "OUb" else float)
        rows.columns = getattr(step, "feature_names_in_", rows.columns)
        output = step.transform(rows)
        dense = output.toarray() if hasattr(output, "toarray") else np.asarray(output, np.float64)
        return np.asarray(dense[:, first : first + widths[at]], np.float64)

    def column(place: int, values: Array) -> Array:
        if not tables:
            try:
                gap = encode([missing_mark(met)])
            except ValueError:
                gap = np.zeros((1, widths[at]))  # Such a row is never scored.
            tables.append(np.concatenate([encode(met.tolist()), gap]))
        # The last row serves whatever is not among the categories.
        return np.asarray(tables[0][pd.Index(met, object).get_indexer(pd.Index(values, object)), place])

    return [strand.then(partial(column, place)) for place in range(widths[at])]


def missing_mark(met: Array) -> object:
    """To an encoder, None and NaN are different categories."""
    return None if any(label is None for label in met) else np.nan
