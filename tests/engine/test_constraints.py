"""Remedies under real constraints, and for models that are not made of steps alone."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.pack import Pack
from engine.remedy_check import checked
from engine.results import Change, Remedy
from tests.engine.kinds import owner
from tests.engine.test_remedy import assert_ranges_hold, effort, exhaustive_search, varied
from tests.support import train


def declines(lender):
    pairs = zip(lender.cases.iterrows(), lender.explain(), strict=True)
    return [(case, found.remedy) for (_, case), found in pairs if found.outcome == "declined"]


def moved(case, option):
    return varied(case, {change.feature: [change.to] for change in option})


def dense_points(lender):
    """Without thresholds to read, the judge tries values close together, and far off."""
    ranges = {
        "debt": (0, 70, 141),
        "income": (0, 80_000, 41),
        "history": (-6, 120, 127),
        "late": (0, 1, 2),
        "home": (0, 1, 2),
    }
    return {name: np.append(np.linspace(*ends), [-1e9, 1e9]) for name, ends in ranges.items()}


@pytest.mark.parametrize(
    ("kind", "declined"), [("logistic", 0.9), ("gamma", 0.85), ("scorecard", 0.85), ("forest", 0.8), ("xgboost", 0.85)]
)
def test_remedies_of_other_kinds_agree_with_exhaustive_search(tmp_path, kind, declined):
    lender = owner(tmp_path, kind, declined)
    lender.cases = lender.cases[:14]
    lender.spec["features"]["debt"]["min"] = 20
    points, seen = dense_points(lender.save()), Counter()
    for case, remedy in declines(lender):
        status, size, least = exhaustive_search(lender, points, case)
        seen[status, size] += 1
        assert (remedy.status, remedy.proved) == (status, True)
        assert {len(option) for option in remedy.options} == ({size} if size else set())
        efforts = [
            sum(effort(lender, case, change.feature, change.to) for change in option) for option in remedy.options
        ]
        assert min(efforts, default=0) == pytest.approx(least, abs=1e-6)
        assert_ranges_hold(lender, points, case, remedy)
    assert len(seen) > 1


@pytest.mark.parametrize("kind", ["logistic", "splines"])
def test_a_fine_step_gives_the_very_first_value_that_passes(tmp_path, kind):
    lender = owner(tmp_path, kind)
    features = {name: feature | {"change": "fixed"} for name, feature in lender.spec["features"].items()}
    features["debt"] |= {"change": "down", "step": 0.001}
    lender.cases = lender.cases[:8]
    found = [(case, remedy) for case, remedy in declines(lender.save(features=features)) if remedy.options]
    assert found
    for case, remedy in found:
        ((change,),) = remedy.options
        assert list(lender.approves(varied(case, {"debt": [change.to, change.to + 0.001]}))) == [True, False]
        assert (remedy.proved, change.low) == ((True, None) if kind == "logistic" else (False, change.to))


def mortgages(folder, **options):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"loan": random.integers(10, 90, 1500) * 5000.0, "income": random.integers(20, 90, 1500) * 1000.0}
    )
    frame["value"] = (frame.loan / random.uniform(0.4, 1.2, 1500)).round(-3)
    frame["ltv"] = frame.loan / frame.value * 100
    bad = frame.ltv / 8 - frame.income / 20_000 + random.logistic(size=1500) > 8
    features = {
        "loan": {"unit": "money", "change": "down", "min": 20_000, "max": 500_000, "step": 1000},
        "income": {"unit": "money", "change": "up", "min": 0, "max": 60_000, "step": 1000},
        "value": {"unit": "money"},
        "ltv": {"unit": "percent", "derived": "loan / value * 100"},
    }
    return train(folder, frame, bad, features, cases=30, **options)


def test_a_derived_feature_moves_with_its_source_in_remedies_and_what_ifs(tmp_path):
    lender = mortgages(tmp_path)
    found = declines(lender)
    assert any(change.feature == "loan" for _, remedy in found for option in remedy.options for change in option)
    for case, remedy in found:
        assert remedy.status == "found"
        assert remedy.proved is False
        for option in remedy.options:
            assert lender.approves(moved(case, option).assign(ltv=lambda row: row.loan / row.value * 100)).all()
            assert all(change.low == change.to == change.high and change.feature != "ltv" for change in option)

    pack = Pack.open(lender.folder)
    decision = pack.read_decisions(lender.decisions)[0]
    halved = decision.facts | {"loan": decision.facts["value"] / 2}
    (what_if,) = pack.explain([replace(decision, facts=halved)])
    assert what_if.facts["ltv"] == 50
    assert what_if.score == lender.predict(pd.DataFrame([halved | {"ltv": 50.0}]))[0]


def test_a_sample_does_not_call_a_change_sturdy_with_a_thin_gap_just_beyond_it(tmp_path):
    frame = pd.DataFrame({"x": np.tile(np.arange(1.0, 201), 20)}).assign(twice=lambda rows: 2 * rows.x)
    features = {"x": {"change": "down", "min": 0, "max": 200, "step": 10}, "twice": {"derived": "2 * x"}}
    lender = train(tmp_path, frame, (frame.x > 120) | frame.x.between(101, 104), features, cases=200)
    lender.spec["models"][0]["cutoff"] = 0.5
    remedy = lender.save().explain()[179].remedy
    assert (remedy.status, remedy.options[0][0].to) == ("found", 100)


def test_a_sample_that_finds_nothing_does_not_claim_that_there_is_nothing(tmp_path):
    lender = mortgages(tmp_path)
    lender.spec["features"]["loan"]["min"] = 445_000
    lender.spec["features"]["income"]["max"] = 1000
    assert {(remedy.status, remedy.proved) for _, remedy in declines(lender.save())} == {("unknown", False)}


def test_a_derived_column_may_be_left_out_but_not_contradict_its_formula(tmp_path):
    lender = mortgages(tmp_path)
    before = lender.explain()
    lender.cases.loc[3, "ltv"] += 2
    rows = Pack.open(lender.save().folder).read_decisions(lender.decisions)
    assert "row 5, column “ltv”" in rows[3].problem
    assert "loan / value * 100 gives" in rows[3].problem
    lender.cases = lender.cases.drop(columns="ltv")
    assert lender.save().explain() == before


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("loan / valeu", "uses “valeu”.*Did you mean “value”"),
        ("loan.real", "may hold only"),
        ("open(loan)", "cannot be worked out"),
        ("'a' * loan", "may hold only"),
        ("loan /", "is not a formula"),
        ("0 < loan < 2", "cannot be worked out"),
        ("ltv + 1", "made from themselves"),
    ],
)
def test_a_bad_formula_is_refused_with_its_key(tmp_path, formula, message):
    lender = mortgages(tmp_path)
    lender.spec["features"]["ltv"]["derived"] = formula
    with pytest.raises(InputError, match=rf"derived` .*{message}"):
        Pack.open(lender.save().folder)


def test_what_is_made_from_a_protected_feature_has_to_be_protected(tmp_path):
    lender = mortgages(tmp_path)
    lender.spec["features"]["value"]["protected"] = True
    with pytest.raises(InputError, match="Set protected = true for “ltv” too"):
        Pack.open(lender.save().folder)


@pytest.mark.parametrize("both_move", [False, True])
def test_no_remedy_leaves_a_feature_above_the_one_it_is_linked_to(tmp_path, both_move):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(np.sort(random.integers(0, 40, (1500, 2))).astype(float), columns=["paid", "owed"])
    grid = {"min": 0, "max": 40, "step": 1}
    features = {"paid": grid | {"change": "up"}, "owed": grid | {"change": "down" if both_move else "fixed"}}
    lender = train(tmp_path, frame, frame.paid + random.normal(0, 2, 1500) < 18, features, declined=0.7)

    def broken():
        landings = [moved(case, option) for case, remedy in declines(lender) for option in remedy.options]
        assert landings
        return sum((row.paid > row.owed).sum() for row in landings)

    assert broken()
    lender.spec["features"]["paid"]["at_most"] = "owed"
    lender.save()
    assert not broken()
    for case, remedy in declines(lender):
        possible = lender.approves(varied(case, {"paid": np.arange(case.paid, case.owed + 1)})).any()
        assert bool(remedy.options) >= possible
        assert both_move or (remedy.status == "impossible") != possible
    case = next(case for case, remedy in declines(lender) if case.owed < 10)
    too_far = Remedy("found", True, 2, ((Change("paid", 35, 35, 35),),))
    facts = {"paid": case.paid, "owed": case.owed}
    assert not checked(too_far, Pack.open(tmp_path).explainer().policy, facts, np.array([case.paid, case.owed])).options


def targets_of(lender):
    return {
        change.to
        for _, remedy in declines(lender)
        for option in remedy.options
        for change in option
        if change.feature == "home"
    }


def test_a_category_moves_only_to_its_allowed_targets(lender):
    assert "Own" in targets_of(lender)
    lender.spec["features"]["home"]["targets"] = ["mortgage"]
    assert targets_of(lender.save()) == {"Mortgage"}


def test_effort_weights_decide_which_option_comes_first(lender):
    def firsts():
        return Counter(remedy.options[0][0].feature for _, remedy in declines(lender.save()) if len(remedy.options) > 1)

    favourite = firsts().most_common(1)[0][0]
    lender.spec["features"][favourite]["effort"] = 10_000
    assert favourite not in firsts()


def test_a_margin_is_kept_and_a_change_that_misses_it_is_only_narrow(lender):
    model = lender.spec["models"][0]
    lender.spec["features"]["debt"]["min"] = 30
    plain = declines(lender.save())
    model["margin"] = 0.3 * (model["cutoff"] - np.quantile(lender.predict(lender.reference), 0.02))
    statuses = set()
    for (case, remedy), (_, without) in zip(declines(lender.save()), plain, strict=True):
        assert (remedy.status == "impossible") == (without.status == "impossible")
        statuses.add(remedy.status)
        for option in remedy.options if remedy.status == "found" else ():
            assert lender.predict(moved(case, option))[0] < model["cutoff"] - model["margin"]
    assert {"found", "narrow"} <= statuses


def test_a_remedy_where_no_applicant_is_comes_last_and_is_marked(tmp_path):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        {"gap": random.choice([*range(5), *range(96, 100)], 2000), "even": random.integers(0, 100, 2000)}
    ).astype(float)
    grid = {"change": "down", "min": 0, "max": 100, "step": 1}
    lender = train(tmp_path, frame, (frame.gap > 50) & (frame.even > 10), {"gap": grid, "even": grid})
    lender.spec["models"][0]["cutoff"] = 0.5
    cheaper = 0
    for case, remedy in declines(lender.save()):
        (usual,), (unusual,) = remedy.options
        assert (usual.feature, usual.unusual, unusual.feature, unusual.unusual) == ("even", False, "gap", True)
        cheaper += effort(lender, case, "gap", unusual.to) < effort(lender, case, "even", usual.to)
    assert cheaper
