import datetime
import runpy

import pandas as pd
import pytest

from engine.pack import Pack
from letters.brief import Choices
from tests.samples import read_csv
from tests.support import ROOT
from workflows.review import review

build = runpy.run_path(str(ROOT / "examples/build.py"))["build"]
SAMPLE = 600


def reviewed(folder, file="decisions.csv"):
    pack = Pack.open(folder)
    rows = pack.read_decisions(folder / file)
    return list(review(pack, rows[:: -(-len(rows) // SAMPLE)], Choices(), datetime.date.today()))


@pytest.mark.parametrize("name", ["taiwan", "south_german", "lending_club"])
def test_nine_declines_in_ten_get_a_letter(data_folder, tmp_path, run, name):
    build(name, data_folder, tmp_path)
    declines = [row for row in reviewed(tmp_path) if row.drafts]
    assert len(declines) > 100
    assert sum(not row.holds for row in declines) >= 0.9 * len(declines)
    run("letters", tmp_path, tmp_path / "decisions.csv", "--out", tmp_path / "out", "--id", declines[0].decision.id)
    assert read_csv(tmp_path / "out/manifest.csv")[0]["status"] == "written"


@pytest.mark.parametrize("name", ["spain", "france", "wisconsin"])
def test_renewals_add_up_at_tariff_and_are_held_off_it(data_folder, tmp_path, name):
    build(name, data_folder, tmp_path)
    at_tariff, as_billed = reviewed(tmp_path), reviewed(tmp_path, "decisions-as-billed.csv")
    assert sum(not row.holds for row in at_tariff) >= 0.9 * len(at_tariff)
    table = pd.read_csv(tmp_path / "decisions.csv", dtype=str).fillna("").set_index(["id", "date"])
    features = at_tariff[0].drafts[0].brief.spec.features
    for row, real in zip(at_tariff, as_billed, strict=True):
        walk = row.finding
        assert sum(line.amount for line in walk.lines) == walk.later.premium - walk.earlier.premium
        assert all(line.kind != "unexplained" for line in walk.lines)
        before, after = (table.loc[row.decision.id, str(term.date)] for term in (walk.earlier, walk.later))
        changed = {feature.reason or name for name, feature in features.items() if before[name] != after[name]}
        details = [
            [(line.code, line.amount) for line in w.lines if line.kind == "details"] for w in (walk, real.finding)
        ]
        assert {code for code, _ in details[0]} <= changed
        assert [float(a) for _, a in details[1]] == pytest.approx([float(a) for _, a in details[0]], abs=0.1)
        terms = zip(row.decision.compared_terms(), real.decision.compared_terms(), strict=True)
        off = any(abs(billed.premium - priced.premium) * 100 > priced.premium for priced, billed in terms)
        assert any(hold.cause == "premium-differs" for hold in real.holds) == off
