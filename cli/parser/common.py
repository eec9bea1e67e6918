"""The argument types and options that several commands share."""

import datetime
from argparse import ArgumentParser, ArgumentTypeError
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

# Spelled out so that `--help` need not load the schemas. A test keeps them equal to their sources.
OUTCOMES = ("upheld", "partly-upheld", "not-upheld", "withdrawn")
RESULTS = ("confirmed", "varied", "overturned")
ROOT_CAUSES = (
    "customer-data",
    "bureau-data",
    "staff-error",
    "system-fault",
    "model-or-policy",
    "communication",
    "no-fault",
)
CHANNELS = ("phone", "letter", "email", "web", "in-person", "other")
VULNERABILITIES = ("health", "life-event", "resilience", "capability")
TOPICS = ("data", "hardship")
PROGRESS = ("acknowledged", "under-review", "waiting")
KINDS = (
    *("decline", "account-change", "counteroffer", "incomplete", "premium", "corrected", "explanation"),
    *("acknowledgement", "delay", "summary-resolution", "final-response"),
)


def iso_date(text: str) -> datetime.date:
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        day = None
    if day is None or not 1900 <= day.year <= 2200:
        raise ArgumentTypeError(f"“{text}” is not a date. Write it like 2027-01-31.")
    return day


def amount(text: str) -> Decimal:
    try:
        if abs(number := Decimal(text)) < 10**15:
            return number
    except InvalidOperation:
        pass
    raise ArgumentTypeError(f"“{text}” is not an amount. Write it like 1234.50.")


def count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 5000:
        raise ArgumentTypeError(f"“{text}” is not a whole number from 1 to 5000.")
    return int(text)


def add_command(
    commands: Any, name: str, run: str, summary: str, *positional: str, workspace: bool = False
) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(run=run)
    for argument in positional:
        parser.add_argument(argument, metavar=argument.upper(), type=str if argument in ("id", "login") else Path)
    if workspace:
        parser.add_argument("--workspace", metavar="W", help="a folder or a PostgreSQL URL (default: your data folder)")
    return parser


def add_terms(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="since", type=iso_date, metavar="DATE", help="compare from the term that starts then"
    )
    parser.add_argument("--to", dest="until", type=iso_date, metavar="DATE", help="explain the term that starts then")


def add_letter_choices(parser: ArgumentParser) -> None:
    parser.add_argument("--locale", metavar="L", help="instead of the row's or the pack's, such as es or fr_CA")
    parser.add_argument("--regime", metavar="R", help="instead of the row's or the pack's")
    parser.add_argument("--large-print", action="store_true")
    parser.add_argument("--enclose", action="append", default=[], metavar="NAME", help="one of the pack's enclosures")
    add_terms(parser)


def add_period(parser: ArgumentParser) -> None:
    parser.add_argument("--from", dest="since", type=iso_date, metavar="DATE")
    parser.add_argument("--to", dest="until", type=iso_date, metavar="DATE")
