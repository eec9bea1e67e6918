from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from engine.pack import Pack
from engine.remedy_check import checked
from engine.results import Change, Remedy
from tests.support import loans, train


def cut_points(lender):
    """Per feature, the values on and just above each of LightGBM's own thresholds and the rules' limits."""
    splits = lender.booster.trees_to_dataframe().query("decision_type == '<='")
    points = {}
    for name in lender.spec["features"]:
        limits = [
            rule.get("above", rule.get("below"))
            for rule in lender.spec.get("rules", [])
            if rule["feature"] == name and "among" not in rule
        ]
        cuts = np.array([*splits.threshold[splits.split_feature == name], *limits, 0], float)
        points[name] = np.unique([*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf), -1e12, 1e12])
    return points


def stretch(points, low, high):
    ends = [end for end in (low, high) if end is not None]
    return [
        *ends,
        *points[(points >= (-np.inf if low is None else low)) & (points <= (np.inf if high is None else high))],
    ]


def varied(case, columns):
    grid = pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)
    return grid.assign(**{name: value for name, value in case.items() if name not in columns})


def every_move(lender, points, case, name):
    """Each value that the pack allows, with the values over which it has to stay approved."""
    feature, current = lender.spec["features"][name], case[name]
    special = [float(code) for code in feature.get("special", {})]
    if "change" not in feature or pd.isna(current) or current in special:
        return {}
    if feature.get("unit") == "category":
        return {label: [label] for label in lender.reference[name].cat.categories if label != current}
    step, moves = feature["step"], {}
    for value in np.arange(np.ceil(feature["min"] / step), np.floor(feature["max"] / step) + 1) * step:
        direction = "up" if value > current else "down"
        if value != current and value not in special and feature["change"] in (direction, "any"):
            beyond = value + np.sign(value - current) * max(abs(value) / 5, 2 * step)
            moves[value] = stretch(points[name], *sorted((value, np.clip(beyond, feature["min"], feature["max"]))))
    return moves


def effort(lender, case, name, value):
    feature = lender.spec["features"][name]
    if feature.get("unit") == "category":
        return 0.5
    column = lender.reference[name].dropna()
    column = column[~column.isin([float(code) for code in feature.get("special", {})])].to_numpy()
    ranks = [((column < point).mean() + (column <= point).mean()) / 2 for point in (value, case[name])]
    return abs(ranks[0] - ranks[1])


def exhaustive_search(lender, points, case):
    """The status, the number of changes and the least effort, by scoring every move with LightGBM."""
    moves = {name: found for name in lender.spec["features"] if (found := every_move(lender, points, case, name))}
    efforts = {name: {value: effort(lender, case, name, value) for value in moves[name]} for name in moves}
    narrow = None
    for size in (1, 2):
        sturdy, working = [], []
        for names in combinations(moves, size):
            lines = {name: sorted({point for span in moves[name].values() for point in span}) for name in names}
            approved = lender.approves(varied(case, lines)).reshape([len(line) for line in lines.values()])
            places = {
                name: {value: np.searchsorted(lines[name], span) for value, span in moves[name].items()}
                for name in names
            }
            for values in product(*(moves[name] for name in names)):
                move = list(zip(names, values, strict=True))
                if approved[tuple(lines[name].index(value) for name, value in move)]:
                    working.append(sum(efforts[name][value] for name, value in move))
                    if approved[np.ix_(*(places[name][value] for name, value in move))].all():
                        sturdy.append(working[-1])
        if sturdy:
            return "found", size, min(sturdy)
        narrow = narrow or (working and ("narrow", size, min(working)))
    return narrow or ("impossible", 0, 0)


def assert_ranges_hold(lender, points, case, remedy):
    for option in remedy.options:
        columns = {
            change.feature: [change.to]
            if isinstance(change.to, str)
            else stretch(points[change.feature], change.low, change.high)
            for change in option
        }
        assert lender.approves(varied(case, columns)).all(), option


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, {}),
        (1, {"approve": "above", "declined": 0.8}),
        (2, {"declined": 0.93, "params": {"num_leaves": 40, "min_data_in_leaf": 3}, "rounds": 10}),
        (3, {"declined": 0.85, "params": {"zero_as_missing": True}}),
        (4, {"rounds": 2, "declined": 0.4}),
        (5, {"rounds": 2, "declined": 0.7, "approve": "above"}),
        (
            6,
            {
                "rules": [
                    {"feature": "home", "among": ["Other"], "reason": "home"},
                    {"feature": "history", "below": 12, "reason": "record"},
                    {"feature": "late", "above": 2, "reason": "record"},
                ]
            },
        ),
    ],
)
def test_remedies_agree_with_exhaustive_search_and_hold_on_every_cell(tmp_path, seed, options):
    lender = loans(tmp_path, seed, cases=50, **options)
    # Tight limits, so that one change is often not enough.
    lender.spec["features"]["debt"]["min"] = 30
    lender.spec["features"]["income"]["max"] = 52_000
    points, seen = cut_points(lender.save()), Counter()
    for (_, case), found in zip(lender.cases.iterrows(), lender.explain(), strict=True):
        if found.outcome == "approved":
            continue
        remedy = found.remedy
        status, size, least = exhaustive_search(lender, points, case)
        seen[status, size] += 1
        assert (remedy.status, remedy.proved) == (status, True)
        assert {len(option) for option in remedy.options} == ({size} if size else set())
        efforts = [
            sum(effort(lender, case, change.feature, change.to) for change in option) for option in remedy.options
        ]
        assert efforts[:1] == pytest.approx([least] if size else [], abs=1e-6)
        changed = [change.feature for option in remedy.options for change in option]
        assert len(changed) == len(set(changed))
        assert_ranges_hold(lender, points, case, remedy)
    assert len(seen) > 1


def one_feature_lender(folder, is_bad, **feature):
    frame = pd.DataFrame({"x": np.tile(np.arange(1.0, 101), 20)})
    lender = train(
        folder, frame, is_bad(frame.x), {"x": {"change": "down", "min": 0, "max": 100, "step": 1} | feature}, cases=100
    )
    lender.spec["models"][0]["cutoff"] = 0.5
    return lender.save()


def test_a_thin_window_is_narrow(tmp_path):
    remedy = one_feature_lender(tmp_path, lambda x: ~x.between(48, 52)).explain()[89].remedy
    assert remedy == Remedy("narrow", True, 2, ((Change("x", 52, 48, 52),),))


def test_a_sturdy_value_is_preferred_to_a_nearer_thin_window(tmp_path):
    remedy = one_feature_lender(tmp_path, lambda x: ~(x.between(68, 72) | (x <= 30))).explain()[89].remedy
    assert remedy.options == ((Change("x", 30, None, 30),),)


def test_an_end_is_closed_if_the_model_turns_even_beyond_the_limit(tmp_path):
    remedy = one_feature_lender(tmp_path, lambda x: ~x.between(10, 50), min=20).explain()[89].remedy
    assert remedy.options == ((Change("x", 50, 20, 50),),)


def test_a_decimal_step_prints_exactly(tmp_path):
    remedy = one_feature_lender(tmp_path, lambda x: x > 30, step=0.7).explain()[89].remedy
    assert repr(remedy.options[0][0].to) == "30.1"


def test_an_ordered_category_only_moves_its_way(lender):
    order = ["Mortgage", "Rent", "Other", "Own"]
    features = {name: feature | {"change": "fixed"} for name, feature in lender.spec["features"].items()}
    features["home"] |= {"change": "up", "better": order}
    moves = [
        (found.facts["home"], found.remedy.options[0][0].to)
        for found in lender.save(features=features).explain()
        if found.remedy and found.remedy.options
    ]
    assert moves
    assert all(order.index(to) < order.index(current) for current, to in moves)


def test_protected_features_never_move_and_one_change_is_the_limit_if_asked(lender):
    lender.spec["features"]["debt"]["protected"] = True
    options = [
        option
        for found in lender.save(explain={"max_changes": 1}).explain()
        if found.remedy
        for option in found.remedy.options
    ]
    assert {change.feature for (change,) in options} == {"income", "history", "home"}


@pytest.mark.parametrize(
    "change",
    [
        Change("x", 30.5, None, 30.5),
        Change("x", 31, None, 31),
        Change("x", 30, None, 40),
        Change("x", 95, 95, None),
        Change("x", -1, None, -1),
    ],
    ids=["off the step", "still declined", "range too wide", "wrong way", "below the minimum"],
)
def test_the_checker_rejects_what_the_search_must_never_give(tmp_path, change):
    policy = Pack.open(one_feature_lender(tmp_path, lambda x: x.between(31, 94)).folder).explainer().policy
    sound = Remedy("found", True, 2, ((Change("x", 30, None, 30),),))
    assert checked(sound, policy, {"x": 90.0}, np.array([90.0])) == sound
    assert checked(replace(sound, options=((change,),)), policy, {"x": 90.0}, np.array([90.0])) == Remedy(
        "unknown", False, 2
    )
