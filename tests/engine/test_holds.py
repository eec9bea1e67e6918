import numpy as np
import pandas as pd
import pytest

from engine.holds import reproduces
from tests.support import train


def causes(lender, outcome="declined"):
    return {tuple(hold.cause for hold in found.holds) for found in lender.explain() if found.outcome == outcome}


def test_a_final_pack_holds_nothing(lender):
    assert causes(lender) == causes(lender, "approved") == {()}


def test_without_final_the_outcome_must_be_recorded(lender):
    assert causes(lender.save(final=False)) == {("unconfirmed",)}
    assert causes(lender, "approved") == {()}
    lender.cases["recorded_outcome"] = "Declined"
    assert causes(lender.save()) == {()}


def test_an_override_needs_its_reasons(lender):
    lender.cases["recorded_outcome"] = "declined"
    assert causes(lender.save(), "approved") == {("outcome-differs",)}
    lender.cases["recorded_reasons"] = "We could not confirm your identity"
    assert causes(lender.save(), "approved") == {()}


def test_a_recorded_score_has_to_be_reproduced(lender):
    lender.cases["recorded_score"] = lender.predict(lender.cases).round(4)
    assert causes(lender.save()) == {()}
    lender.cases["recorded_score"] += 0.0213
    assert causes(lender.save()) == {("score-differs",)}


@pytest.mark.parametrize(
    ("recorded", "score", "same"),
    [
        (0.41, 0.4149, True),
        (0.41, 0.416, False),
        (0.4, 0.44, False),
        (0.0, 0.3, False),
        (0.4123, 0.4125, False),
        (610.0, 610.4, True),
        (610.0, 611, False),
    ],
)
def test_rounding_in_the_record_is_allowed_for(recorded, score, same):
    assert reproduces(recorded, score) == same


def test_with_several_versions_the_row_must_say_which_decided(lender):
    first = lender.spec["models"][0]
    lender.save(models=[first | {"version": "0", "cutoff": 0.999}, first])
    assert causes(lender) == {("version-unknown",)}
    lender.cases["model_version"] = "0"
    explained = lender.save().explain()
    assert [found.outcome == "declined" for found in explained] == list(lender.cases.debt > 65)
    assert causes(lender) == {()}


def test_an_unknown_category_is_held_but_another_spelling_is_not(lender):
    lender.cases["home"] = "  rENT "
    assert causes(lender.save()) == {()}
    lender.cases["home"] = "Boat"
    assert causes(lender.save()) == {("unknown-category",)}


def test_a_protected_feature_behind_a_reason_is_held(lender):
    lender.spec["features"]["home"]["protected"] = True
    explained = [found for found in lender.save().explain() if found.outcome == "declined"]
    named = [any(reason.code == "home" for reason in found.reasons) for found in explained]
    assert any(named)
    assert [any(hold.cause == "protected-reason" for hold in found.holds) for found in explained] == named


def test_a_protected_feature_that_tips_the_case_is_held_though_no_reason_names_it(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"debt": random.integers(0, 100, 3000).astype(float), "group": (random.random(3000) < 0.15) * 1.0}
    )
    features = {"debt": {}, "group": {"protected": True}}
    lender = train(
        tmp_path,
        frame,
        frame.debt + 6 * frame.group,
        features,
        cases=1500,
        rounds=80,
        params={"objective": "regression"},
        explain={"compare_with": "approved"},
    )
    held = [
        (found.facts, [reason.code for reason in found.reasons])
        for found in lender.explain()
        if any(hold.cause == "protected-decisive" for hold in found.holds)
    ]
    tipped = lender.cases[~lender.approves(lender.cases) & lender.approves(lender.cases.assign(group=0.0))]
    assert len(held) == len(tipped) > 0
    assert all(facts["group"] == 1 and reasons == ["debt"] for facts, reasons in held)
