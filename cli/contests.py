"""The steps of `contestable contest`."""

import datetime
from argparse import Namespace
from collections.abc import Callable

from casework import events as ev
from casework.case import Case
from cli.terminal import say
from cli.workspace import open_desk
from workflows import contests
from workflows.desk import Desk
from workflows.names import name_of
from workflows.timeline import deadline_sentence


def _carry_out(options: Namespace, step: Callable[[Desk], Case]) -> None:
    with open_desk(options.workspace) as desk:
        position = desk.position(step(desk))
        say(f"{position.case.id}: {name_of(position.summary.state)}.")
        for deadline in position.deadlines:
            if deadline.met is None:
                say(deadline_sentence(deadline, position))


def open_contest(options: Namespace) -> None:
    particulars = ev.Particulars(
        options.channel,
        options.representative,
        tuple(options.vulnerability),
        options.vulnerability_missed,
        options.adjustments,
        tuple(options.topic),
    )
    opened = ev.ContestOpened(options.received, options.grounds, particulars)
    _carry_out(options, lambda desk: contests.open_contest(desk, options.id, opened))
    if options.received > datetime.date.today():
        say(f"{options.received} is in the future, and the clocks run from then.")


def mark_contest(options: Namespace) -> None:
    _carry_out(options, lambda desk: contests.progress(desk, options.id, options.status))


def close_contest(options: Namespace) -> None:
    closing = ev.ContestClosed(
        options.date, options.outcome, options.note, options.decision, options.root_cause, options.redress
    )
    _carry_out(options, lambda desk: contests.close_contest(desk, options.id, closing))


def approve_contest(options: Namespace) -> None:
    _carry_out(options, lambda desk: contests.approve(desk, options.id))


def reopen_contest(options: Namespace) -> None:
    _carry_out(options, lambda desk: contests.reopen(desk, options.id, options.reason))


def refer_contest(options: Namespace) -> None:
    _carry_out(
        options, lambda desk: contests.refer(desk, options.id, ev.ContestReferred(options.date, options.reference))
    )


def rule_on_contest(options: Namespace) -> None:
    result = ev.ReferralDecided(options.date, options.outcome, options.note)
    _carry_out(options, lambda desk: contests.record_referral_result(desk, options.id, result))
