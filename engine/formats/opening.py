"""Choosing the adapter for a model file. A library is imported only when a file needs it."""

import re
from importlib.util import find_spec

from engine.errors import InputError
from engine.files import Source
from engine.formats import NativeModel
from engine.schema import InputSpec, Scoring

CONVERSION = """where it was made, run:
    import joblib, skops.io
    skops.io.dump(joblib.load("{name}"), "model.skops")
For LightGBM or XGBoost, call the booster's save_model("model.txt") or save_model("model.json") instead."""
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".sav")


def open_native(model: Source, scoring: Scoring, settings: InputSpec) -> NativeModel:
    content, name = model.content.removeprefix(b"\xef\xbb\xbf"), re.split(r"[/\\]", model.place)[-1]
    if content.startswith(b"\x80") or name.lower().endswith(_PICKLE_SUFFIXES):
        raise InputError(
            f"{model.place}: is a pickle, which can run code and is never loaded. To convert it, "
            + CONVERSION.format(name=name)
        )
    is_xgboost = content[:100].lstrip().startswith(b"{") and b"learner" in content
    is_lightgbm = bool(re.match(rb"tree\r?\n", content))
    if scoring.missing is not None and not is_xgboost:
        raise InputError(f"{model.place}: `missing` is a setting of XGBoost files only. Remove it from pack.toml.")
    if isinstance(scoring.rounds, int) and not (is_xgboost or is_lightgbm):
        raise InputError(f"{model.place}: `rounds` is for LightGBM and XGBoost files only. Remove it from pack.toml.")
    if is_lightgbm:
        from engine.formats.lightgbm_text import LightGBMText

        return LightGBMText(content, model.place, scoring)
    if is_xgboost:
        if not find_spec("xgboost"):
            raise InputError(
                f'{model.place}: is an XGBoost model. Install the extra: pip install "contestable[xgboost]".'
            )
        from engine.formats.xgboost_json import XGBoostJson

        return XGBoostJson(content, model.place, scoring)
    if name.lower().endswith((".csv", ".tsv", ".xlsx")):
        from engine.formats.scorecard import Scorecard

        return Scorecard(model, settings)
    if content.startswith(b"PK\x03\x04"):
        from engine.formats.sklearn_model import SklearnModel

        return SklearnModel(model)
    raise InputError(
        f"{model.place}: is not a LightGBM text model, an XGBoost JSON or UBJ model, a skops file or a scorecard CSV. "
        "Save it as one of those, with the booster's save_model() or with skops.io.dump()."
    )
