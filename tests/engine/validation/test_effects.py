import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from engine.pack import Pack
from engine.validation.columns import Outcome
from engine.validation.decision_subject import DecisionSubject
from engine.validation.effects import effect
from engine.validation.glass_box import glass_boxes
from engine.validation.price_subject import PriceSubject
from engine.validation.sample import Sample
from engine.validation.study import study_model, study_outcome
from tests.engine.validation.planted import Formula, sample_of, sklearn_pack, unwatched, write_pack
from tests.samples import Insurer


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 3)).round(2), columns=["a", "b", "c"])
    return frame, (frame.a * (frame.b > 0) + frame.b + random.logistic(size=600) / 2 > 0).to_numpy(int)


def test_pdp_ice_and_permutation_importance_are_scikit_learns(tmp_path, people):
    frame, bad = people
    model = GradientBoostingClassifier(n_estimators=20, random_state=0).fit(frame, bad)
    sample = sample_of(sklearn_pack(tmp_path, model, frame))
    rows = frame.iloc[sample.file_rows]
    for name, ours in study_model(sample, unwatched).effects.items():
        theirs = partial_dependence(
            model, rows, [name], custom_values={name: ours.values}, response_method="decision_function", kind="both"
        )
        assert ours.pdp == pytest.approx(theirs.average[0])
        assert ours.ice == pytest.approx(theirs.individual[0])

    ours = study_outcome(sample, Outcome("bad", 1.0 - bad, ("yes", "no")), unwatched)
    theirs = permutation_importance(model, rows, bad[sample.file_rows], scoring="roc_auc", n_repeats=10, random_state=0)
    losses = sorted(ours.losses, key=lambda loss: loss.feature)
    assert [loss.mean for loss in losses] == pytest.approx(theirs.importances_mean, abs=1e-4)
    assert [loss.deviation for loss in losses] == pytest.approx(theirs.importances_std, abs=1e-4)
    assert (ours.adverse_goes_with, ours.losses[-1].feature) == ("yes", "c")


def test_ale_of_a_product_of_correlated_normals_is_a_parabola_where_pdp_is_flat():
    # With f = x·y and E[y | x] = rho·x, ALE is rho·x²/2 and PDP is x·E[y] = 0.
    rho = 0.9
    rows = np.random.default_rng(0).multivariate_normal([0, 0], [[1, rho], [rho, 1]], 40_000)
    subject = Formula(lambda x, y: x * y, x={}, y={})
    found = effect(subject, 0, rows, subject.raw(rows), 8000)
    parabola = rho * np.array(found.values) ** 2 / 2
    assert found.ale == pytest.approx(parabola - np.dot(found.weights, parabola), abs=0.1)
    # On a grid, each step is its width times rho times the mean of a normal that is cut to it.
    grid = np.array(found.values)
    steps = np.diff(grid) * rho * -np.diff(norm.pdf(grid)) / np.diff(norm.cdf(grid))
    assert np.diff(found.ale) == pytest.approx(steps, abs=0.03)  # Three standard errors of the widest step.
    assert np.ptp(found.ale) > 2 > 0.2 > np.ptp(found.pdp)
    assert found.disagrees


def test_pdp_and_ale_agree_on_a_sum_however_correlated_but_unseen_rows_are_flagged():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 3000))
    rows = np.column_stack([x, x + random.normal(0, 0.2, 3000), z])
    figures = study_model(Formula(lambda x, y, z: np.sin(x) + y + z, x={}, y={}, z={}).sample(rows), unwatched)
    assert all(found.gap < 1e-9 and not found.is_hidden for found in figures.effects.values())
    assert {(unseen.feature, unseen.partner) for unseen in figures.unseen} == {("x", "y"), ("y", "x")}
    assert not figures.surfaces


def test_an_interaction_has_the_strength_of_its_closed_form():
    rows = np.random.default_rng(0).normal(size=(4000, 3))
    figures = study_model(Formula(lambda x, y, z: x * y + 3**0.5 * z, x={}, y={}, z={}).sample(rows), unwatched)
    # x·y has a variance of 1, out of 4.
    assert (set(figures.pairs[0].features), figures.pairs[0].strength) == ({"x", "y"}, pytest.approx(0.5, abs=0.06))
    assert figures.pairs[1].strength == pytest.approx(0)


@pytest.mark.parametrize("adverse", [1, -1])
def test_a_stretch_that_runs_against_better_is_located(adverse):
    rows = np.random.default_rng(0).integers(0, 10, (500, 2)).astype(float)
    lower = {"better": "lower"}
    subject = Formula(lambda late, debt: adverse * (late - 3 * (late == 6) + debt), late=lower, debt=lower)
    subject.adverse = adverse
    [turn] = study_model(subject.sample(rows), unwatched).reversals
    assert (turn.feature, turn.start, turn.end, turn.share, turn.largest) == ("late", 6, 5, 1, 2)


def test_gaps_and_special_codes_stay_off_the_curve(lender):
    effects = study_model(sample_of(lender.folder), unwatched).effects
    [code], [gap] = effects["history"].levels, effects["income"].levels
    assert (code.value, gap.value, min(effects["history"].values) >= 0) == (-7, None, True)
    assert code.share == pytest.approx((lender.reference.history == -7).mean())


def test_a_derived_feature_follows_its_source(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"loan": random.integers(1, 9, 400), "value": random.integers(5, 20, 400)})
    (tmp_path / "card.csv").write_text("feature,bin,points\nshare,per unit,10\n")
    features = {"loan": {}, "value": {}, "share": {"derived": "loan / value"}}
    loan = study_model(sample_of(write_pack(tmp_path, "card.csv", frame, features, 5)), unwatched).effects["loan"]
    assert loan.pdp == pytest.approx(10 * np.array(loan.values) * (1 / frame.value).mean())


def test_a_tariffs_curve_is_the_mean_logarithm_of_lightgbms_price(tmp_path):
    insurer = Insurer(tmp_path)
    sample = Sample(PriceSubject(Pack.open(tmp_path), "1"))
    claims, rows = study_model(sample, unwatched).effects["claims"], insurer.reference.iloc[sample.file_rows[:300]]
    expected = [np.log(insurer.predict("1", rows.assign(claims=value))).mean() for value in claims.values]
    assert claims.pdp == pytest.approx(expected)
    scores = sample.scores[: len(sample.contributions)]
    assert sample.contributions.sum(axis=1) == pytest.approx(scores - sample.scores.mean())


def boxes_of(folder):
    return glass_boxes(DecisionSubject(Pack.open(folder), None))


def test_a_glm_is_shown_in_the_features_own_units(tmp_path, people):
    frame, bad = people[0] * [1, 10, 100] + 5, people[1]
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(frame, bad)
    [box] = boxes_of(sklearn_pack(tmp_path, model, frame))
    slopes = [term.adds for term in box.terms if term.where is None]
    steps = sum(term.adds for term in box.terms if term.where)
    assert slopes == pytest.approx(model[1].coef_[0] / model[0].scale_)
    assert box.base + steps + frame.to_numpy() @ slopes == pytest.approx(model.decision_function(frame))


def test_a_single_tree_is_shown_leaf_by_leaf_and_an_ensemble_is_not(tmp_path, people):
    frame, bad = people
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=20, random_state=0).fit(frame, bad)
    [box] = boxes_of(sklearn_pack(tmp_path, tree, frame))
    assert len(box.leaves) == tree.get_n_leaves()
    for leaf in box.leaves:
        inside = frame
        for stretch in leaf.conditions:
            [(above, up_to)] = stretch.ranges
            inside = inside[inside[stretch.feature].between(above or -np.inf, up_to or np.inf, "right")]
        assert tree.predict_proba(inside)[:, 1] == pytest.approx(leaf.raw)
        assert leaf.share == pytest.approx(len(inside) / len(frame))

    lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(frame, bad), 2).save_model(tmp_path / "m")
    assert not boxes_of(write_pack(tmp_path, "m", frame, {name: {} for name in frame}, 0.5))
