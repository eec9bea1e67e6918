"""LightGBM and XGBoost as the last step of a scikit-learn pipeline. Their own adapters read them."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.formats import NativeModel
from engine.formats.terms import Terms
from engine.schema import Scoring


def booster_in(estimator: Any, place: str) -> NativeModel | None:
    library = type(estimator).__module__.partition(".")[0]
    booster: NativeModel
    if library == "lightgbm":
        from engine.formats.lightgbm_text import LightGBMText

        booster = LightGBMText(estimator.booster_.model_to_string().encode(), place, Scoring())
    elif library == "xgboost":
        from engine.formats.xgboost_json import XGBoostJson

        missing = None if np.isnan(estimator.missing) else estimator.missing
        booster = XGBoostJson(bytes(estimator.get_booster().save_raw("json")), place, Scoring(missing=missing))
    else:
        return None
    if booster.categorical_codes or booster.category_lists:
        raise InputError(
            f"{place}: its {type(estimator).__name__} splits categories itself, which cannot be followed through a "
            "pipeline. Encode them in an earlier step, or save the booster alone with save_model()."
        )
    return booster


def fed_sparsely(estimator: Any, terms: Terms) -> Terms:
    """A sparse matrix leaves its zeros out, and XGBoost takes what is left out as missing."""
    if not type(estimator).__module__.startswith("xgboost."):
        return terms
    return replace(
        terms,
        edges=lambda position: np.append(terms.edges(position), [np.nextafter(0, -1), 0.0]),
        goes_left=lambda nodes, values: terms.goes_left(nodes, np.where(values == 0, np.nan, values)),
    )
