"""A scikit-learn estimator or pipeline from a skops file. A classifier's output is the chance of its second class."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from engine.arrays import Floats
from engine.errors import InputError
from engine.files import Source
from engine.formats import FARTHEST, Link, NativeModel, as_label
from engine.formats.folding import Column, folded
from engine.formats.sklearn_boosters import booster_in, fed_sparsely
from engine.formats.sklearn_calibration import calibrated, is_rising
from engine.formats.sklearn_steps import ENCODERS, Array, Strand, Tracer, missing_mark
from engine.formats.sklearn_terms import FORESTS, HISTOGRAM, SINGLE, link_of, terms_of
from engine.formats.skops_file import load_estimator, parts_of
from engine.formats.terms import Terms


class SklearnModel(NativeModel):
    library = f"scikit-learn {sklearn.__version__}"

    def __init__(self, source: Source) -> None:
        self._place = source.place
        self._whole = whole = load_estimator(source)
        self._check_kind()
        self.is_named = hasattr(whole, "feature_names_in_")
        self.inputs = (
            list(whole.feature_names_in_) if self.is_named else [f"x{at}" for at in range(whole.n_features_in_)]
        )
        self._calibrator: Any = None
        tracer = Tracer()
        self._final, self._strands = self._unwrap(whole, tracer, [Strand(at) for at in range(len(self.inputs))])
        # By input, what each code stands for. The last entry is for a gap.
        self._decoded = {
            at: np.array([*met[~pd.isna(met)].tolist(), missing_mark(met)], object)
            for at, met in tracer.categories.items()
        }
        self.labels = {at: [as_label(label) for label in labels[:-1]] for at, labels in self._decoded.items()}
        self.categorical_codes = {at: [] for at in self.labels}
        if getattr(self._final, "n_outputs_", 1) > 1 or len(np.atleast_2d(getattr(self._final, "coef_", 0))) > 1:
            raise self._refusal("has several outputs. Train one for the output that decides")
        self._check_labels_followed()
        self._booster = booster_in(self._final, source.place)
        self._inner = None if self._strands is None else self._read_terms()
        if self._inner and tracer.is_sparse:
            self._inner = fed_sparsely(self._final, self._inner)
        self.link = self._link()
        if self._booster:
            self.precision, self.rounds = self._booster.precision, self._booster.rounds
        elif np.asarray(getattr(self._final, "coef_", 0.0)).dtype == np.float32:
            self.precision = 1e-5

    def terms(self) -> Terms | None:
        if self._inner is None or self._strands is None:
            return None
        columns = [Column(strand.source, partial(self._column, strand)) for strand in self._strands]
        return folded(self._inner, columns, {at: len(labels) for at, labels in self.labels.items()})

    def needs_value(self, position: int, row: Floats) -> bool:
        try:
            return not np.isfinite(self.predict(np.where(np.arange(len(row)) == position, np.nan, row)[None])).all()
        except InputError:
            return True

    def predict(self, values: Floats) -> Floats:
        columns = {at: self._original(at, column) for at, column in enumerate(values.clip(-FARTHEST, FARTHEST).T)}
        frame = pd.DataFrame({self.inputs[at]: pd.Series(column, dtype=column.dtype) for at, column in columns.items()})
        rows = frame if self.is_named else frame.to_numpy()
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                output = (
                    self._whole.predict_proba(rows)[:, 1] if is_classifier(self._whole) else self._whole.predict(rows)
                )
            return np.asarray(output, np.float64).reshape(len(values))
        except (ValueError, TypeError) as error:
            raise self._refusal(f"cannot score these values ({str(error).splitlines()[0]}). Check them") from error

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self._place}: the scikit-learn model {problem}.")

    def _check_kind(self) -> None:
        whole = self._whole
        if not (isinstance(whole, BaseEstimator) and hasattr(whole, "n_features_in_")):
            raise self._refusal(f"is a {type(whole).__name__} that has not been fitted. Save the fitted estimator")
        if is_classifier(whole) and not hasattr(whole, "predict_proba"):
            raise self._refusal("gives no probabilities. Wrap it in CalibratedClassifierCV")
        if is_classifier(whole) and (len(whole.classes_) != 2 or np.ndim(whole.classes_[0])):
            raise self._refusal("does not have just two classes. Train one for the outcome that decides")
        if not (is_classifier(whole) or is_regressor(whole)):
            raise self._refusal("is neither a classifier nor a regressor. Save the whole pipeline with its last step")

    def _check_labels_followed(self) -> None:
        """An encoder that was given codes for labels might take them all as unknown, and say nothing."""
        known = {label for labels in self.labels.values() for label in labels}
        for encoder, _ in parts_of(self._whole, ENCODERS):
            for met in getattr(encoder, "categories_", ()):
                if (words := [label for label in met if isinstance(label, str)]) and known.isdisjoint(words):
                    raise self._refusal(
                        f"encodes “{words[0]}” in a step that cannot be traced back to a column. Put its "
                        f"{type(encoder).__name__} in a ColumnTransformer at the start of the pipeline"
                    )

    def _unwrap(self, part: Any, tracer: Tracer, strands: list[Strand] | None) -> tuple[Any, list[Strand] | None]:
        """The estimator at the heart, and the columns that it takes if they can be followed."""
        if type(part) is Pipeline:
            for _, step in part.steps[:-1]:
                strands = tracer.through(step, strands)
            return self._unwrap(part.steps[-1][1], tracer, strands)
        if type(part) is FrozenEstimator:
            return self._unwrap(part.estimator, tracer, strands)
        if hasattr(part, "best_estimator_"):
            return self._unwrap(part.best_estimator_, tracer, strands)
        if type(part) is CalibratedClassifierCV:
            folds = part.calibrated_classifiers_
            is_one_map = len(folds) == 1 and self._calibrator is None and part.method in ("sigmoid", "isotonic")
            self._calibrator = folds[0].calibrators[0]
            final, strands = self._unwrap(folds[0].estimator, tracer, strands)
            return final, strands if is_one_map and is_rising(folds[0].calibrators[0]) else None
        if type(part) in HISTOGRAM:
            # It encodes its own categories, and moves them to the front.
            return part, tracer.through(part._preprocessor, strands)
        if type(part) in (*FORESTS, *SINGLE) and getattr(part, "is_categorical_", None) is not None:
            # Since scikit-learn 1.10 these do the same, and then put the columns back in their order.
            encoded = tracer.through(part._preprocessor, strands)
            places = np.argsort(np.argsort(~part.is_categorical_, kind="stable"))
            return part, encoded and [encoded[at] for at in places]
        members = [
            *getattr(part, "named_estimators_", {}).values(),
            getattr(part, "regressor_", None),
            getattr(part, "estimator_", None),
        ]
        for member in (member for member in members if member is not None):
            self._unwrap(member, tracer, strands)  # Only to learn the categories.
        return part, strands

    def _read_terms(self) -> Terms | None:
        if self._booster and self._calibrator and not hasattr(self._final, "decision_function"):
            return None  # The calibrator then magnifies the rounding of a single-precision probability.
        try:
            return self._booster.terms() if self._booster else terms_of(self._final)
        except ValueError as error:
            raise self._refusal(f"cannot be read faithfully: {error}") from error

    def _link(self) -> Link:
        own = self._booster.link if self._booster else link_of(self._final)
        if self._calibrator is None:
            return own
        return Link("identity") if self._inner is None else calibrated(own, self._calibrator)

    def _original(self, at: int, values: Floats) -> Array:
        """An input as it was in training."""
        if at not in self._decoded:
            return values
        labels: Array = self._decoded[at][np.where(values >= 0, values, -1).astype(np.int64)]
        return labels.astype(np.float64) if isinstance(self.labels[at][0], float) else labels

    def _column(self, strand: Strand, values: Floats) -> Floats:
        return strand.of(self._original(strand.source, values)).astype(np.float64)
