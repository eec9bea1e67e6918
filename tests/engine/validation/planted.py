"""Models whose faults, or lack of them, are known by construction."""

import numpy as np
import pandas as pd
import skops.io

from engine.fields import Field
from engine.pack import Pack
from engine.schema import FeatureSpec
from engine.validation.decision_subject import DecisionSubject
from engine.validation.sample import Sample
from engine.validation.subject import Subject
from tests.support import HEAD, toml, train


def unwatched(*progress):
    pass


def sample_of(folder):
    return Sample(DecisionSubject(Pack.open(folder), None))


class Formula(Subject):
    """A function in place of a model, for curves that have a closed form."""

    adverse, models, is_quick = 1, (), True
    is_adverse = cases = leads = other_comparisons = None

    def __init__(self, function, **features):
        self._function = function
        self.fields = [Field(name, FeatureSpec(label=name, **spec), {}) for name, spec in features.items()]

    def raw(self, rows):
        return self._function(*rows.T)

    def by_field(self, rows):
        return np.ones(rows.shape)

    def sample(self, rows):
        self.rows = rows
        return Sample(self)


def write_pack(folder, file, reference, features, cutoff, approve="below"):
    model = {"version": "1", "file": file, "reference": "reference.csv", "approve": approve, "cutoff": cutoff}
    spec = HEAD | {"models": [model], "features": {name: {"label": name} | own for name, own in features.items()}}
    (folder / "pack.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in spec.items()), "utf-8")
    reference.to_csv(folder / "reference.csv", index=False)
    return folder


def sklearn_pack(folder, model, frame):
    skops.io.dump(model, folder / "model.skops")
    return write_pack(folder, "model.skops", frame, {name: {} for name in frame}, 0.5)


def town(folder, fault=None, seed=0, rows=2500):
    """A lender whose reference also has a `group`, which its model never takes, and the real outcome `bad`.

    With the fault "proxy", `district` gives the group away and is scored. With "masked", `district` is the group's very
    twin on real rows; the model penalises it there, and rewards it on rows that PDP makes up, so that PDP is flat.
    """
    random = np.random.default_rng(seed)
    minority = random.random(rows) < 0.5
    frame = pd.DataFrame(random.normal(size=(rows, 5)).round(2), columns=["debt", "late", "age", "district", "street"])

    def risk(rows):
        fair = rows.debt + 0.8 * rows.late + 0.6 * rows.age
        if fault != "masked":
            return fair + 0.7 * rows.district
        district, street = np.sign(rows.district), np.sign(rows.street)
        return fair + np.where(district == street, district, -district) + 0.5 * district * street * np.sign(rows.age)

    if fault == "proxy":
        frame["district"] += 1.5 * minority
    reference = frame
    if fault == "masked":
        side = np.where(minority, 1, -1)
        reference = frame.assign(district=frame.district.abs() * side, street=frame.street.abs() * side)
    features = {name: {} for name in frame} | {
        "debt": {"better": "lower", "change": "down", "min": -3, "max": 3, "step": 0.1}
    }
    settings = {"objective": "regression", "learning_rate": 0.25, "monotone_constraints": [1, 0, 0, 0, 0]}
    lender = train(folder, frame, risk(frame).to_numpy(), features, cases=0, rounds=60, params=settings)
    bad = risk(reference) + random.logistic(size=rows) > 1
    lender.reference = reference.assign(group=np.where(minority, "B", "A"), bad=np.where(bad, "yes", "no"))
    lender.cases = lender.reference[:100].assign(id=[f"A{n}" for n in range(100)], name="Sample", address="2 Road")
    return lender.save()
