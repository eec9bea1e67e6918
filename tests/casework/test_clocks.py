from dataclasses import replace
from datetime import date

import pytest

from casework.case import Contest, Sent
from casework.clocks import contest_deadlines, notice_deadlines
from casework.events import Particulars
from engine.schema import DecisionSpec
from letters.regime import load_regime, regime_codes
from tests.support import HEAD

# Counted by hand on a calendar: regime, sector, received, acknowledge by, answer by.
EXAMPLES = [
    ("us", "credit", "2027-01-31", None, "2027-03-02"),
    ("us-wa", "insurance", "2028-02-10", None, "2028-03-01"),  # 29 February counts.
    ("us-ny", "insurance", "2027-02-10", None, "2027-03-02"),
    ("us-co", "credit", "2027-01-31", "2027-02-10", "2027-03-17"),
    ("ca", "credit", "2027-06-28", "2027-07-06", "2027-08-23"),  # Canada Day is Thursday 1 July.
    ("ca-qc", "credit", "2028-01-31", "2028-02-10", "2028-03-31"),
    ("eu", "credit", "2027-01-31", None, "2027-03-01"),  # 28 February is a Sunday.
    ("eu", "credit", "2028-01-31", None, "2028-02-29"),
    ("eu", "credit", "2027-02-26", None, "2027-03-30"),  # Good Friday to Easter Monday, in Germany.
    ("uk", "credit", "2026-12-22", "2026-12-31", "2027-02-16"),  # Christmas, and Boxing Day moved to Monday.
    ("uk", "credit", "2028-01-31", "2028-02-07", "2028-03-27"),
    ("au", "credit", "2027-01-25", "2027-01-27", "2027-02-24"),  # Australia Day is Tuesday.
    ("sg", "credit", "2028-02-15", None, "2028-03-14"),
    ("cn", "credit", "2027-01-31", None, "2027-02-15"),
]


def pack(**changes):
    return DecisionSpec.model_validate(HEAD | {"locale": "de_DE"} | changes)


def contest(received, **particulars):
    day = date.fromisoformat(received)
    return Contest(day, "Grounds", Particulars(**particulars), "received", day, 1)


def due(regime, spec, about):
    return [(deadline.duty, str(deadline.due)) for deadline in contest_deadlines(load_regime(regime), spec, about)]


def test_every_regime_has_an_example():
    assert {example[0] for example in EXAMPLES} == set(regime_codes())


@pytest.mark.parametrize(("regime", "sector", "received", "acknowledge", "answer"), EXAMPLES)
def test_worked_examples(regime, sector, received, acknowledge, answer):
    expected = [("acknowledge", acknowledge)] * bool(acknowledge) + [("answer", answer)]
    assert due(regime, pack(sector=sector), contest(received)) == expected


def test_several_clocks_run_at_once():
    found = due("au", pack(letter={"review_days": 10}), contest("2027-03-01", topics=("hardship",)))
    assert [day for _, day in found] == ["2027-03-02", "2027-03-11", "2027-03-22", "2027-03-31"]


@pytest.mark.parametrize(("told", "answer"), [("2027-04-01", "2027-06-01"), ("2027-04-02", "2027-04-01")])
def test_only_a_delay_notice_sent_in_time_extends_a_clock(told, answer):
    delayed = replace(contest("2027-03-01"), sent=(Sent("delay", date.fromisoformat(told), 0, 2),))
    assert due("eu", pack(), delayed) == [("answer", answer)]


def test_regulation_b_gives_thirty_days_for_credit_only():
    found = [
        [str(d.due) for d in notice_deadlines(load_regime("us"), pack(sector=s), date(2028, 1, 31), None)]
        for s in ("credit", "insurance")
    ]
    assert found == [["2028-03-01"], []]
