"""Every kind of model against its own library."""

from dataclasses import replace
from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import pytest
from sklearn import impute, linear_model, preprocessing

from engine.pack import Pack
from engine.pack_files import PackFiles
from tests.engine.kinds import ESTIMATED, EXACT, NUMBERS, Trained, applicants, owner, piped, records, scikit, trained
from tests.support import loans

PROBES = 10_000
LIGHTGBM = [
    {},
    {"boosting": "dart"},
    {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6},
    {"zero_as_missing": True},
]


def probes(model, reference):
    """Each value is a real one, a gap, zero, or on or beside a threshold in double or in single precision."""
    random, columns = np.random.default_rng(0), {}
    for name in NUMBERS:
        at = model.position[name]
        edges = model.forest.axes[at].edges
        beside = [
            np.nextafter(edges.astype(kind), kind(side)) for kind in (np.float32, np.float64) for side in (-1e9, 1e9)
        ]
        odd = random.choice([0.0, -1e6, 1e6, *([] if at in model.needs_value else [np.nan])], PROBES)
        pools = [
            random.choice(reference[name], PROBES),
            random.choice(np.concatenate([edges, *beside, [1]]), PROBES),
            odd,
        ]
        columns[name] = np.choose(random.choice(3, PROBES, p=[0.45, 0.5, 0.05]), pools)
    return pd.DataFrame(columns | {"home": reference.home.sample(PROBES, replace=True, random_state=0).array})


@pytest.mark.parametrize("kind", [*EXACT, *ESTIMATED, *LIGHTGBM], ids=str)
def test_each_kind_agrees_with_its_library_on_ten_thousand_probe_rows(tmp_path, kind):
    lender = owner(tmp_path, kind) if isinstance(kind, str) else loans(tmp_path, params=kind)
    model = Pack.open(lender.folder).explainer().policy.model
    assert model.is_estimated == (kind in list(ESTIMATED))
    frame = probes(model, lender.reference)
    with np.errstate(over="ignore"):
        expected = lender.predict(frame)
    assert len(np.unique(expected)) > 5
    values = model.encode(records(frame))
    tolerance = {"rtol": 5e-6, "atol": 1e-6} if "xgboost" in kind else {"rtol": 1e-9, "atol": 1e-12}
    np.testing.assert_allclose(model.native.link.output(model.raw(values)), expected, **tolerance)
    np.testing.assert_allclose(model.predict(values), expected, rtol=1e-9 if "dart" not in kind else 1e-6)


def shapley_by_brute_force(worth, groups):
    values = {
        subset: worth([n for g in subset for n in groups[g]]) for k in range(4) for subset in combinations(groups, k)
    }
    return {
        code: sum(
            factorial(len(subset) - 1)
            * factorial(3 - len(subset))
            / 6
            * (value - values[tuple(g for g in subset if g != code)])
            for subset, value in values.items()
            if code in subset
        )
        for code in groups
    }


def log_odds(chance):
    return np.log(chance / (1 - chance))


@pytest.mark.parametrize(
    ("kind", "to_raw"),
    [
        ("xgboost", log_odds),
        ("histogram", log_odds),
        ("forest", np.asarray),
        ("logistic", log_odds),
        ("gamma", np.log),
        ("platt forest", np.asarray),
        ("scorecard", np.asarray),
        ("splines", log_odds),
    ],
)
def test_each_kind_is_explained_in_its_original_fields_and_survives_a_snapshot(tmp_path, kind, to_raw):
    lender = owner(tmp_path, kind)
    lender.cases = lender.cases[:8]
    lender.reference = lender.reference[:240]
    pack = Pack.open(lender.save(explain={"compare_with": "approved"}).folder)
    decisions = pack.read_decisions(lender.decisions)
    findings = pack.explain(decisions)
    assert [found.outcome == "approved" for found in findings] == list(lender.approves(lender.cases))
    assert not any(found.holds for found in findings)
    row, found = next((row, found) for row, found in enumerate(findings) if found.outcome == "declined")
    case, peers = lender.cases.iloc[row], lender.reference[lender.approves(lender.reference)]
    groups = {"debt": ["debt", "income"], "record": ["late", "history"], "home": ["home"]}
    # A calibrated model is explained by its score before the calibrator.
    scored = replace(lender, booster=trained(kind.removeprefix("platt ")))
    expected = shapley_by_brute_force(
        lambda names: to_raw(scored.predict(peers.assign(**{name: case[name] for name in names}))).mean(), groups
    )
    assert found.contributions == pytest.approx(expected, abs=1e-5 if kind == "xgboost" else 1e-9)
    assert (found.is_estimate, "estimate" in found.method) == (kind in ESTIMATED,) * 2

    covered = lender.reference
    anchor = pack.explainer().anchor(found)
    for test in anchor.conditions:
        column = covered[test.feature]
        low, high = -np.inf if test.low is None else test.low, np.inf if test.high is None else test.high
        if test.among:
            covered = covered[column.isin(test.among) | column.isna() & (None in test.among)]
        else:
            covered = covered[column.between(low, high) & (column != -7)]
    assert anchor.coverage == pytest.approx(len(covered) / len(lender.reference))

    curve = pack.curve(None, found.facts, "debt")
    along = lender.cases.iloc[[row] * len(curve.values)].assign(debt=curve.values)
    assert curve.outputs == pytest.approx(lender.predict(along))
    assert Pack(PackFiles.restore(pack.snapshot())).explain(decisions) == findings


def test_an_estimate_says_how_few_rows_it_was_measured_on_and_repeats_itself(tmp_path):
    lender = owner(tmp_path, "splines").save(explain={"compare_with": "all"})
    lender.cases = lender.cases[:2]
    found = lender.save().explain()
    assert found[0].reference.rows == 250
    assert sum(found[0].contributions.values()) == pytest.approx(found[0].raw - found[0].reference.raw)
    assert lender.explain() == found


@pytest.mark.parametrize("kind", ["forest", "platt forest", "isotonic forest"])
def test_a_forest_too_large_for_the_exact_tables_is_estimated(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("engine.model.EXACT_MEGABYTES", 0.001)
    lender = owner(tmp_path, kind)
    model = lender.model
    assert model.is_estimated
    raw = model.raw(model.encode(records(lender.reference)))
    assert model.native.link.output(raw) == pytest.approx(lender.predict(lender.reference))


@pytest.mark.parametrize("kind", [kind for kind in EXACT if kind.startswith(("platt", "isotonic"))])
def test_a_calibrated_cutoff_parts_the_rows_as_the_library_does(tmp_path, kind):
    lender = owner(tmp_path, kind).save(rules=None)
    policy = Pack.open(lender.folder).explainer().policy
    passes = policy.model.raw(policy.model.encode(records(lender.reference))) <= policy.worst_passing
    assert list(passes) == list(lender.approves(lender.reference))


RATING_TABLE = """feature,bin,factor
base,,180
debt,<30,0.9
debt,>=30,1.25
late,per unit,1.1
home,Rent,1.2
home,Own|Mortgage|Other,1
home,missing,1.05
"""


@pytest.mark.parametrize(
    "kind", ["xgboost tweedie", "xgboost squared error", "histogram gamma", "extra trees", "gamma", "table", "gam"]
)
def test_each_regression_walks_from_one_premium_to_the_next(tmp_path, kind):
    def rate(rows):
        home = rows.home.astype(object).map({"Rent": 1.2, "Own": 1, "Mortgage": 1, "Other": 1}).fillna(1.05)
        return 180 * np.where(rows.debt < 30, 0.9, 1.25) * 1.1**rows.late * home

    model = kind
    if kind == "table":
        model = Trained("rates.csv", RATING_TABLE.encode(), rate)
    elif kind == "gam":
        steps = piped(
            linear_model.GammaRegressor(alpha=0.01), impute.SimpleImputer(), preprocessing.SplineTransformer()
        )
        model = scikit(steps)(applicants()[0].reference, *applicants()[1:])
    insurer = owner(tmp_path, model)
    before = insurer.cases[:3].assign(debt=12.0, date="2026-01-01")
    after = before.assign(debt=58.0, date="2027-01-01")
    terms = pd.concat([before, after])
    insurer.cases = terms.assign(premium=insurer.predict(terms).round(2))
    tariff = {key: insurer.spec["models"][0][key] for key in ("version", "file", "reference")}
    walks = insurer.save(kind="premium", sector="insurance", final=None, rules=None, models=[tariff]).explain()
    for walk, rise in zip(walks, insurer.predict(after) - insurer.predict(before), strict=True):
        assert [(line.kind, line.code) for line in walk.lines] == [("details", "debt")]
        assert float(walk.lines[0].amount) == pytest.approx(rise, abs=0.011)
        assert (walk.holds, walk.is_estimate) == ((), kind == "gam")
    pack = Pack.open(insurer.folder)
    assert Pack(PackFiles.restore(pack.snapshot())).explain(pack.read_decisions(insurer.decisions)) == walks
