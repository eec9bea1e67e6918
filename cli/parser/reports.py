"""Commands for validators."""

from pathlib import Path
from typing import Any

from cli.parser.common import add_command


def add_commands(commands: Any) -> None:
    alibi = add_command(commands, "setup-alibi", "reports.setup_alibi", "download alibi, for its second opinion")
    alibi.add_argument("--python", type=Path, metavar="FILE", help="a Python 3.11, if it is not found by itself")
