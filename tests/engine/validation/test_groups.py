import numpy as np
import pytest

from engine.validation import estimates
from engine.validation.columns import Grouping
from engine.validation.groups import compare_means, compare_reasons, compare_shares
from engine.validation.proxies import proxies
from engine.validation.subject import Case


def flags(hits, rows):
    return np.arange(rows) < hits


def test_intervals_match_worked_examples():
    # Wilson's formula, and Katz's exp(log(0.75) ± 1.96·√(1/60 - 1/100 + 1/80 - 1/100)), by hand.
    measures = compare_shares({"A": flags(80, 100), "B": flags(60, 100)}, "A")
    assert tuple(vars(measures["A"].estimate).values()) == pytest.approx((0.8, 0.7112, 0.8666), abs=1e-4)
    assert tuple(vars(measures["B"].ratio).values()) == pytest.approx((0.75, 0.6217, 0.9048), abs=1e-4)
    assert (measures["A"].p, measures["B"].differs_widely) == (None, True)
    assert tuple(vars(estimates.mean(np.arange(1.0, 6))).values()) == pytest.approx((3, 1.0368, 4.9632), abs=1e-4)


def test_a_gap_that_chance_explains_or_a_narrow_one_is_not_wide():
    measures = compare_shares({"A": flags(8000, 10_000), "small": flags(6, 10), "near": flags(7500, 10_000)}, "A")
    assert [(own.differs, own.differs_widely) for own in measures.values()] == [
        (False, False),
        (False, False),
        (True, False),
    ]


def test_more_groups_ask_more_of_each_p_value():
    pair = {"A": flags(80, 100), "B": flags(66, 100)}
    many = pair | {str(number): flags(80, 100) for number in range(4)}
    assert compare_shares(many, "A")["B"].p == pytest.approx(5 * compare_shares(pair, "A")["B"].p)


def test_a_group_with_no_approval_differs_widely_whichever_is_the_baseline():
    groups = {"A": flags(30, 50), "B": flags(0, 50)}
    assert compare_shares(groups, "A")["B"].differs_widely
    assert compare_shares(groups, "B")["A"].differs_widely


def test_the_interval_of_a_price_ratio_covers_the_truth_nineteen_times_in_twenty():
    random = np.random.default_rng(0)
    draws = ({"A": random.gamma(4, 100, 200), "B": random.gamma(4, 120, 80)} for _ in range(400))
    ratios = [compare_means(prices, "A")["B"].ratio for prices in draws]
    assert np.mean([ratio.low < 1.2 < ratio.high for ratio in ratios]) == pytest.approx(0.95, abs=0.03)


def test_means_without_spread_are_compared_too():
    same, other = np.full(40, 0.1), np.full(50, 0.2)
    assert [own.differs for own in compare_means({"A": same, "B": same[:30], "C": other}, "A").values()] == [0, 0, 1]
    assert compare_means({"A": 0 * same, "B": other}, "A")["B"].ratio is None


def test_rare_reasons_are_pooled_before_the_test():
    def cases(**counts):
        return [Case((code,), False, "found", 0.1, ()) for code, count in counts.items() for _ in range(count)]

    shares, p = compare_reasons({"A": cases(debt=30, late=19, odd=1), "B": cases(debt=30, late=20)})
    assert (shares["A"]["odd"], shares["B"]["odd"], p) == (0.02, 0, 1)
    assert compare_reasons({"A": cases(debt=40, late=10), "B": cases(debt=10, late=40)})[1] < 1e-6


def test_a_proxy_is_neither_a_feature_with_many_values_nor_one_that_the_model_ignores():
    random = np.random.default_rng(0)
    member = random.random(1000) < 0.3
    telling = (member ^ (random.random(1000) < 0.2)).astype(int)
    bins = [random.integers(0, 400, 1000), telling, telling]
    found = proxies(["postcode", "used", "unused"], bins, member, np.zeros(3), np.array([True, True, False]))
    assert [(proxy.feature, proxy.is_proxy) for proxy in found] == [
        ("used", True),
        ("unused", False),
        ("postcode", False),
    ]
    assert found[0].auc.low < 0.8 < found[0].auc.high


def test_groups_are_named_whatever_their_spelling_and_numbers_are_banded():
    assert list(Grouping("sex", ["Male", " male", "NA", None], None, "point").labels) == [
        *["Male"] * 2,
        *["(not recorded)"] * 2,
    ]
    ages = Grouping("age", ["24,5", "25", "62", "unknown"], [62, 25], "comma")
    assert list(ages.labels) == ["under 25", "25 to under 62", "62 and over", "unknown"]
    assert [len(set(Grouping("age", range(100), bands, "point").labels)) for bands in (None, [])] == [4, 100]
