"""Loading a skops file: only types on a fixed list, and only from the version of scikit-learn that is installed."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
import skops.io
from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
from sklearn.tree._tree import Tree

from engine.errors import InputError
from engine.files import Source
from engine.limits import check_size, check_trees

# Besides scikit-learn's own estimators and numpy's arrays and functions, which skops itself trusts.
TRUSTED = (
    "builtins.bytearray",
    "collections.OrderedDict",
    "collections.defaultdict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    *("numpy.dtype", "numpy.number", "numpy.integer", "numpy.floating", "builtins.object"),
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    *("scipy.interpolate._bsplines.BSpline", "scipy.interpolate._bsplines._BSpline"),
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn._loss.loss.HalfTweedieLossIdentity",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    *(f"sklearn.feature_selection._univariate_selection.{name}" for name in ("chi2", "f_classif", "f_regression")),
    *(
        f"sklearn.metrics._classification.{name}"
        for name in ("accuracy_score", "brier_score_loss", "f1_score", "log_loss")
    ),
    *(f"sklearn.metrics._ranking.{name}" for name in ("average_precision_score", "roc_auc_score")),
    *(f"sklearn.metrics._regression.{name}" for name in ("mean_absolute_error", "mean_squared_error", "r2_score")),
    *("sklearn.metrics._scorer._PassthroughScorer", "sklearn.metrics._scorer._Scorer"),
    *("sklearn.metrics._dist_metrics.EuclideanDistance64", "sklearn.neighbors._kd_tree.KDTree"),
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
)
_VERSION = re.compile(r'"_sklearn_version":\s*\{[^{}]*?"content":\s*"\\"([^"\\]+)')


def load_estimator(source: Source) -> Any:
    try:
        with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
            check_size(sum(entry.file_size for entry in archive.infolist()), source.place)
            versions = set(_VERSION.findall(archive.read("schema.json").decode()))
        if others := versions - {sklearn.__version__}:
            raise InputError(
                f"{source.place}: was saved by scikit-learn {min(others)}, but this is scikit-learn "
                f"{sklearn.__version__}, which may score it differently. Fit and save it with the same version."
            )
        if strangers := sorted(set(skops.io.get_untrusted_types(data=source.content)) - set(TRUSTED)):
            raise InputError(
                f"{source.place}: holds {', '.join(strangers)}, which is never loaded, since it could run code. Use "
                "scikit-learn's own steps, and put formulas in the pack as `derived` features."
            )
        estimator = skops.io.loads(source.content, trusted=list(TRUSTED))
        trees = list(parts_of(estimator, (Tree, TreePredictor)))
        check_trees(len(trees), source.place)
        for tree, columns in trees:
            _check_nodes(tree, columns)
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, AttributeError, ImportError) as error:
        raise InputError(
            f"{source.place}: is no sound skops file ({error}). Save it again with skops.io.dump()."
        ) from error
    return estimator


def parts_of(whole: Any, kinds: tuple[type, ...]) -> Iterator[tuple[Any, int]]:
    """Each object of these kinds at any depth, with the number of columns that the estimator around it takes."""
    waiting, seen = [(whole, 0)], set()
    while waiting:
        part, columns = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, kinds):
            yield part, columns
        elif isinstance(part, list | tuple) or (isinstance(part, np.ndarray) and part.dtype == object):
            waiting += [(item, columns) for item in (part.flat if isinstance(part, np.ndarray) else part)]
        elif type(part).__module__.startswith("sklearn."):
            attributes = getattr(part, "__dict__", {})
            waiting += [(item, attributes.get("n_features_in_", columns)) for item in attributes.values()]


def _check_nodes(tree: Any, columns: int) -> None:
    """scikit-learn follows a tree's indices without checking them, so a damaged one has to stop here."""
    if isinstance(tree, Tree):
        splits = np.flatnonzero(tree.children_left != -1)
        size, left, right, column = tree.node_count, tree.children_left, tree.children_right, tree.feature
    else:
        nodes = tree.nodes
        splits = np.flatnonzero(nodes["is_leaf"] == 0)
        size, left, right, column = len(nodes), nodes["left"], nodes["right"], nodes["feature_idx"]
        if (nodes["bitset_idx"][splits][nodes["is_categorical"][splits] > 0] >= len(tree.raw_left_cat_bitsets)).any():
            raise ValueError("a node names categories that are not there")
    children, tested = np.array([left[splits], right[splits]]), column[splits]
    if not (size and ((children > splits) & (children < size) & (tested >= 0) & (tested < columns)).all()):
        raise ValueError("its nodes do not form trees")
