"""Every command and option. `run` names the function that carries a command out."""

import datetime
from argparse import Action, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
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
EXIT_STATUS = (
    "exit status:\n  0  all done\n  1  done but for rows held or failed, or verify found damage\n  2  unusable input"
)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "contestable",
        description="Explain a model's decision, write the letter, and record the contest.\nWith no command, opens the window.",
        epilog=EXIT_STATUS,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.add_argument("--workspace", dest="window_workspace", metavar="W", help="the workspace to open in the window")
    parser.set_defaults(run="window.open_window")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for add in (_pack_commands, _case_commands, _contest_commands, _record_commands):
        add(commands)
    return parser


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"contestable {version('contestable')}")
        parser.exit()


def _date(text: str) -> datetime.date:
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        day = None
    if day is None or not 1900 <= day.year <= 2200:
        raise ArgumentTypeError(f"“{text}” is not a date. Write it like 2027-01-31.")
    return day


def _amount(text: str) -> Decimal:
    try:
        if abs(amount := Decimal(text)) < 10**15:
            return amount
    except InvalidOperation:
        pass
    raise ArgumentTypeError(f"“{text}” is not an amount. Write it like 1234.50.")


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1024:
        raise ArgumentTypeError(f"“{text}” is not a whole number from 1 to 1024.")
    return int(text)


def _command(
    commands: Any, name: str, run: str, summary: str, *positional: str, workspace: bool = False
) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(run=run)
    for argument in positional:
        parser.add_argument(argument, metavar=argument.upper(), type=str if argument in ("id", "login") else Path)
    if workspace:
        parser.add_argument("--workspace", metavar="W", help="a folder or a PostgreSQL URL (default: your data folder)")
    return parser


def _terms(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="since", type=_date, metavar="DATE", help="compare from the term that starts then"
    )
    parser.add_argument("--to", dest="until", type=_date, metavar="DATE", help="explain the term that starts then")


def _letter_choices(parser: ArgumentParser) -> None:
    parser.add_argument("--locale", metavar="L", help="instead of the row's or the pack's, such as es or fr_CA")
    parser.add_argument("--regime", metavar="R", help="instead of the row's or the pack's")
    parser.add_argument("--large-print", action="store_true")
    parser.add_argument("--enclose", action="append", default=[], metavar="NAME", help="one of the pack's enclosures")
    _terms(parser)


def _pack_commands(commands: Any) -> None:
    demo = _command(commands, "demo", "window.demo", "open the window on a made-up sample workspace")
    demo.add_argument("--folder", type=Path, help="where to keep its packs, decisions and workspace")
    demo.add_argument("--no-window", action="store_true", help="only build it")

    check = _command(commands, "check", "packs.check", "validate a pack against its model", "pack")
    check.add_argument("decisions", nargs="?", type=Path, metavar="DECISIONS", help="forecast holds on these rows")
    check.add_argument("--samples", type=Path, metavar="DIR", help="write a few sample letters there")

    explain = _command(commands, "explain", "packs.explain", "explain decisions or premiums", "pack", "decisions")
    explain.add_argument("--id", help="only this one")
    explain.add_argument("--json", action="store_true", help="one JSON object a line")
    _terms(explain)

    letters = _command(
        commands, "letters", "packs.letters", "write a letter for each row that needs one", "pack", "decisions"
    )
    letters.add_argument("--out", type=Path, required=True, metavar="DIR")
    letters.add_argument("--id", help="only this one")
    _letter_choices(letters)
    letters.add_argument("--kind", choices=("explanation", "corrected"), help="instead of the notice")
    letters.add_argument("--date", type=_date, help="the date on the letters (default: today)")
    letters.add_argument("--also", action="append", default=[], choices=("text", "html"), help="beside each PDF")
    letters.add_argument("--jobs", type=_count, metavar="N", help="processes that make PDFs (default: one a core)")
    letters.add_argument("--workspace", metavar="W", help="also import the rows, and keep the letters as issued")


def _case_commands(commands: Any) -> None:
    def command(name: str, summary: str, *positional: str) -> ArgumentParser:
        run = f"cases.{name.replace('-', '_')}{'_' * (name == 'import')}"
        return _command(commands, name, run, summary, *positional, workspace=True)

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
    issue.add_argument("--expected", type=_date, metavar="DATE", help="when a delayed answer will come")
    issue.add_argument("--applicant", type=int, metavar="N", help="0 for the primary one, 1 for the first joint one")
    issue.add_argument("--preview", action="store_true", help="write the file, but do not issue it")
    _letter_choices(issue)

    correct = command("correct", "correct facts, and decide the case again with them", "id")
    correct.add_argument("--set", nargs=2, action="append", required=True, metavar=("FEATURE", "VALUE"))
    correct.add_argument("--evidence", required=True, metavar="TEXT")

    affected = command("affected", "list the other cases that a fault in one feature touches", "id")
    affected.add_argument("--feature", required=True)
    fault = affected.add_mutually_exclusive_group(required=True)
    fault.add_argument("--replace", nargs=2, metavar=("WRONG", "RIGHT"))
    fault.add_argument("--multiply", type=_amount, metavar="FACTOR")
    _period(affected)

    reasons = command("reasons", "record a person's reasons, which then stand instead of the model's", "id")
    reasons.add_argument("--reason", action="append", required=True, metavar="TEXT")

    adjust = command("adjust", "name an adjustment that explains part of a billed premium", "id")
    adjust.add_argument("--label", required=True)
    adjust.add_argument("--amount", type=_amount, required=True)
    adjust.add_argument("--term", type=_date, metavar="DATE", help="when its term starts (default: the latest)")

    release = command("release", "release a hold, for one case or all that it holds")
    release.add_argument("cause", metavar="CAUSE")
    release.add_argument("--id", action="append", help="only these cases")
    release.add_argument("--note", required=True, metavar="TEXT")

    command("note", "add a note to a case", "id").add_argument("--text", required=True)
    command("assign", "give a case an owner", "id").add_argument("--to", required=True, metavar="OWNER")
    attach = command("attach", "keep evidence, or a letter sent elsewhere, with a case", "id", "file")
    attach.add_argument("--description", default="", metavar="TEXT")
    attach.add_argument("--letter", choices=KINDS, metavar="KIND", help="it is a letter of this kind")
    attach.add_argument("--sent", type=_date, metavar="DATE")

    case_file = command("case-file", "export a case as one archive", "id")
    case_file.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    case_file.add_argument("--applicant", type=int, default=0, metavar="N")


def _contest_commands(commands: Any) -> None:
    contest = commands.add_parser("contest", help="open, progress and close a contest")
    steps = contest.add_subparsers(title="steps", metavar="STEP", required=True)

    def step(name: str, summary: str) -> ArgumentParser:
        return _command(steps, name, f"contests.{name.replace('-', '_')}_contest", summary, "id", workspace=True)

    opening = step("open", "log a customer's challenge")
    opening.add_argument("--received", type=_date, required=True, metavar="DATE")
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
    closing.add_argument("--redress", type=_amount, metavar="AMOUNT")

    step("approve", "give the second approval to an outcome")
    step("reopen", "reopen a contest that has an outcome").add_argument("--reason", required=True, metavar="TEXT")
    refer = step("refer", "record that it went to the dispute body")
    refer.add_argument("--reference", default="", metavar="TEXT")
    ruling = step("rule-on", "record what the dispute body decided")
    ruling.add_argument("--outcome", choices=OUTCOMES, required=True)
    ruling.add_argument("--note", default="", metavar="TEXT")
    for dated in (closing, refer, ruling):
        dated.add_argument("--date", type=_date, default=datetime.date.today(), help="default: today")


def _period(parser: ArgumentParser) -> None:
    parser.add_argument("--from", dest="since", type=_date, metavar="DATE")
    parser.add_argument("--to", dest="until", type=_date, metavar="DATE")


def _record_commands(commands: Any) -> None:
    def command(name: str, summary: str, *positional: str) -> ArgumentParser:
        return _command(commands, name, f"record.{name.replace('-', '_')}", summary, *positional, workspace=True)

    register = command("register", "export the register of contests, with counts for returns")
    register.add_argument("--out", type=Path, required=True, metavar="FILE.csv|FILE.xlsx")
    _period(register)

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
