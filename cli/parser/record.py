"""Commands on a workspace as a whole."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cli.parser.common import add_command, add_period


def add_commands(commands: Any) -> None:
    def command(name: str, summary: str, *positional: str) -> ArgumentParser:
        return add_command(commands, name, f"record.{name.replace('-', '_')}", summary, *positional, workspace=True)

    register = command("register", "export the register of contests, with counts for returns")
    register.add_argument("--out", type=Path, required=True, metavar="FILE.csv|FILE.xlsx")
    add_period(register)

    verify = command("verify", "check the chain, letters, attachments and packs")
    verify.add_argument("--head", type=Path, metavar="FILE", help="also check against a head exported earlier")
    verify.add_argument("--export-head", type=Path, metavar="FILE", help="if all is well, write the head there")

    command("backup", "copy the workspace to a new folder").add_argument(
        "--out", type=Path, required=True, metavar="DIR"
    )
    command("restore", "copy a backup into an empty workspace", "backup")

    hold = command("legal-hold", "stop a case from being erased", "id")
    hold.add_argument("--reason", required=True, metavar="TEXT")
    hold.add_argument("--lift", action="store_true")

    erase = command("erase", "erase a case's personal data for good")
    which = erase.add_mutually_exclusive_group(required=True)
    which.add_argument("id", nargs="?", metavar="ID")
    which.add_argument("--expired", action="store_true", help="every case past its regime's retention period")
    erase.add_argument("--despite-retention", action="store_true")
    erase.add_argument("--yes", action="store_true", help="without this, it only says what it would erase")

    command("role", "give a PostgreSQL login a role", "login").add_argument(
        "role", choices=("handler", "reviewer", "none")
    )
    command("second-approval", "have a reviewer approve each outcome").add_argument("setting", choices=("on", "off"))
