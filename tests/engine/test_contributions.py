from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import pytest
import shap

from engine.contributions import Shapley
from engine.pack import Pack
from tests.support import loans, train


def brute_force_shapley(predict, case, reference, groups):
    worth = {}
    for size in range(len(groups) + 1):
        for coalition in combinations(groups, size):
            mixed = reference.assign(**{name: case[name] for group in coalition for name in groups[group]})
            worth[frozenset(coalition)] = predict(mixed).mean()
    count = len(groups)
    return {
        group: sum(
            factorial(len(others))
            * factorial(count - len(others) - 1)
            / factorial(count)
            * (worth[others | {group}] - value)
            for others, value in worth.items()
            if group not in others
        )
        for group in groups
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("grouped", [True, False])
def test_groups_categories_and_gaps_agree_with_brute_force(tmp_path, seed, grouped):
    lender = loans(tmp_path, seed, cases=8, params={"num_leaves": [8, 40, 70][seed], "min_data_in_leaf": 3})
    lender.cases.loc[0, ["income", "home"]] = None
    lender.cases.loc[1, "history"] = -7
    groups = {"debt": ["debt", "income"], "record": ["late", "history"], "home": ["home"]}
    if not grouped:
        groups = {name: [name] for name in lender.spec["features"]}
        for feature in lender.spec["features"].values():
            del feature["reason"]
    reference = lender.save().just_approved()
    for (_, case), found in zip(lender.cases.iterrows(), lender.explain(), strict=True):
        expected = brute_force_shapley(lambda frame: lender.predict(frame, raw_score=True), case, reference, groups)
        assert found.reference.rows == len(reference)
        assert found.contributions == pytest.approx(expected, abs=1e-9)
        assert sum(found.contributions.values()) == pytest.approx(found.raw - found.reference.raw, abs=1e-9)


@pytest.mark.filterwarnings("ignore:Passing 1200 background samples")
@pytest.mark.parametrize(("features", "leaves"), [(6, 16), (40, 200)])
def test_a_numeric_model_agrees_with_shap_over_the_whole_reference(tmp_path, features, leaves):
    random = np.random.default_rng(features)
    # shap narrows its inputs to single precision, which whole numbers survive.
    frame = pd.DataFrame(random.integers(1, 50, (1230, features)).astype(float)).add_prefix("x")
    target = random.random(1230) < 1 / (1 + np.exp((frame.x0 - 25) * (frame.x1 - 20) / 200))
    params = {"num_leaves": leaves, "min_data_in_leaf": 2}
    lender = train(
        tmp_path,
        frame,
        target,
        {name: {} for name in frame},
        cases=30,
        rounds=8,
        params=params,
        explain={"compare_with": "all"},
    )
    background = shap.maskers.Independent(lender.reference, max_samples=len(lender.reference))
    oracle = shap.TreeExplainer(lender.booster, background, feature_perturbation="interventional")
    ours = [list(found.contributions.values()) for found in lender.explain()]
    np.testing.assert_allclose(ours, oracle.shap_values(lender.cases[list(frame)]), atol=1e-6, rtol=0)


def test_a_feature_that_the_model_ignores_gets_nothing(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"used": random.random(400), "constant": 1.0})
    lender = train(tmp_path, frame, frame.used > random.random(400), {"used": {}, "constant": {}})
    lender.cases["constant"] = 5.0
    assert {found.contributions["constant"] for found in lender.save().explain()} == {0.0}


def test_a_case_gets_the_same_digits_alone_as_in_a_batch(lender):
    pack = Pack.open(lender.folder)
    decisions = pack.read_decisions(lender.decisions)
    alone = [pack.explain([decision])[0].contributions for decision in decisions]
    assert alone == [found.contributions for found in pack.explain(decisions)]


def test_repeating_the_reference_past_the_largest_count_changes_nothing(lender):
    model = Pack.open(lender.folder).explainer().policy.model
    players, reference, cases = np.arange(len(model.fields)), model.reference_cells[:2], model.reference_cells[-3:]
    once, repeated = (Shapley(model.forest, players, np.tile(reference, (times, 1))) for times in (1, 70_000))
    np.testing.assert_allclose(repeated(cases), once(cases), atol=1e-12)
