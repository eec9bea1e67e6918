import numpy as np
import pytest

from engine.fields import Field
from engine.reasons import Selection, Spread, select_reasons
from engine.results import Breach, Contrast
from engine.schema import FeatureSpec


@pytest.mark.parametrize(
    ("harm", "gap", "rules", "expected"),
    [
        ({"a": 1.0, "b": 0.3, "c": -0.2}, 0.9, [], Selection(["a"], 1, False)),
        ({"a": 1.0, "b": 0.6}, 0.9, [], Selection(["a", "b"], 2, False)),
        ({"a": 1.0, "b": 0.5}, 0.9, [], Selection(["a", "b"], 1, False)),
        ({"a": 1.0, "b": 0.3, "c": 0.2, "d": 0.1}, 1.4, [], Selection(["a", "b", "c"], 2, False)),
        (dict(zip("abcde", [0.5, 0.4, 0.3, 0.2, 0.1], strict=True)), 1.5, [], Selection(list("abcd"), 2, True)),
        ({"a": 1.0, "b": 0.1}, None, ["r"], Selection(["r"], 1, False)),
        ({"a": 1.0, "b": 0.1}, 0.5, ["r"], Selection(["r", "a"], 2, False)),
        ({"a": 1.0, "b": 0.1}, 0.5, ["a"], Selection(["a"], 1, False)),
        ({"a": 1.0}, 0.5, list("pqrst"), Selection(list("pqrst"), 2, True)),
        ({"common": 0.5, "rare": 0.5}, 0.4, [], Selection(["rare", "common"], 2, False)),
        ({"a": -0.1}, -0.1, [], Selection([], 0, False)),
    ],
)
def test_worked_examples(harm, gap, rules, expected):
    assert select_reasons(harm, gap, rules, {"common": 0.9, "rare": 0.1}.get) == expected


def spread(column, categories=None, **feature):
    return Spread(Field("x", FeatureSpec(label="X", **feature), categories or {}), np.array(column, float))


def test_a_contrast_needs_a_value_outside_the_middle_half():
    numbers = spread(range(1, 101))
    assert numbers.contrast(90) == (Contrast("higher", 76), False)
    assert numbers.contrast(3) == (Contrast("lower", 25), False)
    assert numbers.contrast(76) == numbers.contrast(np.nan) == (None, False)


def test_a_contrast_against_better_is_withheld():
    assert spread(range(100), better="higher").contrast(90) == (None, True)
    homes = spread(
        [0] + [1] * 8 + [2], {"Own": 0, "Rent": 1, "Other": 2}, unit="category", better=["Own", "Rent", "Other"]
    )
    assert [homes.contrast(code) for code in range(3)] == [(None, True), (None, False), (Contrast("rare"), False)]


def test_special_codes_and_gaps_are_not_quantities():
    assert spread([*range(100), -7], special={-7: "no record"}).contrast(-7) == (None, False)
    assert spread([*range(100), *[np.nan] * 100]).contrast(99) == (None, False)


def test_every_contrast_is_true_of_the_comparison_rows(lender):
    peers = lender.just_approved()
    stated = [
        (found.facts[reason.feature], peers[reason.feature], reason.contrast)
        for found in lender.explain()
        for reason in found.reasons
        if reason.contrast
    ]
    assert len(stated) > 10
    for own, column, contrast in stated:
        if contrast.side == "rare":
            assert (column == own).mean() < 0.25
        else:
            sign = 1 if contrast.side == "higher" else -1
            assert sign * own > sign * contrast.bound
            assert (sign * column <= sign * contrast.bound).mean() > 0.5


def test_a_rule_is_the_only_reason_when_the_score_passes(lender):
    lender.save(rules=[{"feature": "history", "below": 30, "reason": "record"}])
    explained = lender.explain()
    assert [found.outcome == "approved" for found in explained] == list(lender.approves(lender.cases))
    stopped = [found for found in explained if found.outcome == "declined" and found.score_passed]
    assert stopped
    for found in stopped:
        assert [(reason.code, reason.breach) for reason in found.reasons] == [("record", Breach("below", 30))]
        assert found.facts["history"] != -7
