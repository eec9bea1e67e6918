import datetime
import random
import re
from dataclasses import replace
from decimal import Decimal

import pytest

from engine.results import Contrast
from letters.compose import compose
from letters.document import Table
from letters.markup import as_text
from letters.wording import Wording, readable_bound
from locales.language import language
from tests.samples import briefs, fullest, of_kind


def declines(lender):
    return [brief for brief in briefs(lender) if brief.finding.outcome == "declined"]


def test_every_principal_reason_is_named_and_no_other(lender):
    labels = {code: reason["label"] for code, reason in lender.spec["reasons"].items()}
    for brief in declines(lender):
        text = as_text(compose(brief))
        assert {code for code, label in labels.items() if label in text} == {r.code for r in brief.finding.reasons}


def test_what_a_letter_says_of_most_people_is_true_of_the_reference(lender):
    peers, checked = lender.just_approved(), 0
    for brief in declines(lender):
        pattern = r"(Debt|Income|Late|History): \$?([\d,.]+)[^.]*\. "
        pattern += r"For most people who just pass, it is \$?([\d,.]*\d)([^.]*)"
        for name, own, bound, rest in re.findall(pattern, as_text(compose(brief))):
            column, own, bound = peers[name.lower()], float(own.replace(",", "")), float(bound.replace(",", ""))
            true_of = (
                (column <= bound) if "or less" in rest else (column >= bound) if "or more" in rest else column == bound
            )
            assert (true_of & (column != -7)).mean() > 0.5
            assert own > bound if "or less" in rest else own < bound if "or more" in rest else own != bound
            checked += 1
    assert checked > 10


def test_or_less_is_printed_only_for_an_open_end(lender):
    for brief in declines(lender):
        for name, word in re.findall(r"- (\w+): [^\n]* or (less|more), instead", as_text(compose(brief))):
            changes = [c for option in brief.finding.remedy.options for c in option if c.feature == name.lower()]
            assert (changes[0].low if word == "less" else changes[0].high) is None


def test_remedies_can_be_kept_out_of_letters(lender):
    assert "would have passed" in as_text(compose(fullest(lender)))
    assert "would have passed" not in as_text(compose(fullest(lender.save(letter={"remedies": False}))))


def test_rounding_never_carries_a_value_across_a_limit(lender):
    words, draw = Wording(briefs(lender)[0].spec, language("en_US")), random.Random(0)
    assert words.value("debt", 65.0004, [65]) == "65.0004%"
    assert words.value("debt", 51.126) == "51.13%"
    for _ in range(500):
        bound = draw.uniform(-1, 1) * 10 ** draw.randint(-3, 7)
        own = bound + abs(bound) * draw.random() ** 6
        assert bound <= readable_bound(Contrast("higher", bound), own) < own or own == bound


def test_a_gap_or_a_code_is_never_a_quantity(lender):
    words = Wording(briefs(lender)[0].spec, language("en_US"))
    assert (words.value("income", None), words.value("history", -7.0)) == ("not available", "no record")


@pytest.mark.parametrize("day", [datetime.date(2024, 12, 30), datetime.date(2027, 1, 1), datetime.date(2027, 1, 3)])
def test_the_year_is_the_calendar_year(day):
    assert all(str(day.year) in language(code).date(day) for code in ("en_US", "de", "zh_Hans"))


def test_money_follows_the_locale():
    assert language("en_GB").money(1987, "CHF", short=True) == "CHF\xa01,987"
    found = [language(code).money(Decimal("1234.50"), "EUR") for code in ("en_US", "de", "fr")]
    assert found == ["€1,234.50", "1.234,50\xa0€", "1\u202f234,50\xa0€"]


@pytest.mark.parametrize(
    ("locale", "cause"), [("es", "missing-wording"), ("zh_TW", "unknown-locale"), ("xx", "unknown-locale")]
)
def test_missing_wording_is_a_hold(lender, locale, cause):
    assert {hold.cause for hold in compose(of_kind(fullest(lender), "decline", locale)).holds} == {cause}


def money(text):
    return Decimal(text.replace("–", "-").replace("$", "").replace(",", ""))


def test_a_customer_can_check_the_price_table_with_a_calculator(insurer):
    for brief in briefs(insurer):
        letter = compose(brief)
        table = next(block for section in letter.sections for block in section.blocks if isinstance(block, Table))
        start, *steps, end = (money(row.cells[1]) for row in table.rows)
        assert (start, start + sum(steps), end) == (brief.finding.start, end, brief.decision.terms[-1].premium)
        assert len(steps) <= 6
        assert f"${abs(end - start):,}" in letter.title
        assert ("going up" in letter.title) == (end > start)


def test_only_a_declared_fact_is_changed_only_if_accurate(insurer):
    text = as_text(compose(fullest(insurer)))
    assert re.search(r"Miles a year: .* Change this only if it is accurate", text)
    assert re.search(r"Deductible: .*would save \$[\d.]+\.\n", text)


def test_a_confidential_factor_is_printed_under_its_broader_label(insurer):
    insurer.spec["reasons"]["claims"]["printed_as"] = "Your history"
    brief = fullest(insurer.save())
    for kind in ("premium", "explanation"):
        text = as_text(compose(replace(brief, choices=replace(brief.choices, kind=kind))))
        assert "Your history added" in text
        assert "claims" not in text.lower()
