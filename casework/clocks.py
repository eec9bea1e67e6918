"""Deadlines, from a regime's clocks and what has been sent."""

import datetime
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from dateutil.relativedelta import relativedelta

from casework.case import ANSWERS, Contest
from engine.schema import PackSpec
from letters.circumstances import pack_conditions
from letters.regime import Period, Regime
from locales.language import parse_locale

DEFAULT_ANSWER_DAYS = 30
DAY = datetime.timedelta(days=1)


@dataclass(frozen=True)
class Deadline:
    duty: Literal["notice", "acknowledge", "answer"]
    cite: str
    """Empty for the firm's own target."""
    due: datetime.date
    met: datetime.date | None
    is_extended: bool = False


class Calendar:
    """The day of receipt is day zero. A month ends on the same number, or on a shorter month's last day."""

    def __init__(self, regime: Regime, spec: PackSpec) -> None:
        locale = parse_locale(spec.locale)
        self._place = regime.country or (locale.territory if locale else None), regime.subdivision

    def is_business_day(self, day: datetime.date) -> bool:
        return day.weekday() < 5 and day not in _holidays(*self._place)

    def after(self, start: datetime.date, period: Period, rolls: bool = False) -> datetime.date:
        day: datetime.date = start + relativedelta(months=period.months, days=period.days)
        for _ in range(period.business_days):
            day = self._rolled(day + DAY)
        return self._rolled(day) if rolls else day

    def _rolled(self, day: datetime.date) -> datetime.date:
        while not self.is_business_day(day):
            day += DAY
        return day


@cache
def _holidays(country: str | None, subdivision: str | None) -> Container[datetime.date]:
    import holidays

    try:
        return holidays.country_holidays(country, subdiv=subdivision) if country else ()
    except NotImplementedError:
        return ()  # Counting a holiday as a working day can only bring a deadline forward.


def notice_deadlines(
    regime: Regime, spec: PackSpec, decided: datetime.date, sent: datetime.date | None
) -> Iterator[Deadline]:
    for clock in regime.clocks.values():
        if clock.starts == "decision" and spec.kind == "decision" and clock.applies(pack_conditions(spec), decided):
            yield Deadline(
                clock.duty, clock.cite, Calendar(regime, spec).after(decided, clock.period, clock.rolls), sent
            )


def contest_deadlines(regime: Regime, spec: PackSpec, contest: Contest) -> list[Deadline]:
    calendar, conditions = Calendar(regime, spec), pack_conditions(spec) | set(contest.particulars.topics)
    answered = min((sent.date for sent in contest.sent if sent.kind in ANSWERS), default=None)
    if answered is None and contest.closing and contest.closing.outcome == "withdrawn":
        answered = contest.closing.date
    delayed = min((sent.date for sent in contest.sent if sent.kind == "delay"), default=datetime.date.max)
    deadlines = []
    for clock in regime.clocks.values():
        if clock.starts != "contest" or not clock.applies(conditions, contest.started):
            continue
        start = contest.received if clock.duty == "acknowledge" else contest.started
        due = calendar.after(start, clock.period, clock.rolls)
        if clock.duty == "acknowledge":
            deadlines.append(Deadline(clock.duty, clock.cite, due, contest.acknowledged or answered))
        elif clock.extended and delayed <= due:
            longer = calendar.after(start, clock.extended, clock.rolls)
            deadlines.append(Deadline(clock.duty, clock.cite, longer, answered, is_extended=True))
        else:
            deadlines.append(Deadline(clock.duty, clock.cite, due, answered))
    days = spec.letter.review_days
    if days or not any(deadline.duty == "answer" for deadline in deadlines):
        deadlines.append(Deadline("answer", "", contest.started + DAY * (days or DEFAULT_ANSWER_DAYS), answered))
    return sorted(deadlines, key=lambda deadline: deadline.due)


def answer_deadline(regime: Regime, spec: PackSpec, contest: Contest) -> Deadline:
    """The earliest of those that run at once."""
    return next(deadline for deadline in contest_deadlines(regime, spec, contest) if deadline.duty == "answer")
