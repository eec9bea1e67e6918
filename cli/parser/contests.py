"""The steps of `contestable contest`."""

import datetime
from argparse import ArgumentParser
from typing import Any

from cli.parser.common import (
    CHANNELS,
    OUTCOMES,
    PROGRESS,
    RESULTS,
    ROOT_CAUSES,
    TOPICS,
    VULNERABILITIES,
    add_command,
    amount,
    iso_date,
)


def add_commands(commands: Any) -> None:
    contest = commands.add_parser("contest", help="open, progress and close a contest")
    steps = contest.add_subparsers(title="steps", metavar="STEP", required=True)

    def step(name: str, summary: str) -> ArgumentParser:
        return add_command(steps, name, f"contests.{name.replace('-', '_')}_contest", summary, "id", workspace=True)

    opening = step("open", "log a customer's challenge")
    opening.add_argument("--received", type=iso_date, required=True, metavar="DATE")
    opening.add_argument("--grounds", required=True, metavar="TEXT")
    opening.add_argument("--channel", choices=CHANNELS)
    opening.add_argument("--representative", default="", metavar="TEXT")
    opening.add_argument("--vulnerability", action="append", default=[], choices=VULNERABILITIES)
    opening.add_argument("--vulnerability-missed", action="store_true", help="the complaint is that we missed it")
    opening.add_argument(
        "--adjustments", default="", metavar="TEXT", help="what the customer needs, such as large print"
    )
    opening.add_argument("--topic", action="append", default=[], choices=TOPICS, help="starts that topic's clock too")

    step("mark", "record how far it has come").add_argument("status", choices=PROGRESS)

    closing = step("close", "log the outcome; upheld means that the customer won")
    closing.add_argument("--outcome", choices=OUTCOMES, required=True)
    closing.add_argument("--note", required=True, metavar="TEXT")
    closing.add_argument("--decision", choices=RESULTS, help="what became of the decision")
    closing.add_argument("--root-cause", choices=ROOT_CAUSES)
    closing.add_argument("--redress", type=amount, metavar="AMOUNT")

    step("approve", "give the second approval to an outcome")
    step("reopen", "reopen a contest that has an outcome").add_argument("--reason", required=True, metavar="TEXT")
    refer = step("refer", "record that it went to the dispute body")
    refer.add_argument("--reference", default="", metavar="TEXT")
    ruling = step("rule-on", "record what the dispute body decided")
    ruling.add_argument("--outcome", choices=OUTCOMES, required=True)
    ruling.add_argument("--note", default="", metavar="TEXT")
    for dated in (closing, refer, ruling):
        dated.add_argument("--date", type=iso_date, default=datetime.date.today(), help="default: today")
