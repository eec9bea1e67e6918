"""How columns hang together: one-hot sets, formulas, and features that tell the same story."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import rankdata

from engine.arrays import Floats
from engine.derived import Formula, identifier

Columns = Mapping[str, Floats]
CORRELATED = 0.6
PROBE_ROWS = 24
CANDIDATES = 6
OPERATIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "{a} / {b}": lambda a, b: a / b,
    "{a} / {b} * 100": lambda a, b: a / b * 100,
    "{a} / {b} * 12": lambda a, b: a / b * 12,
    "{a} / ({b} + 1)": lambda a, b: a / (b + 1),
    "{a} - {b}": lambda a, b: a - b,
    "{a} + {b}": lambda a, b: a + b,
    "{a} * {b}": lambda a, b: a * b,
}


def one_hot_sets(columns: Columns) -> dict[str, dict[str, str]]:
    """By the name that they share, columns of 0 and 1 of which no two are ever set together, each by its label."""
    flags = [name for name, column in columns.items() if np.isin(column, (0, 1)).all()]
    found: dict[str, dict[str, str]] = {}
    for prefix in sorted({name[: mark.start()] for name in flags for mark in re.finditer(r"(?<=.)[_=](?=.)", name)}):
        members = [name for name in flags if re.match(rf"{re.escape(prefix)}[_=].", name)]
        if (
            len(members) > 1
            and prefix not in columns
            and np.sum([columns[name] for name in members], axis=0).max() == 1
        ):
            found[prefix] = {name[len(prefix) + 1 :]: name for name in members}
            flags = [name for name in flags if name not in members]
    return found


def find_formulas(inputs: Columns, others: Columns) -> dict[str, Formula]:
    """Formulas that give an input on every row. `others` are the file's further numbers, which may be sources."""
    columns, found = {**inputs, **others}, dict[str, Formula]()
    paired = _pair_candidates(columns)

    def rests_on(name: str, target: str) -> bool:
        return name == target or (name in found and any(rests_on(source, target) for source in found[name].sources))

    # If c = a / b then a = c * b. What was computed tends to have fractions, and to come later in the file.
    for *_, name in sorted((_is_whole(inputs[name]), -place, name) for place, name in enumerate(inputs)):
        target = inputs[name]
        if len(np.unique(target[~np.isnan(target)])) < 3:
            continue
        for text in (*_summaries(name, list(inputs)), *(v for pair in paired[name] for v in _guarded(*pair, target))):
            formula = Formula(text, list(columns))
            if any(rests_on(source, name) or (source in others and _is_whole(target)) for source in formula.sources):
                continue
            if np.allclose(formula(columns), target, rtol=1e-6, atol=1e-9, equal_nan=True):
                found[name] = formula
                break
    return found


def correlated_groups(columns: Columns) -> list[list[str]]:
    """Clusters whose members' ranks are, on average, strongly correlated."""
    if len(columns) < 2:
        return [list(columns)] if columns else []
    ranks = rankdata(np.array(list(columns.values())), axis=1, nan_policy="omit")
    middles = (np.isfinite(ranks).sum(axis=1, keepdims=True) + 1) / 2
    with np.errstate(all="ignore"):
        distances = 1 - np.abs(np.nan_to_num(np.corrcoef(np.nan_to_num(ranks - middles))))
    tree = linkage(distances[np.triu_indices(len(columns), 1)].clip(0), "average")
    groups = defaultdict(list)
    for name, number in zip(columns, fcluster(tree, 1 - CORRELATED, "distance"), strict=True):
        groups[number].append(name)
    return list(groups.values())


def _is_whole(column: Floats) -> bool:
    return not np.nan_to_num(column % 1).any()


def _summaries(target: str, names: Sequence[str]) -> Iterator[str]:
    """Of a numbered series such as BILL_1 to BILL_6, and logarithms of a column that the name repeats."""
    series = defaultdict(list)
    for name in names:
        if name != target and re.search(r"\d", name):
            series[re.sub(r"\d+", "#", name)].append(identifier(name))
    for members in (members for members in series.values() if 1 < len(members) <= 60):
        yield from (f"{function}({', '.join(members)})" for function in ("mean", "sum", "max", "min"))
        yield from (f"sum({', '.join(f'{member} > {limit}' for member in members)})" for limit in (0, 1))
    for name in (name for name in names if name != target and name.casefold() in target.casefold()):
        yield from (f"{function}({identifier(name)})" for function in ("log", "log1p", "sqrt"))


def _pair_candidates(columns: Columns) -> dict[str, list[tuple[str, str]]]:
    """For each column, formulas of two others that give it on several rows, each with the second of them."""
    names = [name for name, column in columns.items() if len(np.unique(column[~np.isnan(column)])) >= 10]
    votes: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    table = np.array([columns[name] for name in names]).T
    room = [_last_place(columns[name]) for name in names]
    for row in table[:: len(table) // PROBE_ROWS + 1]:
        for template, operation in OPERATIONS.items():
            with np.errstate(all="ignore"):
                results = operation(row[:, None], row[None, :]).ravel()
            order = np.argsort(results)
            ascending = results[order]
            for at in np.flatnonzero(np.nan_to_num(row)):
                slack = room[at] + 1e-6 * abs(row[at])
                first, last = ascending.searchsorted([row[at] - slack, row[at] + slack])
                for a, b in (divmod(match, len(row)) for match in order[first : min(last, first + 50)]):
                    if len({a, b, at}) == 3:
                        sources = {"a": identifier(names[a]), "b": identifier(names[b])}
                        votes[names[at]][template.format(**sources), sources["b"]] += 1
    return {name: [pair for pair, count in votes[name].most_common(CANDIDATES) if count > 2] for name in columns}


def _places(column: Floats) -> int | None:
    return next((places for places in range(7) if np.allclose(column.round(places), column, 0, 1e-12, True)), None)


def _last_place(column: Floats) -> float:
    places = _places(column)
    return 0.0 if places is None else 10.0**-places / 2


def _guarded(text: str, divisor: str, target: Floats) -> Iterator[str]:
    """The formula, and the usual ways of rounding it, capping it and sparing it a division by zero."""
    places, top, bottom = _places(target), float(np.nanmax(target)), float(np.nanmin(target))
    for core in [text] if places is None else [text, f"round({text}, {places})"]:
        for bounded in (
            core,
            f"min({core}, {top!r})",
            f"max({core}, {bottom!r})",
            f"max(min({core}, {top!r}), {bottom!r})",
        ):
            yield bounded
            if "/" in text:
                yield from (f"where({divisor} {test} 0, {bounded}, 0)" for test in (">", "!="))
