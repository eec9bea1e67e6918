"""Commands for validators."""

from pathlib import Path
from typing import Any

from cli.parser.common import add_command


def add_commands(commands: Any) -> None:
    report = add_command(commands, "report", "reports.report", "write a validation report on a pack", "pack")
    report.epilog = "Options override report.toml beside pack.toml, which can also hold the owner's commentary."
    add = report.add_argument
    add("--out", type=Path, required=True, metavar="FILE.pdf", help="the figures go to FILE.json beside it")
    add("--audience", choices=("validator", "regulator", "board"), help="default: validator")
    add("--model-version", metavar="V", help="default: the one listed last")
    add("--outcome", metavar="COLUMN", help="the reference's column of real outcomes")
    add("--group", action="append", metavar="COLUMN", help="a column of protected groups; may be repeated")
    add("--workspace", metavar="W", help="compare its contests by group")
    add("--people", type=Path, metavar="FILE", help="a table of id and the group columns, for the contests")
    add("--settings", type=Path, metavar="FILE.toml", help="instead of the pack's report.toml")

    alibi = add_command(commands, "setup-alibi", "reports.setup_alibi", "download alibi, for its second opinion")
    alibi.add_argument("--python", type=Path, metavar="FILE", help="a Python 3.11, if it is not found by itself")
