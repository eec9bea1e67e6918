import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.formats.lightgbm_text import LightGBMText
from engine.pack import Pack
from engine.pack_files import PackFiles
from tests.support import loans, train


def assert_scores_like_lightgbm(lender, frame):
    model = Pack.open(lender.folder).explainer().policy.model
    values = model.encode(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    ours = model.native.link.output(model.forest.raw(model.forest.axes.locate(values)))
    np.testing.assert_allclose(ours, lender.predict(frame), rtol=1e-12)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"num_leaves": 100, "min_data_in_leaf": 2},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"boosting": "dart"},
        {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6},
        {"sigmoid": 0.7},
        {"objective": "cross_entropy"},
        {"objective": "regression"},
        {"objective": "poisson"},
    ],
    ids=str,
)
def test_scores_match_lightgbm_on_and_beside_every_threshold(tmp_path, params):
    lender = loans(tmp_path, params=params)
    splits = lender.booster.trees_to_dataframe().query("decision_type == '<='")
    probes = [lender.reference]
    for name in ("debt", "income", "late", "history"):
        thresholds = splits.query("split_feature == @name").threshold.unique().astype(float)
        thresholds = thresholds[np.isfinite(thresholds)]
        values = [*thresholds, *np.nextafter(thresholds, np.inf), *np.nextafter(thresholds, -np.inf), 0, -1e-36, np.nan]
        probes.append(lender.reference.sample(len(values), random_state=0, replace=True).assign(**{name: values}))
    assert_scores_like_lightgbm(lender, pd.concat(probes))


def test_three_hundred_categories_keep_their_training_order(tmp_path):
    random = np.random.default_rng(1)
    labels = [f"area {number}" for number in random.permutation(301)]
    frame = pd.DataFrame({"area": pd.Categorical(random.choice(labels, 9000), labels), "the age": random.random(9000)})
    target = random.random(9000) < random.random(301)[frame.area.cat.codes]
    params = {"min_data_per_group": 5, "max_bin": 400, "cat_smooth": 1}
    lender = train(tmp_path, frame, target, {"the age": {}, "area": {"unit": "category"}}, params=params)
    every_area = pd.DataFrame({"area": labels, "the age": 0.5})
    assert len(set(lender.predict(every_area))) > 100
    assert_scores_like_lightgbm(lender, every_area)


@pytest.mark.parametrize("labelled", [True, False])
def test_categories_trained_as_plain_codes(lender, labelled):
    labels = list(lender.reference.home.cat.categories)
    coded = lender.reference.assign(home=lender.reference.home.cat.codes.replace(-1, np.nan))
    data = lightgbm.Dataset(
        coded.to_numpy(), ~lender.approves(lender.reference), feature_name=list(coded), categorical_feature=[4]
    )
    lender.booster = lightgbm.train({"objective": "binary", "verbose": -1}, data, 10)
    expected = lender.booster.predict(coded.to_numpy())[:40]
    if labelled:
        with pytest.raises(InputError, match=r"features\.home\.categories"):
            lender.save().explain()
        lender.spec["features"]["home"]["categories"] = labels
    else:
        lender.reference = coded
    lender.cases = lender.reference[:40].assign(id=range(40))
    assert [found.score for found in lender.save().explain()] == list(expected)


def test_a_misread_model_is_refused(lender, monkeypatch):
    faithful = LightGBMText.goes_left
    monkeypatch.setattr(
        LightGBMText, "goes_left", lambda self, nodes, values: faithful(self, nodes, np.nan_to_num(values))
    )
    with pytest.raises(InputError, match=r"differs from lightgbm .* probe rows"):
        lender.explain()


def test_a_model_saved_with_windows_line_ends_scores_the_same(lender):
    before = lender.explain()
    model = lender.folder / "model.txt"
    model.write_bytes(model.read_bytes().replace(b"\n", b"\r\n"))
    assert lender.explain() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: b"", "not a LightGBM text model"),
        (lambda text: pickle.dumps(text), "is a pickle"),
        (lambda text: text.replace(b"binary sigmoid:1", b"lambdarank"), "objective “lambdarank”"),
        (lambda text: text.replace(b"left_child=", b"left_child=99", 1), "damaged"),
        (lambda text: text.replace(b"split_feature=", b"split_feature=7", 1), "damaged"),
        (lambda text: text.replace(b"leaf_value=", b"leaf_vlaue=", 1), "damaged"),
        (lambda text: text.replace(b"is_linear=0", b"is_linear=1"), "linear leaves"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(lender, damage, message):
    model = lender.folder / "model.txt"
    model.write_bytes(damage(model.read_bytes()))
    with pytest.raises(InputError, match=rf"model\.txt: .*{message}"):
        lender.explain()


def test_results_do_not_depend_on_the_order_of_rows_or_columns(lender):
    before = lender.explain()
    decline = next(found for found in before if found.outcome == "declined")
    anchor = Pack.open(lender.folder).explainer().anchor(decline)
    lender.reference = lender.reference.sample(frac=1, random_state=1).iloc[:, ::-1]
    lender.cases = lender.cases.iloc[::-1, ::-1]
    lender.save(features=dict(reversed(lender.spec["features"].items())))
    assert lender.explain()[::-1] == before
    assert Pack.open(lender.folder).explainer().anchor(decline) == anchor


def test_a_snapshot_explains_the_same_and_holds_no_identifiers(lender):
    lender.reference = lender.reference.assign(customer="Secret Person")
    pack = Pack.open(lender.save().folder)
    decisions = pack.read_decisions(lender.decisions)
    files = pack.snapshot()
    assert Pack(PackFiles.restore(files)).explain(decisions) == pack.explain(decisions)
    assert not any(b"Secret" in content for content in files.values())
    assert Pack.open(lender.folder).snapshot() == files


def test_a_damaged_cache_is_rebuilt(lender, tmp_path):
    before = lender.explain()
    tables = list((tmp_path / "cache/tables").iterdir())
    assert tables
    for table in tables:
        table.write_bytes(table.read_bytes()[:100])
    assert lender.explain() == before
