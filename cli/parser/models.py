"""The commands of a model's owner."""

import math
from argparse import ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import Any

from cli.parser.common import add_command


def add_commands(commands: Any) -> None:
    init = add_command(commands, "init", "models.init", "draft a pack from a model and its data", "model", "data")
    init.add_argument("--out", type=Path, required=True, metavar="PACK")
    asked = init.add_argument_group("what cannot be guessed", "Asked on a terminal; otherwise left open in pack.toml.")
    asked.add_argument("--approve", choices=("below", "above"), help="the side of the cut-off that is approved")
    asked.add_argument("--cutoff", type=number, metavar="X", help="on the scale of the model's own predict")
    asked.add_argument("--final", action=BooleanOptionalAction, help="whether the model and its rules alone decide")
    asked.add_argument("--credit-report", action=BooleanOptionalAction, help="whether a credit bureau's data is used")
    asked.add_argument("--sender", metavar="NAME")
    asked.add_argument("--address", action="append", default=[], metavar="LINE", help="the sender's, once per line")
    asked.add_argument("--phone")
    asked.add_argument("--regulator", metavar="NAME", help="the authority or dispute body that letters name")
    asked.add_argument("--regulator-address", action="append", default=[], metavar="LINE")
    asked.add_argument("--regime", metavar="R", help="whose law the letters follow (default: us)")
    init.add_argument("--email")
    init.add_argument("--kind", choices=("decision", "premium"), help="default: premium for a model with a log link")
    init.add_argument("--sector", choices=("credit", "insurance"))
    init.add_argument("--locale", metavar="L", help="default: the regime's English")
    init.add_argument("--currency", metavar="CODE", help="default: the locale's")
    init.add_argument("--rounds", type=rounds, metavar="best|all|N", help="the boosting rounds that production uses")
    init.add_argument("--inputs", metavar="A,B,…", help="the columns in order, for a model trained without names")
    init.add_argument("--decimal", choices=("point", "comma"), help="where the data leaves it in doubt")

    check = add_command(commands, "check", "models.check", "validate a pack against its model", "pack")
    check.add_argument("decisions", nargs="?", type=Path, metavar="DECISIONS", help="forecast holds on these rows")
    check.add_argument("--samples", type=Path, metavar="DIR", help="write a few sample letters there")

    add_command(commands, "schema", "models.schema", "print the JSON Schema of pack.toml")


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def rounds(text: str) -> str | int:
    if text not in ("best", "all") and not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"“{text}” is not best, all or a number of rounds.")
    return int(text) if text.isdecimal() else text
