"""scikit-learn's estimators as sums of terms over the columns that they take."""

from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, tree
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from engine.formats import Link
from engine.formats.node_tables import NodeTable, tree_terms
from engine.formats.terms import Terms, added, linear, scaled

HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
FORESTS = (
    *(ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    *(ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
)
SINGLE = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor, tree.ExtraTreeClassifier, tree.ExtraTreeRegressor)
LOGISTIC = (linear_model.LogisticRegression, linear_model.LogisticRegressionCV)
GLMS = (linear_model.PoissonRegressor, linear_model.GammaRegressor, linear_model.TweedieRegressor)
LEAST_SQUARES = (
    *(linear_model.LinearRegression, linear_model.Ridge, linear_model.Lasso, linear_model.ElasticNet),
    *(linear_model.RidgeCV, linear_model.LassoCV, linear_model.ElasticNetCV),
)
_LINKS = {"LogitLink": Link("logit"), "HalfLogitLink": Link("logit", 2.0), "LogLink": Link("log")}
_NODE_FIELDS = {
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left", "split_kind", "left_cat_bitset"),
    *("impurity", "n_node_samples", "weighted_n_node_samples"),
}
_BY_HASH = 2


def link_of(estimator: Any) -> Link:
    if type(estimator) in LOGISTIC:
        return Link("logit")
    if type(estimator) not in (*HISTOGRAM, *BOOSTING, *GLMS):
        return Link("identity")
    loss = estimator._base_loss if type(estimator) in GLMS else estimator._loss
    return _LINKS.get(type(loss.link).__name__, Link("identity"))


def terms_of(estimator: Any) -> Terms | None:
    """None for an estimator that is no such sum."""
    kind = type(estimator)
    if kind in (*LOGISTIC, *GLMS, *LEAST_SQUARES):
        weights = np.ravel(estimator.coef_).tolist()
        return linear(float(np.ravel(estimator.intercept_)[0]), dict(enumerate(weights)))
    if kind in HISTOGRAM:
        trees = tree_terms([_histogram_table(predictor) for (predictor,) in estimator._predictors], np.float64)
        return added([trees, linear(estimator._baseline_prediction.item())])
    if kind in (*FORESTS, *SINGLE):
        members = estimator.estimators_ if kind in FORESTS else [estimator]
        return scaled(tree_terms([_table(member) for member in members], np.float32), 1 / len(members))
    if kind in BOOSTING and (estimator.init_ == "zero" or type(estimator.init_) in (DummyClassifier, DummyRegressor)):
        trees = tree_terms([_table(member) for member in estimator.estimators_[:, 0]], np.float32)
        start = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_))).item()
        return added([scaled(trees, estimator.learning_rate), linear(start)])
    return None


def _table(member: Any) -> NodeTable:
    nodes = member.tree_
    if unknown := set(nodes.__getstate__()["nodes"].dtype.names) - _NODE_FIELDS:
        raise ValueError(f"its nodes have “{min(unknown)}”, which this version cannot read")
    value = nodes.value[:, 0, 1 if is_classifier(member) else 0]
    missing_left = nodes.missing_go_to_left.astype(np.bool_)
    categories = {at: _codes_left(nodes, at) for at in np.flatnonzero(getattr(nodes, "split_kind", 0) > 0).tolist()}
    children = nodes.children_left, nodes.children_right
    return NodeTable(*children, nodes.feature, nodes.threshold, missing_left, value, categories)


def _codes_left(nodes: Any, at: int) -> list[int]:
    """An extra tree keeps only a seed, from which a hash of each code gives its side."""
    bitset = nodes._left_cat_bitset[at]
    if nodes.split_kind[at] != _BY_HASH:
        return _members(bitset)
    seed, codes = int(bitset[0]), range(nodes._n_categories[nodes.feature[at]])
    return [code for code in codes if tree._utils._py_mix_uint32(seed ^ code) & 1]


def _members(bitset: Any) -> list[int]:
    return np.flatnonzero(np.unpackbits(bitset.view(np.uint8), bitorder="little")).tolist()


def _histogram_table(predictor: Any) -> NodeTable:
    nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
    is_split = nodes["is_leaf"] == 0
    categories = {
        at: _members(bitsets[nodes["bitset_idx"][at]])
        for at in np.flatnonzero(is_split & (nodes["is_categorical"] > 0)).tolist()
    }
    return NodeTable(
        np.where(is_split, nodes["left"].astype(np.int64), -1),
        nodes["right"].astype(np.int64),
        nodes["feature_idx"],
        nodes["num_threshold"],
        nodes["missing_go_to_left"] > 0,
        nodes["value"],
        categories,
    )
