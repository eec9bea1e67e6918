"""Properties that hold for any ensemble, on trees drawn at random instead of trained. LightGBM scores them."""

from itertools import combinations

import lightgbm
import numpy as np
import pandas as pd
import pytest

from tests.support import HEAD, Lender

LEVELS = 10
NAMES = [f"x{at}" for at in range(6)]
NAN_GOES_RIGHT, NAN_GOES_LEFT = 8, 10
seeds = pytest.mark.parametrize("seed", range(12))


def random_tree(random, fields, depth):
    """A leaf's value, or (field, threshold, kind, left, right). A path may repeat a field, or contradict itself."""
    if depth == 0 or random.random() < 0.15:
        return random.normal()
    test = random.choice(fields), random.integers(LEVELS - 1) + 0.5, random.choice([NAN_GOES_RIGHT, NAN_GOES_LEFT])
    return *test, random_tree(random, fields, depth - 1), random_tree(random, fields, depth - 1)


def random_trees(random, fields):
    return [random_tree(random, fields, random.integers(2, 8)) for _ in range(random.integers(4, 12))]


def with_first_fields_swapped(tree):
    if not isinstance(tree, tuple):
        return tree
    field, threshold, kind, *children = tree
    return {0: 1, 1: 0}.get(field, field), threshold, kind, *map(with_first_fields_swapped, children)


def as_text(tree):
    nodes, leaves = [], []

    def number(node):
        if not isinstance(node, tuple):
            leaves.append(node)
            return -len(leaves)
        at = len(nodes)
        nodes.append(None)
        nodes[at] = *node[:3], number(node[3]), number(node[4])
        return at

    number(tree)
    keys = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
    lists = {key: [node[at] for node in nodes] for at, key in enumerate(keys)} | {"leaf_value": leaves}
    lines = (f"{key}={' '.join(map(str, values))}\n" for key, values in lists.items())
    return f"num_leaves={len(leaves)}\nnum_cat=0\n{''.join(lines)}"


def lender_of(folder, trees, reference, cases, features=None, approved=0.5):
    header = (
        f"tree\nversion=v4\nnum_class=1\nlabel_index=0\nmax_feature_idx={reference.shape[1] - 1}\n"
        f"objective=regression\nfeature_names={' '.join(reference)}\n"
        f"feature_infos={' '.join(['[0:9]'] * reference.shape[1])}\n"
    )
    body = "".join(f"\nTree={at}\n{as_text(tree)}\n" for at, tree in enumerate(trees))
    booster = lightgbm.Booster(model_str=f"{header}{body}\nend of trees\n")
    cutoff = float(np.quantile(booster.predict(reference, num_threads=1), approved)) + 1e-6
    spec = HEAD | {
        "models": [
            {"version": "1", "file": "model.txt", "reference": "reference.csv", "approve": "below", "cutoff": cutoff}
        ],
        "explain": {"compare_with": "all"},
        "features": {name: {"label": name} | (features or {}).get(name, {}) for name in reference},
    }
    return Lender(folder, booster, reference, cases.assign(id=range(len(cases))), spec).save()


def random_rows(random, count, names=NAMES):
    values = random.integers(LEVELS, size=(count, len(names))).astype(float)
    return pd.DataFrame(np.where(random.random(values.shape) < 0.05, np.nan, values), columns=names)


def contributions(lender):
    return pd.DataFrame([found.contributions for found in lender.explain()])


def assert_efficient(lender):
    gaps = lender.predict(lender.cases) - lender.predict(lender.reference).mean()
    np.testing.assert_allclose(contributions(lender).sum(axis=1), gaps, atol=1e-9)


@seeds
def test_contributions_sum_to_the_distance_from_the_reference(tmp_path, seed):
    random = np.random.default_rng(seed)
    # Few cases take one path through the engine, and many another.
    cases = random_rows(random, 40 if seed % 2 else 3)
    assert_efficient(lender_of(tmp_path, random_trees(random, range(6)), random_rows(random, 150), cases))


def test_they_do_on_a_path_that_tests_forty_features(tmp_path):
    random, names, chain = np.random.default_rng(0), [f"x{at}" for at in range(40)], 5.0
    for field in range(40):
        chain = field, 8.5, NAN_GOES_LEFT, chain, random.normal()
    assert_efficient(lender_of(tmp_path, [chain], random_rows(random, 400, names), random_rows(random, 20, names)))


@seeds
def test_features_that_the_model_treats_alike_get_the_same(tmp_path, seed):
    random = np.random.default_rng(seed)
    trees, half = random_trees(random, range(6)), random_rows(random, 75)
    reference = pd.concat([half, half.assign(x0=half.x1, x1=half.x0)])
    cases = random_rows(random, 20).assign(x1=lambda rows: rows.x0)
    shares = contributions(lender_of(tmp_path, [*trees, *map(with_first_fields_swapped, trees)], reference, cases))
    assert shares.x0.abs().max() > 0.01
    np.testing.assert_allclose(shares.x0, shares.x1, atol=1e-9)


@seeds
def test_a_feature_that_is_tested_but_changes_nothing_gets_nothing(tmp_path, seed):
    random = np.random.default_rng(seed)
    trees, reference, cases = random_trees(random, range(5)), random_rows(random, 150), random_rows(random, 20)
    idle = [(5, random.integers(LEVELS - 1) + 0.5, NAN_GOES_LEFT, tree, tree) for tree in trees]
    shares = contributions(lender_of(tmp_path / "idle", idle, reference, cases))
    np.testing.assert_allclose(shares.x5, 0, atol=1e-9)
    np.testing.assert_allclose(shares, contributions(lender_of(tmp_path / "plain", trees, reference, cases)), atol=1e-9)


def moves(own, change):
    """Each allowed value with those up to two steps beyond it, which on this scale is more than a fifth."""
    ups = {to: list(range(to, min(to + 3, LEVELS))) for to in range(LEVELS) if to > own and change in ("up", "any")}
    downs = {to: list(range(max(to - 2, 0), to + 1)) for to in range(LEVELS) if to < own and change in ("down", "any")}
    return ups | downs


def brute_force(lender, case):
    """The status, and the effort of each of the best kind of remedy, from LightGBM's score at every point."""

    def effort(name, to):
        column = lender.reference[name].dropna().to_numpy()
        return abs(np.sign(to - column).mean() - np.sign(case[name] - column).mean()) / 2

    allowed = {name: moves(case[name], lender.spec["features"][name]["change"]) for name in NAMES}
    efforts = {name: {to: effort(name, to) for to in allowed[name]} for name in NAMES}
    found = {(status, size): {} for status in ("found", "narrow") for size in (1, 2)}
    for size in (1, 2):
        for fields in combinations(range(len(NAMES)), size):
            points = np.array(list(np.ndindex((LEVELS,) * size)))
            rows = np.tile(case[NAMES].to_numpy(float), (len(points), 1))
            rows[:, fields] = points
            approved = lender.booster.predict(rows, num_threads=1) < lender.spec["models"][0]["cutoff"]
            for point in points[approved].tolist():
                move = tuple((NAMES[field], to) for field, to in zip(fields, point, strict=True))
                if all(to in allowed[name] for name, to in move):
                    stretch = approved.reshape((LEVELS,) * size)[np.ix_(*(allowed[name][to] for name, to in move))]
                    kind = "found" if stretch.all() else "narrow"
                    found[kind, size][move] = sum(efforts[name][to] for name, to in move)
    return next(((status, best) for (status, _), best in found.items() if best), ("impossible", {}))


def test_remedies_are_the_best_that_trying_every_change_finds(tmp_path):
    statuses = set()
    for seed in range(12):
        random = np.random.default_rng(seed)
        changes = {name: str(random.choice(["fixed", "up", "down", "any"])) for name in NAMES}
        features = {
            name: {"change": change, "min": 0, "max": LEVELS - 1, "step": 1} for name, change in changes.items()
        }
        parts = random_trees(random, range(6)), random_rows(random, 150), random_rows(random, 20)
        lender = lender_of(tmp_path / str(seed), *parts, features, approved=0.3)
        for (_, case), found in zip(lender.cases.iterrows(), lender.explain(), strict=True):
            if found.outcome == "declined":
                status, best = brute_force(lender, case)
                options = [tuple((change.feature, change.to) for change in option) for option in found.remedy.options]
                assert (found.remedy.status, found.remedy.proved) == (status, True)
                assert set(options) <= set(best)
                assert not best or best[options[0]] == pytest.approx(min(best.values()), abs=1e-6)
                statuses.add((status, len(options[0]) if options else 0))
    assert statuses >= {("found", 1), ("found", 2), ("narrow", 1), ("impossible", 0)}
