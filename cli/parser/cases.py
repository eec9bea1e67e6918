"""Commands on the cases in a workspace."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cli.parser.common import KINDS, add_command, add_letter_choices, add_period, amount, iso_date


def add_commands(commands: Any) -> None:
    def command(name: str, summary: str, *positional: str) -> ArgumentParser:
        run = f"cases.{name.replace('-', '_')}{'_' * (name == 'import')}"
        return add_command(commands, name, run, summary, *positional, workspace=True)

    importing = command("import", "bring decisions into a workspace", "pack", "decisions")
    importing.add_argument(
        "--amend", action="store_true", help="record changed rows, or a changed pack, beside the old"
    )

    queue = command("queue", "list cases, with what is due first at the top")
    queue.add_argument("--scope", choices=("open", "mine", "held", "contested", "all"), default="open")
    queue.add_argument("--search", default="", metavar="TEXT", help="a name or a reference")

    command("show", "show a case with its clocks and timeline", "id")

    issue = command("issue", "write a case's next letter and keep it as issued", "id")
    issue.add_argument("--out", type=Path, required=True, metavar="DIR")
    issue.add_argument("--kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    issue.add_argument(
        "--section", nargs=2, action="append", default=[], metavar=("HEADING", "TEXT"), help="your own words"
    )
    issue.add_argument(
        "--paragraph", action="append", default=[], metavar="NAME", help="one of the pack's saved paragraphs"
    )
    issue.add_argument("--expected", type=iso_date, metavar="DATE", help="when a delayed answer will come")
    issue.add_argument("--applicant", type=int, metavar="N", help="0 for the primary one, 1 for the first joint one")
    issue.add_argument("--preview", action="store_true", help="write the file, but do not issue it")
    add_letter_choices(issue)

    correct = command("correct", "correct facts, and decide the case again with them", "id")
    correct.add_argument("--set", nargs=2, action="append", required=True, metavar=("FEATURE", "VALUE"))
    correct.add_argument("--evidence", required=True, metavar="TEXT")

    affected = command("affected", "list the other cases that a fault in one feature touches", "id")
    affected.add_argument("--feature", required=True)
    fault = affected.add_mutually_exclusive_group(required=True)
    fault.add_argument("--replace", nargs=2, metavar=("WRONG", "RIGHT"))
    fault.add_argument("--multiply", type=amount, metavar="FACTOR")
    add_period(affected)

    reasons = command("reasons", "record a person's reasons, which then stand instead of the model's", "id")
    reasons.add_argument("--reason", action="append", required=True, metavar="TEXT")

    adjust = command("adjust", "name an adjustment that explains part of a billed premium", "id")
    adjust.add_argument("--label", required=True)
    adjust.add_argument("--amount", type=amount, required=True)
    adjust.add_argument("--term", type=iso_date, metavar="DATE", help="when its term starts (default: the latest)")

    release = command("release", "release a hold, for one case or all that it holds")
    release.add_argument("cause", metavar="CAUSE")
    release.add_argument("--id", action="append", help="only these cases")
    release.add_argument("--note", required=True, metavar="TEXT")

    command("note", "add a note to a case", "id").add_argument("--text", required=True)
    command("assign", "give a case an owner", "id").add_argument("--to", required=True, metavar="OWNER")
    attach = command("attach", "keep evidence, or a letter sent elsewhere, with a case", "id", "file")
    attach.add_argument("--description", default="", metavar="TEXT")
    attach.add_argument("--letter", choices=KINDS, metavar="KIND", help="it is a letter of this kind")
    attach.add_argument("--sent", type=iso_date, metavar="DATE")

    case_file = command("case-file", "export a case as one archive", "id")
    case_file.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    case_file.add_argument("--second-opinion", action="store_true", help="also ask LIME, shap and alibi")
    case_file.add_argument("--applicant", type=int, default=0, metavar="N")
