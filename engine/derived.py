"""Features that a formula makes from others, such as a ratio or a mean. simpleeval works them out, by whole columns."""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import suggestion
from engine.schema import FeatureSpec, Value

FUNCTIONS: dict[str, Any] = {
    "mean": lambda *parts: reduce(np.add, parts) / len(parts),
    "sum": lambda *parts: reduce(np.add, parts),
    "min": lambda *parts: reduce(np.minimum, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "where": lambda test, then, otherwise: np.where(np.isnan(test), np.nan, np.where(test, then, otherwise)),
    "known": lambda value, otherwise: np.where(np.isfinite(value), value, otherwise),
    "round": lambda value, places=0: np.round(value, int(places)),
    **{name: lambda value, name=name: getattr(np, name)(value) for name in ("abs", "log", "log1p", "sqrt", "floor")},
}
_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.float_power,
}
_TESTS = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_OPERATORS: dict[type, Any] = {
    **_ARITHMETIC,
    ast.USub: np.negative,
    # A test gives 1 or 0, so that tests can be counted; on a missing value its result is missing too.
    **{node: lambda a, b, test=test: np.where(np.isnan(a + b), np.nan, test(a, b)) for node, test in _TESTS.items()},
}
_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Load, ast.Constant, *_OPERATORS)


def identifier(name: str) -> str:
    """How a formula spells a feature."""
    return re.sub(r"\W|^(?=\d)", "_", name)


class Formula:
    def __init__(self, text: str, features: Sequence[str]) -> None:
        """Raises ValueError with what is wrong."""
        self.text = text
        try:
            self._tree = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, RecursionError) as error:
            raise ValueError("is not a formula. Write it like loan / value * 100.") from error
        nodes = list(ast.walk(self._tree))
        if any(
            not isinstance(node, _SYNTAX) or (isinstance(node, ast.Constant) and type(node.value) not in (int, float))
            for node in nodes
        ):
            raise ValueError(f"may hold only features, numbers, + - * / **, comparisons and {', '.join(FUNCTIONS)}.")
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        known = {identifier(name): name for name in features}
        used = [node.id for node in nodes if isinstance(node, ast.Name) and node not in called]
        if unknown := [name for name in used if name not in known]:
            raise ValueError(f"uses “{unknown[0]}”, which is no feature. Add it.{suggestion(unknown[0], known)}")
        self.sources = [known[name] for name in dict.fromkeys(used)]
        if not self.sources:
            raise ValueError("uses no feature. Name those that it is made from.")
        self({name: np.ones(2) for name in self.sources})

    def __call__(self, columns: Mapping[str, Floats]) -> Floats:
        """What has no finite value, such as a ratio to zero, is missing."""
        import simpleeval

        names = {identifier(name): columns[name] for name in self.sources}
        try:
            with np.errstate(all="ignore"):
                result = simpleeval.SimpleEval(_OPERATORS, FUNCTIONS, names).eval(self.text, self._tree)
            return np.where(np.isfinite(result), result, np.nan)
        except (simpleeval.InvalidExpression, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise ValueError(f"cannot be worked out ({error}). Correct it.") from error


def formulas(features: Mapping[str, FeatureSpec]) -> dict[str, Formula]:
    """Each after those that it uses. Raises graphlib.CycleError."""
    return _parsed(tuple((name, feature.derived) for name, feature in features.items()))


@cache
def _parsed(texts: tuple[tuple[str, str | None], ...]) -> dict[str, Formula]:
    found = {name: Formula(text, [name for name, _ in texts]) for name, text in texts if text}
    order = TopologicalSorter({name: formula.sources for name, formula in found.items()}).static_order()
    return {name: found[name] for name in order if name in found}


def with_sources(names: Sequence[str], features: Mapping[str, FeatureSpec]) -> list[str]:
    """The names, then whatever else they are made from."""
    needed = dict.fromkeys(names)
    for name, formula in reversed(formulas(features).items()):
        needed |= dict.fromkeys(formula.sources if name in needed else ())
    return list(needed)


def as_values(numbers: Floats) -> list[Value]:
    values = numbers.astype(object)
    values[np.isnan(numbers)] = None
    return values.tolist()  # type: ignore[no-any-return]


def with_derived(features: Mapping[str, FeatureSpec], rows: Sequence[Mapping[str, Value]]) -> list[dict[str, Value]]:
    """The rows with each derived feature worked out afresh, where they have its sources."""
    results = list(map(dict, rows))
    for name, formula in formulas(features).items():
        able = [row for row in results if all(source in row for source in formula.sources)]
        numbers = formula({source: np.array([row[source] for row in able], np.float64) for source in formula.sources})
        for row, value in zip(able, as_values(numbers), strict=True):
            row[name] = value
    return results
