import datetime
from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.pack import Pack
from engine.pack_files import PackFiles
from tests.samples import Insurer

GROUPS = {"age": ["age", "years"], "claims": ["claims"], "miles": ["miles"], "excess": ["excess"]}


def amounts(walk, kind):
    return {line.code: float(line.amount) for line in walk.lines if line.kind == kind}


def assert_adds_up(walks):
    for walk in walks:
        assert sum(line.amount for line in walk.lines) == walk.later.premium - walk.start
        assert not amounts(walk, "unexplained")


def shapley(value, before, after):
    """By averaging over every order in which the groups could change. Rows by group."""
    orders = list(permutations(GROUPS))
    shares = {code: np.zeros(len(before)) for code in GROUPS}
    for order in orders:
        mixed = before.copy()
        for code in order:
            was = value(mixed)
            mixed[GROUPS[code]] = after[GROUPS[code]]
            shares[code] += (value(mixed) - was) / len(orders)
    return shares


def log_mean(a, b):
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(a, b, rtol=1e-12), a, (b - a) / np.log(b / a))


def assert_details(walks, expected):
    for row, walk in enumerate(walks):
        found = amounts(walk, "details")
        assert {code: found.get(code, 0) for code in GROUPS} == pytest.approx(
            {c: s[row] for c, s in expected.items()}, abs=0.04
        )


@pytest.mark.parametrize("objective", ["gamma", "poisson", "tweedie", "regression"])
def test_details_are_brute_force_shapley_values(tmp_path, objective):
    insurer = Insurer(tmp_path, objective, seed=len(objective))
    walks = insurer.explain()
    expected = shapley(lambda frame: insurer.predict("2", frame, raw_score=True), insurer.before, insurer.after)
    scale = (
        1
        if objective == "regression"
        else log_mean(insurer.predict("2", insurer.before), insurer.predict("2", insurer.after))
    )
    assert_details(walks, {code: share * scale for code, share in expected.items()})
    assert_adds_up(walks)
    assert not any(walk.holds for walk in walks)
    for row, walk in enumerate(walks):
        changed = {
            code
            for code, names in GROUPS.items()
            if (insurer.before.loc[row, names] != insurer.after.loc[row, names]).any()
        }
        assert set(amounts(walk, "details")) <= changed


@pytest.mark.parametrize("objective", ["gamma", "regression"])
def test_the_general_line_is_the_change_in_the_mean_raw_price(tmp_path, objective):
    insurer = Insurer(tmp_path, objective)
    old, new = (insurer.predict(version, insurer.reference, raw_score=True).mean() for version in "12")
    was, now = (insurer.predict(version, insurer.before) for version in "12")
    scale = np.ones(len(was)) if objective == "regression" else log_mean(was, now)
    rates = [amounts(walk, "rates") for walk in insurer.explain()]
    assert [lines["general"] for lines in rates] == pytest.approx((new - old) * scale, abs=0.04)
    assert [sum(lines.values()) for lines in rates] == pytest.approx(now - was, abs=0.05)
    assert any("claims" in lines for lines in rates)


@pytest.mark.parametrize("objective", ["gamma", "regression"])
@pytest.mark.parametrize("how", ["loading", "refit"])
def test_a_flat_rise_is_one_general_line(tmp_path, objective, how):
    insurer = Insurer(tmp_path, objective)
    insurer.after = insurer.before
    if how == "loading":
        insurer.models["2"] = insurer.models["1"]
        insurer.spec["models"][1]["loading"] = 1.08
    else:
        insurer.models["2"] = insurer.fit(1.08 * insurer.true_price(insurer.reference))
    price = insurer.predict("1", insurer.before)
    for walk in insurer.bill([price, 1.08 * price]).explain():
        assert [(line.kind, line.code) for line in walk.lines] == [("rates", "general"), ("adjustment", "tax")]
        assert float(walk.lines[0].amount) == pytest.approx(0.08 * float(walk.earlier.price), abs=0.02)


def test_no_net_change_still_shows_its_large_opposite_parts(tmp_path):
    insurer = Insurer(tmp_path, policies=1)
    insurer.models["2"] = insurer.models["1"]
    insurer.before = insurer.before.assign(claims=2.0)
    insurer.after = insurer.before.assign(claims=0.0)
    was, now = insurer.predict("1", insurer.before), insurer.predict("1", insurer.after)
    insurer.spec["models"][1]["loading"] = float(was[0] / now[0])
    (walk,) = insurer.bill([was, was]).explain()
    assert walk.change == 0
    assert amounts(walk, "rates")["general"] == -amounts(walk, "details")["claims"] > 50
    assert {walk.leads[0].code, walk.opposing.code} == {"general", "claims"}


def test_a_currency_without_cents(insurer):
    walks = insurer.save(currency="JPY").bill(digits=0).explain()
    assert_adds_up(walks)
    assert all(line.amount.as_tuple().exponent == 0 for walk in walks for line in walk.lines)


def test_frequency_times_severity_over_covers_with_exposure_loading_and_minimum(insurer):
    frame, random = insurer.reference, np.random.default_rng(1)
    insurer.models |= {
        "often": insurer.fit(0.1 * 1.3**frame.claims, ["claims", "age"], objective="poisson"),
        "cost": insurer.fit(900 * (frame.excess / 250) ** -0.2 * (frame.miles / 8000) ** 0.1, ["excess", "miles"]),
    }
    for table in (insurer.reference, insurer.before, insurer.after):
        table["theft"], table["share"] = random.choice(["yes", "no"], len(table)), random.choice([0.5, 1.0], len(table))
    insurer.spec["features"] |= {
        "theft": {"label": "Theft cover", "unit": "category"},
        "share": {"label": "Share of a year"},
    }
    for entry in insurer.spec["models"]:
        covers = [
            {"name": "basic", "files": [entry.pop("file")]},
            {"name": "theft", "files": ["model-often.txt", "model-cost.txt"], "taken": "theft"},
        ]
        entry |= {"covers": covers, "exposure": "share", "loading": 1.2, "minimum": 250}

    def theft(table):
        return 1.2 * table.share * insurer.predict("often", table) * insurer.predict("cost", table)

    def price(version, table):
        return np.maximum(
            250, 1.2 * table.share * insurer.predict(version, table) + (table.theft == "yes") * theft(table)
        )

    walks = insurer.bill([price("1", insurer.before), price("2", insurer.after)]).explain()
    assert_adds_up(walks)
    assert not any(walk.holds for walk in walks)
    assert any("minimum-premium" in amounts(walk, "adjustment") for walk in walks)
    added = (insurer.before.theft == "no") & (insurer.after.theft == "yes")
    found = [amounts(walk, "details")["theft"] for walk, is_added in zip(walks, added, strict=True) if is_added]
    assert found == pytest.approx(list(theft(insurer.after)[added]), abs=0.05)


def test_a_factor_that_only_the_new_version_has_is_a_change_in_our_rates(insurer):
    insurer.models["1"] = insurer.fit(insurer.true_price(insurer.reference), ["age", "claims", "excess", "years"])
    insurer.bill()
    insurer.terms.loc[insurer.terms.model_version == "1", "miles"] = None
    insurer.reference.drop(columns="miles").to_csv(insurer.folder / "old.csv", index=False)
    insurer.spec["models"][0]["reference"] = "old.csv"
    walks = insurer.save().explain()
    assert_adds_up(walks)
    assert not any("miles" in amounts(walk, "details") for walk in walks)
    assert any("miles" in amounts(walk, "rates") for walk in walks)


def test_a_gap_is_never_put_on_a_detail_and_each_term_is_checked_by_itself(insurer):
    clean = insurer.explain()
    insurer.terms.loc[insurer.terms.id == "P0", "premium"] += 40
    insurer.terms.loc[(insurer.terms.id == "P1") & (insurer.terms.model_version == "2"), "premium"] += 1
    cancelling, small, *_ = insurer.save().explain()
    assert [hold.cause for hold in cancelling.holds] == ["premium-differs"] * 2
    assert not small.holds
    assert amounts(small, "unexplained") == {"unexplained": 1}
    assert [amounts(walk, "details") for walk in (cancelling, small)] == [
        amounts(walk, "details") for walk in clean[:2]
    ]


def test_a_first_price_is_explained_against_the_reference(insurer):
    insurer.terms = insurer.terms[insurer.terms.model_version == "2"]
    walks = insurer.save().explain()
    assert_adds_up(walks)
    typical = np.exp(insurer.predict("2", insurer.reference, raw_score=True).mean())
    assert all(walk.earlier is None and float(walk.start) == pytest.approx(typical, abs=0.005) for walk in walks)


def test_savings_are_the_native_prices_of_what_the_pack_allows(insurer):
    walks = insurer.explain()
    assert any(walk.savings for walk in walks)
    for row, walk in enumerate(walks):
        own = insurer.after[row : row + 1]
        for saving in walk.savings:
            assert (saving.to > own.excess.item()) if saving.feature == "excess" else (saving.to < own.miles.item())
            cheaper = insurer.predict("2", own.assign(**{saving.feature: saving.to}))
            assert float(saving.amount) == pytest.approx(insurer.predict("2", own)[0] - cheaper[0], abs=0.011)


def test_a_line_against_better_is_held(insurer):
    insurer.spec["features"]["claims"]["better"] = "higher"
    for walk in insurer.save().explain():
        large = amounts(walk, "details").get("claims", 0) > 0.01 * float(walk.later.premium)
        assert [hold.cause for hold in walk.holds] == ["against-better"] * large


def test_mid_term_changes_and_any_two_terms(insurer):
    middle = insurer.terms[:1].assign(date="2027-02-01", mid_term="yes", miles=19_000.0)
    middle = middle.assign(premium=insurer.predict("1", middle).round(2), tax=0)
    insurer.terms = pd.concat([insurer.terms[insurer.terms.id == "P0"], middle])
    assert insurer.save().explain()[0].earlier.date == datetime.date(2026, 8, 1)
    insurer.spec["premium"]["previous"] = "annualised"
    assert insurer.save().explain()[0].earlier.date == datetime.date(2027, 2, 1)
    pack = Pack.open(insurer.folder)
    (policy,) = pack.read_decisions(insurer.decisions)
    (walk,) = pack.explain([policy.comparing(pack.spec, None, datetime.date(2027, 2, 1))])
    assert [line.code for line in walk.lines] == ["miles", "tax"]
    with pytest.raises(InputError, match="no term from 2020-01-01"):
        policy.comparing(pack.spec, datetime.date(2020, 1, 1), None)


def test_the_result_survives_a_snapshot_and_any_order_of_rows(insurer):
    walks, pack = insurer.explain(), Pack.open(insurer.folder)
    assert Pack(PackFiles.restore(pack.snapshot())).explain(pack.read_decisions(insurer.decisions)) == walks
    insurer.reference, insurer.terms = insurer.reference[::-1], insurer.terms[::-1]
    assert insurer.save().explain() == walks[::-1]


def test_steps_without_a_model_have_to_add_up(insurer):
    insurer.terms = insurer.terms[insurer.terms.id == "P0"].assign(
        premium=[100, 130], tax=[10, 12], recorded_steps="claims: 20; Fee: 8"
    )
    (walk,) = insurer.save(recorded=True, models=[]).explain()
    assert [(line.code, line.amount) for line in walk.lines] == [("claims", 20), ("Fee", 8), ("tax", 2)]
    assert not walk.is_checked
    assert not walk.holds
    insurer.terms["premium"] = [100, 135]
    assert insurer.save().explain()[0].holds[0].subjects == (str(Decimal("5.00")),)
