"""The commands of a model's owner."""

from pathlib import Path
from typing import Any

from cli.parser.common import add_command


def add_commands(commands: Any) -> None:
    check = add_command(commands, "check", "models.check", "validate a pack against its model", "pack")
    check.add_argument("decisions", nargs="?", type=Path, metavar="DECISIONS", help="forecast holds on these rows")
    check.add_argument("--samples", type=Path, metavar="DIR", help="write a few sample letters there")
