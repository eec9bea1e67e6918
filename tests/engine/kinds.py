"""The lender of `tests.support` with a model of each other kind, and that model's own library as the judge."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np
import pandas as pd
import skops.io
import xgboost
from sklearn import ensemble, linear_model, preprocessing, tree
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from engine.pack import Pack
from tests.support import Lender, loans

NUMBERS = ["debt", "income", "late", "history"]


@dataclass(frozen=True)
class Trained:
    file: str
    content: bytes
    predict: Callable[[pd.DataFrame], np.ndarray]

    def save_model(self, path):
        path.with_name(self.file).write_bytes(self.content)


class Owner(Lender):
    def predict(self, frame):
        inputs = frame[list(self.reference)].astype(self.reference.dtypes.to_dict())
        return np.asarray(self.booster.predict(inputs), np.float64)

    @property
    def model(self):
        return Pack.open(self.folder).explainer().policy.model


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@cache
def applicants():
    """A lender's rows, with an outcome and a cost to learn from."""
    with TemporaryDirectory() as folder:
        lender = loans(Path(folder), rows=900, cases=24)
    risk, random = lender.predict(lender.reference), np.random.default_rng(0)
    return lender, random.random(len(risk)) < risk, random.gamma(8, 20 + 60 * risk)


def boosted(file="model.json", rounds=15, missing=np.nan, **settings):
    def fit(frame, bad, cost):
        params = {"objective": "binary:logistic", "max_depth": 4, "nthread": 1, "max_cat_to_onehot": 1} | settings
        target = bad if "logi" in params["objective"] else cost
        booster = xgboost.train(
            params, xgboost.DMatrix(frame, target, enable_categorical=True, missing=missing), rounds
        )
        return Trained(
            file,
            bytes(booster.save_raw(file.partition(".")[2])),
            lambda rows: booster.predict(xgboost.DMatrix(rows, enable_categorical=True, missing=missing)),
        )

    return fit


def dumped(estimator):
    score = (lambda rows: estimator.predict_proba(rows)[:, 1]) if is_classifier(estimator) else estimator.predict
    return Trained("model.skops", skops.io.dumps(estimator), score)


def scikit(estimator, calibrate=None):
    def fit(frame, bad, cost):
        fitted = estimator.fit(frame, bad if is_classifier(estimator) else cost)
        if calibrate:
            fitted = CalibratedClassifierCV(FrozenEstimator(fitted), method=calibrate).fit(frame, bad)
        return dumped(fitted)

    return fit


def piped(estimator, *numeric, encoder=None, passed="drop"):
    encoder = encoder or preprocessing.OneHotEncoder(handle_unknown="ignore")
    branches = [(encoder, ["home"]), *([(make_pipeline(*numeric), NUMBERS[::-1])] if numeric else [])]
    return make_pipeline(make_column_transformer(*branches, remainder=passed), estimator)


def standardised(estimator, **options):
    return piped(estimator, SimpleImputer(add_indicator=True), preprocessing.StandardScaler(), **options)


SCORECARD = """feature,bin,points
base,,12
debt,<20,0
debt,"[20, 40]",15
debt,"(40, 55)",32
debt,>=55,50
income,per unit,-0.0004
income,missing,-9
late,<=0,0
late,>0,17
history,-7,6
history,"(-inf, 30)",9
history,"[30, 70)",-4
history,other,3
home,Rent|Other,14
home,Own,-8
home,Mortgage,0
home,missing,5
"""


def by_the_scorecard(rows):
    debt = np.select([rows.debt < 20, rows.debt <= 40, rows.debt < 55], [0, 15, 32], 50)
    history = np.select([rows.history == -7, rows.history < 30, rows.history < 70], [6, 9, -4], 3)
    home = rows.home.astype(object).map({"Rent": 14, "Other": 14, "Own": -8, "Mortgage": 0}).fillna(5)
    return 12 + debt + (-0.0004 * rows.income).fillna(-9) + 17 * (rows.late > 0) + history + home


SMALL = {"n_estimators": 8, "max_depth": 5, "random_state": 0}
HISTOGRAM = {"max_iter": 12, "max_leaf_nodes": 8}
EXACT = {
    "xgboost": boosted(),
    "xgboost ubj": boosted("model.ubj", max_cat_to_onehot=8),
    "xgboost dart": boosted(booster="dart", rate_drop=0.4),
    "xgboost forest": boosted(rounds=2, num_parallel_tree=4, subsample=0.7),
    "xgboost pruned": boosted(gamma=6),
    "xgboost tweedie": boosted(objective="reg:tweedie"),
    "xgboost squared error": boosted(objective="reg:squarederror"),
    "xgboost logitraw": boosted(objective="binary:logitraw"),
    "histogram": scikit(ensemble.HistGradientBoostingClassifier(**HISTOGRAM)),
    "histogram gamma": scikit(ensemble.HistGradientBoostingRegressor(loss="gamma", **HISTOGRAM)),
    "boosting": scikit(standardised(ensemble.GradientBoostingClassifier(**SMALL))),
    "boosting exponential": scikit(
        piped(
            ensemble.GradientBoostingClassifier(loss="exponential", **SMALL),
            SimpleImputer(),
            preprocessing.RobustScaler(),
        )
    ),
    "forest": scikit(piped(ensemble.RandomForestClassifier(**SMALL), passed="passthrough")),
    "extra trees": scikit(piped(ensemble.ExtraTreesRegressor(**SMALL), preprocessing.MinMaxScaler())),
    "tree": scikit(
        piped(tree.DecisionTreeClassifier(max_depth=6), encoder=preprocessing.OrdinalEncoder(), passed="passthrough")
    ),
    "logistic": scikit(standardised(linear_model.LogisticRegression())),
    "poisson": scikit(
        standardised(
            linear_model.PoissonRegressor(),
            encoder=make_pipeline(SimpleImputer(strategy="most_frequent"), preprocessing.OneHotEncoder(drop="first")),
        )
    ),
    "gamma": scikit(standardised(linear_model.GammaRegressor(alpha=0.01))),
    "least squares": scikit(piped(linear_model.Ridge(), SimpleImputer(), preprocessing.MaxAbsScaler())),
    "lightgbm in a pipeline": scikit(standardised(lightgbm.LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1))),
    "xgboost in a sparse pipeline": scikit(
        make_pipeline(
            make_column_transformer(
                (preprocessing.OneHotEncoder(), ["home"]), remainder="passthrough", sparse_threshold=1
            ),
            xgboost.XGBClassifier(n_jobs=1, **SMALL),
        )
    ),
    "platt forest": scikit(piped(ensemble.RandomForestClassifier(**SMALL), passed="passthrough"), "sigmoid"),
    "isotonic": scikit(ensemble.HistGradientBoostingClassifier(**HISTOGRAM), "isotonic"),
    "isotonic forest": scikit(piped(ensemble.RandomForestClassifier(**SMALL), passed="passthrough"), "isotonic"),
    "platt logistic": scikit(standardised(linear_model.LogisticRegression()), "sigmoid"),
    "platt exponential": scikit(
        standardised(ensemble.GradientBoostingClassifier(loss="exponential", **SMALL)), "sigmoid"
    ),
    "platt lightgbm": scikit(standardised(lightgbm.LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1)), "sigmoid"),
    "scorecard": lambda *_: Trained("model.csv", SCORECARD.encode(), by_the_scorecard),
}
if "categorical_features" in ensemble.RandomForestClassifier().get_params():
    EXACT |= {
        "forest of categories": scikit(ensemble.RandomForestClassifier(categorical_features=["home"], **SMALL)),
        "extra trees of categories": scikit(ensemble.ExtraTreesRegressor(categorical_features=["home"], **SMALL)),
        "tree of categories": scikit(tree.DecisionTreeClassifier(categorical_features="from_dtype", max_depth=7)),
    }
ESTIMATED = {
    "platt xgboost": scikit(standardised(xgboost.XGBClassifier(n_jobs=1, **SMALL)), "sigmoid"),
    "splines": scikit(piped(linear_model.LogisticRegression(), SimpleImputer(), preprocessing.SplineTransformer())),
    "mean of folds": scikit(CalibratedClassifierCV(standardised(linear_model.LogisticRegression()), cv=2)),
}


@cache
def trained(kind):
    lender, bad, cost = applicants()
    return (EXACT | ESTIMATED)[kind](lender.reference, bad, cost)


def owner(folder, model, declined=0.4, **settings):
    """`model` is the name of a kind, or something trained on `applicants`."""
    lender, model = applicants()[0], trained(model) if isinstance(model, str) else model
    features = {name: dict(feature) for name, feature in lender.spec["features"].items()}
    made = Owner(folder, model, lender.reference, lender.cases, lender.spec | {"features": features})
    scores = np.unique(made.predict(lender.reference))
    at = min(np.searchsorted(scores, np.quantile(made.predict(lender.reference), 1 - declined)), len(scores) - 1)
    entry = lender.spec["models"][0] | {"file": model.file, "cutoff": float(scores[at - 1 : at + 1].mean())}
    return made.save(models=[entry | settings])
