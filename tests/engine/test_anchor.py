import numpy as np
import pandas as pd
import pytest

from engine.pack import Pack
from tests.support import loans, train


def meets(frame, conditions):
    inside = np.ones(len(frame), bool)
    for condition in conditions:
        column = frame[condition.feature]
        if condition.among is not None:
            inside &= (column.isin(condition.among) | column.isna() & (None in condition.among)).to_numpy()
        else:
            low, high = (
                (-np.inf if condition.low is None else condition.low),
                (np.inf if condition.high is None else condition.high),
            )
            inside &= column.between(low, high).to_numpy()
    return inside


def anchors(lender):
    explainer = Pack.open(lender.folder).explainer()
    return {row: explainer.anchor(found) for row, found in enumerate(lender.explain()) if found.outcome == "declined"}


def test_anchors_cover_their_case_and_keep_their_precision_on_unseen_rows(tmp_path):
    lender = loans(tmp_path, rows=14_000, cases=100)
    unseen, lender.reference = lender.reference[8000:], lender.reference[:8000]
    declined = ~lender.save().approves(unseen)
    found = anchors(lender)
    for row, anchor in found.items():
        assert len(anchor.conditions) <= 4
        assert meets(lender.cases, anchor.conditions)[row]
        assert anchor.coverage == pytest.approx(meets(lender.reference, anchor.conditions).mean())
        assert anchor.base_rate == pytest.approx(1 - lender.approves(lender.reference).mean())
        assert not anchor.met or anchor.precision >= anchor.lower_bound >= 0.95
    real = [
        meets(unseen, anchor.conditions) for anchor in found.values() if anchor.met and anchor.measured_on == "real"
    ]
    assert len(real) > 0.6 * len(found)
    assert np.concatenate([declined[inside] for inside in real]).mean() >= 0.95


def planted(folder, rows, is_bad):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 100, (rows, 4)).astype(float), columns=list("abcd"))
    lender = train(
        folder, frame, is_bad(frame), {name: {} for name in frame}, params={"min_data_in_leaf": 3}, rounds=60
    )
    lender.spec["models"][0]["cutoff"] = 0.5
    return lender.save()


def test_a_planted_rule_is_found_at_the_models_own_thresholds(tmp_path):
    for anchor in anchors(planted(tmp_path, 6000, lambda frame: (frame.a >= 44) & (frame.b <= 62))).values():
        limits = {condition.feature: (condition.low, condition.high) for condition in anchor.conditions}
        assert limits == {"a": (pytest.approx(44, abs=2), None), "b": (None, pytest.approx(62, abs=2))}
        assert (anchor.met, anchor.measured_on, anchor.perturbed_rows) == (True, "real", 0)


def test_perturbed_rows_make_up_for_too_few_real_ones(tmp_path):
    found = anchors(planted(tmp_path, 360, lambda frame: (frame.a >= 60) & (frame.b <= 50)))
    assert found
    for anchor in found.values():
        assert (anchor.met, anchor.measured_on) == (True, "perturbed")
        assert anchor.real_rows < 60 < anchor.perturbed_rows
        assert {"a", "b"} <= {condition.feature for condition in anchor.conditions}


def test_a_missed_target_is_said(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 2, (4000, 30)).astype(float)).add_prefix("x")
    lender = train(
        tmp_path,
        frame,
        frame.sum(axis=1),
        {name: {} for name in frame},
        cases=10,
        rounds=300,
        params={"objective": "regression", "num_leaves": 2},
        declined=0.2,
    )
    found = anchors(lender)
    assert found
    assert all(not anchor.met and anchor.lower_bound < 0.95 for anchor in found.values())
