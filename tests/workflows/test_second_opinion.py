import json
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cli.main import main
from engine.pack import Pack
from engine.validation import kernel_shap
from engine.validation.lime import local_fit
from tests.support import ROOT
from workflows.alibi import environment
from workflows.second_opinion import second_opinion

# Looked up before the tests get a home of their own.
ALIBI_FOLDER, ALIBI = environment.folder(), environment.interpreter()


@pytest.fixture(autouse=True)
def without_alibi(monkeypatch):
    monkeypatch.delenv("CONTESTABLE_ALIBI", raising=False)


def first(lender, outcome="declined", wanted=lambda found: not found.reasons or not found.reasons[0].breach):
    return Pack.open(lender.folder), next(f for f in lender.explain() if f.outcome == outcome and wanted(f))


@pytest.mark.parametrize(("edge", "at_one"), [(1, 5 / 3), (0.1, 7 / 6), (0.01, 52 / 51)])
def test_the_unpenalised_fit_of_a_parabola(edge, at_one):
    x = np.array([[0.0], [1.0], [2.0]])
    fit = local_fit(x, x[:, 0] ** 2, np.array([edge, 1, edge]), penalty=0)
    assert fit.coef_ == pytest.approx([2])
    assert fit.predict([[1.0]]) == pytest.approx([at_one])


def test_shap_reproduces_our_values_with_groups_categories_and_gaps(lender):
    pack, found = first(lender, wanted=lambda found: found.score > 0.7)
    opinion = second_opinion(pack, found)
    assert opinion.shap.exact
    assert opinion.shap.values == pytest.approx(found.contributions, abs=1e-8)
    data = json.loads(json.dumps(opinion.as_json(), allow_nan=False))
    assert (data["lime"]["agrees"], data["shap"]["agrees"], data["alibi"]) == (True, True, {"status": "not-set-up"})
    text = "\n".join(opinion.lines())
    assert all(part in text for part in ("LIME agrees", "Fidelity", "kernel width 1.68", "10 repeats", "setup-alibi"))
    assert second_opinion(pack, found) == opinion


def test_both_object_to_contributions_that_are_not_the_models(lender):
    pack, found = first(lender, wanted=lambda found: found.score > 0.7)
    ranked = sorted(found.contributions, key=found.contributions.get)
    reversed_shares = {code: found.contributions[other] for code, other in zip(ranked, ranked[::-1], strict=True)}
    opinion = second_opinion(pack, replace(found, contributions=reversed_shares))
    assert not opinion.lime_agrees
    assert not opinion.shap_agrees
    assert sum("differs:" in line for line in opinion.lines()) == 2


def test_a_sampled_shap_is_called_an_estimate_and_repeats_itself(lender, monkeypatch):
    monkeypatch.setattr(kernel_shap, "MAX_COALITIONS", 1)
    features = {
        name: {k: v for k, v in table.items() if k != "reason"} for name, table in lender.spec["features"].items()
    }
    pack, found = first(lender.save(features=features, reasons=None, rules=None))
    opinion = second_opinion(pack, found)
    assert (opinion.shap.exact, opinion.shap.coalitions) == (False, 20)
    assert any("An estimate" in line for line in opinion.lines())
    np.random.seed(5)
    assert second_opinion(pack, found).shap == opinion.shap


def test_an_approval_has_no_anchor(lender):
    assert second_opinion(*first(lender, "approved")).as_json()["alibi"] == {"status": "not-declined"}


def test_a_broken_alibi_leaves_the_other_opinions(lender, monkeypatch):
    monkeypatch.setattr(environment, "interpreter", lambda: Path(sys.executable))
    opinion = second_opinion(*first(lender))
    assert (opinion.alibi, opinion.shap_agrees) == ("failed", True)


@pytest.mark.skipif(not ALIBI, reason="needs alibi's environment: run `contestable setup-alibi`")
@pytest.mark.parametrize("wanted", [lambda found: found.score > 0.7, lambda found: found.facts["history"] == -7])
def test_alibis_anchor_holds_the_case_and_is_measured_on_real_rows(lender, monkeypatch, wanted):
    monkeypatch.setenv("CONTESTABLE_ALIBI", str(ALIBI_FOLDER))
    pack, found = first(lender, wanted=wanted)
    opinion = second_opinion(pack, found)

    def meets(frame, test):
        column = frame[test.feature]
        if test.among is not None:
            return column.isin(test.among) | (column.isna() & (None in test.among))
        low, high = -np.inf if test.low is None else test.low, np.inf if test.high is None else test.high
        return column.astype(float).between(low, high) & (column != -7)

    def covered(frame):
        return np.all([np.any([meets(frame, t) for t in tests], axis=0) for tests in opinion.alibi.conditions], axis=0)

    assert opinion.alibi.library == "alibi 0.9.4"
    assert covered(pd.DataFrame([found.facts])).all()
    rows = lender.reference[covered(lender.reference)]
    assert opinion.alibi.real_rows == len(rows)
    assert opinion.alibi.real_precision == pytest.approx(1 - lender.approves(rows).mean())
    assert opinion.alibi.real_precision > 0.8
    assert any("alibi 0.9.4 agrees" in line for line in opinion.lines())


def test_the_set_up_names_a_wrong_python_and_spares_a_folder_in_use(tmp_path, monkeypatch, capsys):
    assert main(["setup-alibi", "--python", str(tmp_path / "none")]) == 2
    assert "is not Python 3.11" in capsys.readouterr().err
    (tmp_path / "notes.txt").touch()
    monkeypatch.setenv("CONTESTABLE_ALIBI", str(tmp_path))
    monkeypatch.setattr(environment, "PYTHON", "{}.{}".format(*sys.version_info))
    assert main(["setup-alibi"]) == 2
    assert "holds other files" in capsys.readouterr().err


def test_alibi_is_no_dependency_and_nothing_heavy_loads_until_asked():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert "alibi" not in str([project["dependencies"], project["optional-dependencies"]])
    script = "import sys, cli.reports, workflows.second_opinion; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert not {"sklearn", "shap", "matplotlib", "pandas"} & set(loaded.stdout.split())
