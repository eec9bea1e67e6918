"""Ways in which other tools have misread models. Each shows the right answer, or a refusal by name."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
import skops.io
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.pipeline import make_pipeline, make_union

from engine.errors import InputError
from engine.formats import Link
from engine.pack import Pack
from engine.results import Hold
from tests.engine.kinds import (
    SCORECARD,
    Owner,
    Trained,
    applicants,
    boosted,
    dumped,
    owner,
    piped,
    records,
    scikit,
    trained,
)
from tests.support import HEAD, ROOT, loans, train


def fitted(fit):
    lender, bad, cost = applicants()
    return fit(lender.reference, bad, cost)


def assert_read_faithfully(lender, frame=None, rtol=5e-6):
    frame = lender.reference if frame is None else frame
    model = Pack.open(lender.folder).explainer().policy.model
    np.testing.assert_allclose(
        model.native.link.output(model.raw(model.encode(records(frame)))), lender.predict(frame), rtol
    )


def small_pack(folder, model, frame, features=None, **settings):
    features = {name: {"label": name} | feature for name, feature in (features or {name: {} for name in frame}).items()}
    entry = {
        "version": "1",
        "file": model.file,
        "reference": "reference.csv",
        "approve": "below",
        "cutoff": 0.5,
    } | settings
    return Owner(
        folder, model, frame, frame[:20].assign(id=range(20)), HEAD | {"models": [entry], "features": features}
    ).save()


def rewritten(content, change):
    """A skops file with other text in its schema."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == "schema.json" else old.read(name))
    return out.getvalue()


@pytest.mark.parametrize("library", ["xgboost", "histogram"])
def test_high_category_codes_in_training_order_behind_a_number(tmp_path, library):
    random, count = np.random.default_rng(1), 301 if library == "xgboost" else 250
    labels = [f"area {number}" for number in random.permutation(count)]
    frame = pd.DataFrame({"age": random.random(6000), "area": pd.Categorical(random.choice(labels, 6000), labels)})
    bad = random.random(6000) < random.random(count)[frame.area.cat.codes]
    fit = boosted() if library == "xgboost" else scikit(ensemble.HistGradientBoostingClassifier(max_iter=8))
    lender = small_pack(tmp_path, fit(frame, bad, None), frame, {"area": {"unit": "category"}, "age": {}})
    every_area = pd.DataFrame({"area": frame.area.cat.categories, "age": 0.5})
    assert len(set(lender.predict(every_area))) > 30
    assert_read_faithfully(lender, every_area)


def test_xgboost_categories_need_the_training_list_and_flag_an_unseen_label(tmp_path):
    old_file = json.loads(trained("xgboost").content)
    del old_file["learner"]["gradient_booster"]["model"]["cats"]
    lender = owner(tmp_path, replace(trained("xgboost"), content=json.dumps(old_file).encode()))
    with pytest.raises(InputError, match=r"features\.home\.categories"):
        lender.explain()
    lender.spec["features"]["home"]["categories"] = list(lender.reference.home.cat.categories)
    assert_read_faithfully(lender.save())
    lender.cases = lender.cases[:1].assign(home="Boat")
    assert Hold("unknown-category", ("home", "Boat")) in lender.save().explain()[0].holds


def test_labels_that_xgboost_garbles_have_to_be_listed(tmp_path):
    lender, bad, _ = applicants()
    frame = lender.reference[["home"]].assign(home=lender.reference.home.cat.rename_categories({"Other": "Prêté"}))
    model, home = boosted()(frame, bad, None), {"unit": "category"}
    with pytest.raises(InputError, match=r"features\.home\.categories"):
        small_pack(tmp_path, model, frame, {"home": home}).explain()
    assert_read_faithfully(
        small_pack(tmp_path, model, frame, {"home": home | {"categories": list(frame.home.cat.categories)}})
    )


def test_a_gap_that_lightgbm_never_met_scores_as_zero_but_is_never_called_low(tmp_path):
    frame = pd.DataFrame({"x": np.tile(np.arange(-20.0, 80), 10)})
    lender = train(tmp_path, frame, frame.x < 30, {"x": {"change": "up", "min": 0, "max": 80, "step": 1}}, cases=2)
    lender.cases["x"] = [np.nan, 0]
    gap, zero = lender.save().explain()
    assert gap.score == zero.score
    assert (gap.facts["x"], gap.reasons[0].contrast, gap.remedy.options) == (None, None, ())
    assert zero.reasons[0].contrast.side == "lower"


@pytest.mark.parametrize("gap_is_bad", [True, False])
def test_scikit_learn_sends_gaps_the_way_each_node_learned(tmp_path, gap_is_bad):
    frame = pd.DataFrame({"x": np.tile([1.0, 2, 3, 4, np.nan], 20)})
    model = dumped(tree.DecisionTreeClassifier().fit(frame, (frame.x > 2) | (frame.x.isna() & gap_is_bad)))
    found = small_pack(tmp_path, model, frame).explain()[4]
    assert (found.raw, found.holds) == (gap_is_bad, ())


def test_sparse_zeros_are_missing_to_xgboost_and_a_bare_array_needs_its_names(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(-2, 3, (800, 2)).astype(float), columns=["a", "b"])
    data = xgboost.DMatrix(scipy.sparse.csr_matrix(frame), (frame.a == 0) | (frame.b > 1))
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, data, 5)
    model = Trained(
        "model.json",
        bytes(booster.save_raw("json")),
        lambda rows: booster.predict(xgboost.DMatrix(scipy.sparse.csr_matrix(rows))),
    )
    with pytest.raises(InputError, match=r"no names\. List them in order as `inputs`"):
        small_pack(tmp_path, model, frame).explain()
    with pytest.raises(AssertionError):
        assert_read_faithfully(small_pack(tmp_path, model, frame, inputs=["a", "b"]))
    assert_read_faithfully(small_pack(tmp_path, model, frame, inputs=["a", "b"], missing=0))


@pytest.mark.parametrize("library", ["xgboost", "tree"])
def test_single_precision_moves_a_threshold_just_as_the_library_does(tmp_path, library):
    frame = pd.DataFrame({"x": np.tile([16_777_216.0, 16_777_220.0], 50)})
    fit = boosted(base_score=0.5) if library == "xgboost" else scikit(tree.DecisionTreeClassifier())
    lender = small_pack(tmp_path, fit(frame, frame.x > 16_777_217, None), frame)
    between = pd.DataFrame({"x": 16_777_216 + np.arange(0, 4.1, 0.125)})
    assert len(set(lender.predict(between))) == 2
    assert_read_faithfully(lender, between)


def test_absent_and_clashing_names_stop_the_pack(lender):
    features = lender.spec["features"]
    with pytest.raises(InputError, match=r"the model takes “late”.*Did you mean “lates”"):
        lender.save(features={name.replace("late", "lates"): spec for name, spec in features.items()}).explain()
    frame = pd.DataFrame({"the age": np.arange(300.0)})
    clashing = train(lender.folder, frame, frame["the age"] > 150, {"the age": {}, "the_age": {}})
    with pytest.raises(InputError, match="cannot tell the features the age and the_age apart"):
        clashing.explain()


@pytest.mark.parametrize(("setting", "rounds"), [({}, 4), ({"rounds": "all"}, 15), ({"rounds": 7}, 7)])
def test_early_stopping_counts_the_rounds_that_production_does(tmp_path, setting, rounds):
    booster = xgboost.Booster(model_file=bytearray(trained("xgboost").content))
    booster.set_attr(best_iteration="3")
    model = Trained(
        "model.json",
        bytes(booster.save_raw("json")),
        lambda rows: booster.predict(xgboost.DMatrix(rows, enable_categorical=True), iteration_range=(0, rounds)),
    )
    lender = owner(tmp_path, model, **setting)
    assert_read_faithfully(lender)
    assert lender.model.native.rounds == (rounds, 15)


def test_lightgbm_rounds_count_from_one(tmp_path):
    lender = loans(tmp_path, params={"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6})
    lender.spec["models"][0]["rounds"] = 7
    assert [found.score for found in lender.save().explain()] == list(lender.predict(lender.cases, num_iteration=7))
    lender.spec["models"][0]["rounds"] = 99
    with pytest.raises(InputError, match="has 25 rounds, so 99 cannot count"):
        lender.save().explain()


def test_real_linear_leaves_are_refused(tmp_path):
    with pytest.raises(InputError, match="has linear leaves"):
        loans(tmp_path, params={"linear_tree": True}).explain()


@pytest.mark.parametrize("kind", ["xgboost dart", "xgboost tweedie"])
def test_a_file_from_before_the_bracketed_base_score_reads_the_same(tmp_path, kind):
    older = json.loads(trained(kind).content) | {"version": [1, 7, 6]}
    settings, booster = older["learner"]["learner_model_param"], older["learner"]["gradient_booster"]
    settings["base_score"] = settings["base_score"].strip("[]")
    for added_since in ("cats", "iteration_indptr"):
        del booster.get("gbtree", booster)["model"][added_since]
    lender = owner(tmp_path, replace(trained(kind), content=json.dumps(older).encode()))
    lender.spec["features"]["home"]["categories"] = list(lender.reference.home.cat.categories)
    assert_read_faithfully(lender.save())


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_an_offset_is_added_before_the_link_and_has_its_own_line(tmp_path, library):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(900), "years": random.uniform(0.1, 2, 900)})
    claims = random.poisson(frame.years * (0.2 + frame.x))

    def matrix(rows, **labels):
        return xgboost.DMatrix(rows[["x"]], base_margin=np.log(rows.years), **labels)

    if library == "lightgbm":
        data = lightgbm.Dataset(frame[["x"]], claims, init_score=np.log(frame.years))
        booster = lightgbm.train({"objective": "poisson", "verbose": -1}, data, 10)
        model = Trained(
            "model.txt", booster.model_to_string().encode(), lambda rows: booster.predict(rows[["x"]]) * rows.years
        )
    else:
        booster = xgboost.train({"objective": "count:poisson", "nthread": 1}, matrix(frame, label=claims), 10)
        model = Trained("model.json", bytes(booster.save_raw("json")), lambda rows: booster.predict(matrix(rows)))
    features = {"x": {}, "years": {}, "log_years": {"derived": "log(years)"}}
    lender = small_pack(tmp_path, model, frame, features, offset="log_years")
    findings = lender.save(explain={"compare_with": "all"}).explain()
    assert [found.score for found in findings] == pytest.approx(lender.predict(lender.cases))
    own_line = np.log(lender.cases.years) - np.log(frame.years).mean()
    assert [found.contributions["log_years"] for found in findings] == pytest.approx(list(own_line))


def test_the_direction_is_declared_and_a_cutoff_in_log_odds_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"never gives -1\.4"):
        owner(tmp_path, "logistic", cutoff=-1.4).explain()
    lender = owner(tmp_path, "forest", approve="above")
    found = next(found for found in lender.explain() if found.outcome == "declined" and not found.score_passed)
    assert found.score == pytest.approx(found.raw)
    assert found.contributions[found.reasons[-1].code] < 0
    del lender.spec["models"][0]["approve"]
    with pytest.raises(InputError, match=r"`models\.1\.approve` is missing"):
        lender.save().explain()


@pytest.mark.parametrize("approve", ["below", "above"])
def test_a_cutoff_on_an_isotonic_plateau_parts_the_same_rows(tmp_path, approve):
    lender = owner(tmp_path, "isotonic", approve=approve)
    scores = lender.predict(lender.reference)
    plateau = pd.Series(scores[(scores > 0.1) & (scores < 0.9)]).mode()[0]
    lender.spec["models"][0]["cutoff"] = float(plateau)
    policy = Pack.open(lender.save(rules=None).folder).explainer().policy
    cells = policy.model.forest.axes.locate(policy.model.encode(records(lender.reference)))
    assert (scores == plateau).sum() > 10
    assert list(policy.approves_cells(cells)) == list(lender.approves(lender.reference))


@pytest.mark.parametrize("library", ["xgboost", "logistic"])
def test_one_hot_columns_declared_as_one_field_are_one_player_and_move_together(tmp_path, library):
    lender, bad, _ = applicants()
    frame = lender.reference[["debt", "home"]].fillna({"home": "Own"})

    def dummies(rows):
        return pd.get_dummies(rows, columns=["home"], dtype=int).drop(columns="home_Mortgage")

    fit = boosted() if library == "xgboost" else scikit(linear_model.LogisticRegression())
    wide = fit(dummies(frame), bad, None)
    one_hot = {label: f"home_{label}" for label in ("Own", "Rent", "Other")}
    home = {"unit": "category", "categories": ["Mortgage", *one_hot], "one_hot": one_hot, "change": "any"}
    made = small_pack(
        tmp_path, replace(wide, predict=lambda rows: wide.predict(dummies(rows))), frame, {"debt": {}, "home": home}
    )
    findings = made.explain()
    assert_read_faithfully(made)
    assert set(findings[0].contributions) == {"debt", "home"}
    moves = [(f.facts["debt"], f.remedy.options[0][0].to) for f in findings if f.remedy and f.remedy.options]
    assert moves
    assert made.approves(pd.DataFrame(moves, columns=["debt", "home"])).all()

    made.cases = dummies(made.cases)
    assert made.save().explain() == findings
    made.cases.loc[0, ["home_Own", "home_Rent"]] = 1
    assert "Set at most one" in Pack.open(made.save().folder).read_decisions(made.decisions)[0].problem


def test_every_reference_row_counts_once_whatever_its_training_weight(tmp_path):
    lender, bad, _ = applicants()
    data = xgboost.DMatrix(lender.reference, bad, weight=1 + 9 * bad, enable_categorical=True)
    booster = xgboost.train({"objective": "binary:logitraw", "nthread": 1}, data, 5)
    model = Trained(
        "model.json",
        bytes(booster.save_raw("json")),
        lambda rows: booster.predict(xgboost.DMatrix(rows, enable_categorical=True)),
    )
    made = owner(tmp_path, model).save(explain={"compare_with": "all"})
    compared = made.explain()[0].reference
    assert (compared.rows, compared.raw) == (
        len(made.reference),
        pytest.approx(made.predict(made.reference).mean(), abs=1e-6),
    )
    assert abs(compared.raw - booster.predict(data, pred_contribs=True)[0, -1]) > 0.1
    made.reference = made.reference[1:]
    assert made.save().explain()[0].reference.digest != compared.digest


def test_rounding_raises_no_alarm_at_any_scale_but_a_real_gap_holds_the_letter(tmp_path, monkeypatch):
    lender, bad, cost = applicants()
    made = owner(
        tmp_path, boosted(objective="reg:squarederror", rounds=200, eta=0.05)(lender.reference, bad, cost * 1e6)
    )
    assert not any(found.holds for found in made.explain())
    faithful = Link.output
    monkeypatch.setattr(Link, "output", lambda self, raw: faithful(self, raw) * 1.001)
    assert all(Hold("check-failed") in found.holds for found in made.explain())


def own_step(values):
    return values


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            lambda: replace(trained("logistic"), file="model.pkl", content=pickle.dumps(1)),
            r'is a pickle.*\n +import joblib, skops.io\n +skops.io.dump\(joblib.load\("model.pkl"\)',
        ),
        (
            lambda: replace(
                trained("logistic"),
                content=rewritten(
                    trained("logistic").content, lambda text: text.replace(sklearn.__version__.encode(), b"1.2.2")
                ),
            ),
            f"scikit-learn 1.2.2, but this is scikit-learn {sklearn.__version__}",
        ),
        (
            lambda: replace(
                trained("xgboost"),
                content=json.dumps(json.loads(trained("xgboost").content) | {"version": [9, 1, 0]}).encode(),
            ),
            f"xgboost 9.1.0, but this is xgboost {xgboost.__version__}",
        ),
        (
            lambda: replace(trained("xgboost ubj"), content=trained("xgboost ubj").content[:-7] + b"i\x09i\x01i\x00}"),
            "xgboost 9.1.0, but",
        ),
        (lambda: replace(trained("xgboost"), content=trained("xgboost").content[:3000]), "damaged or cut short"),
        (lambda: replace(trained("logistic"), content=trained("logistic").content[:3000]), "no sound skops file"),
        (lambda: fitted(boosted(objective="survival:cox")), "objective “survival:cox”"),
        (
            lambda: fitted(
                scikit(
                    piped(
                        linear_model.Ridge(),
                        preprocessing.FunctionTransformer(own_step),
                        preprocessing.FunctionTransformer(np.isnan),
                    )
                )
            ),
            "holds .*own_step, which is never loaded",
        ),
        (
            lambda: fitted(
                scikit(make_pipeline(make_union(piped(preprocessing.MaxAbsScaler())), linear_model.Ridge()))
            ),
            "encodes “Mortgage” in a step that cannot be traced",
        ),
        (lambda: fitted(scikit(lightgbm.LGBMClassifier(n_estimators=2, verbose=-1))), "splits categories itself"),
        (lambda: dumped(piped(linear_model.Ridge()).fit(applicants()[0].reference, np.eye(876, 2))), "several outputs"),
        (lambda: fitted(scikit(piped(svm.LinearSVC()))), "gives no probabilities"),
        (
            lambda: dumped(
                piped(tree.DecisionTreeClassifier()).fit(applicants()[0].reference, applicants()[0].reference.late)
            ),
            "just two classes",
        ),
        (lambda: replace(trained("logistic"), content=skops.io.dumps(linear_model.Ridge())), "has not been fitted"),
    ],
)
def test_what_cannot_be_read_faithfully_is_refused_by_name(tmp_path, model, message):
    made = owner(tmp_path, replace(model(), predict=trained("logistic").predict))
    with pytest.raises(InputError, match=message):
        made.explain()


def test_a_damaged_or_unknown_kind_of_node_stops_before_anything_is_scored(tmp_path, monkeypatch):
    frame = pd.DataFrame({"x": np.arange(40.0)})
    estimator = tree.DecisionTreeClassifier().fit(frame, frame.x > 20)
    sound = dumped(estimator)
    estimator.tree_.feature[0] = 5
    with pytest.raises(InputError, match="do not form trees"):
        small_pack(tmp_path, dumped(estimator), frame).explain()
    monkeypatch.setattr("engine.formats.sklearn_terms._NODE_FIELDS", {"left_child"})
    with pytest.raises(InputError, match="its nodes have “feature”"):
        small_pack(tmp_path, sound, frame).explain()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("debt,<20,0", "debt,<10,0", "“debt” has no band between 10 and 20"),
        ("debt,<20,0", "debt,<=20,0", "“debt” has bands that overlap at 20"),
        ("home,Own,-8", "home,rent,-8", "row 16: “rent” has two rows"),
        ("late,>0,17", "late,>0,many", "row 10, column “points”: “many” is not a number"),
        ("feature,bin,points", "feature,band,points", "has the columns feature, bin"),
    ],
)
def test_a_scorecard_with_a_fault_is_refused_at_its_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        owner(tmp_path, replace(trained("scorecard"), content=SCORECARD.replace(old, new).encode())).explain()


def test_a_scorecards_row_for_other_covers_the_categories_that_it_does_not_list(tmp_path):
    content = SCORECARD.replace("home,Mortgage,0", "home,other,0").replace("Rent|Other", "Rent")
    made = owner(tmp_path, replace(trained("scorecard"), content=content.encode()))
    findings = made.explain()
    assert [found.score for found in findings] == pytest.approx(
        made.predict(made.cases) - 14 * (made.cases.home == "Other")
    )
    assert not any(found.holds for found in findings)


def test_a_row_that_the_model_cannot_score_is_reported_and_the_rest_go_on(tmp_path):
    made = owner(tmp_path, "scorecard")
    made.cases = made.cases.assign(debt=[np.nan, *made.cases.debt[1:]])
    pack = Pack.open(made.save().folder)
    bad, *good = pack.read_decisions(made.decisions)
    assert "row 2: the model cannot score a case without “debt”" in bad.problem
    assert len(pack.explain(good)) == len(good)
    with pytest.raises(InputError, match="without “late”"):
        pack.explain([replace(good[0], facts=good[0].facts | {"late": None})])


def test_a_lightgbm_pack_brings_no_other_library_of_ours(lender):
    # LightGBM itself imports scikit-learn and pandas where it finds them, so here they cannot be found.
    script = (
        "import sys; from pathlib import Path;"
        "sys.modules.update(dict.fromkeys(['sklearn', 'pandas', 'shap', 'xgboost', 'skops']));"
        "from engine.pack import Pack; pack = Pack.open(Path(sys.argv[1]));"
        "print(len(pack.explain(pack.read_decisions(Path(sys.argv[2])))))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, lender.folder, lender.decisions],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.stdout == "60\n", result.stderr
