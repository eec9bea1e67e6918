"""A made-up lender and insurer, the same on every machine, to try the product on."""

import datetime
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.errors import InputError
from workflows.places import home

PORTFOLIOS = ("loans", "motor")


def build_demo(folder: Path | None, on_progress: Callable[[str], None]) -> Path:
    """Return its workspace. A demo that is there already is kept, with whatever was done in it."""
    folder = folder or home() / "demo"
    if (folder / "workspace").is_dir():
        return folder / "workspace"
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty. Name a new folder for the demo.")
    from workflows.exports import writing_to

    on_progress("Building the demo…")
    with writing_to(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=".demo") as scratch:
            _fill(Path(scratch, "demo"))
            if folder.exists():
                folder.rmdir()
            Path(scratch, "demo").rename(folder)
    return folder / "workspace"


def _fill(folder: Path) -> None:
    from casework.database import Database
    from casework.events import ContestClosed, ContestOpened, Particulars
    from casework.queue import Query, find
    from letters.brief import Choices, FreeSection
    from workflows import contests, issuing
    from workflows.demo import portfolios
    from workflows.desk import Desk
    from workflows.importing import import_rows
    from workflows.printer import Printer
    from workflows.review import load_pack, open_files, read_rows

    today = datetime.date.today()
    with Printer() as printer, Desk(Database(str(folder / "workspace"))) as desk:
        printer.warm_up()
        for name in PORTFOLIOS:
            getattr(portfolios, name)(folder / name, today)
            pack = load_pack(open_files(folder / name))
            list(import_rows(desk, pack, read_rows(pack, folder / name / "decisions.csv")))

        waiting = [row.id for row in find(desk.database, Query(), limit=None) if row.state == "to-send"]
        loans, policies = ([name for name in waiting if name.startswith(prefix)] for prefix in ("L", "M"))
        challenges = [
            (loans[0], 12, "I have since paid off my card, and the balance you used is out of date."),
            (loans[1], 3, "My income is wrong: you left out my second job."),
            (policies[0], 9, "Nothing has changed, so why has my premium gone up?"),
            (loans[2], 8, "I do not think two late payments should count after so long."),
            (loans[3], 6, "The late payment on my report is not mine."),
        ]
        for identifier, days_ago, grounds in challenges:
            list(issuing.issue_notices(desk, printer, [identifier]))
            received = today - datetime.timedelta(days=days_ago)
            contests.open_contest(desk, identifier, ContestOpened(received, grounds, Particulars("phone")))
        closings = {
            loans[2]: ContestClosed(
                today,
                "not-upheld",
                "We checked your report, and the details we used are right.",
                "confirmed",
                "no-fault",
            ),
            loans[3]: ContestClosed(
                today,
                "upheld",
                "The bureau has removed that payment from your report.",
                "overturned",
                "bureau-data",
                Decimal(25),
            ),
        }
        for identifier, closing in closings.items():
            case = contests.close_contest(desk, identifier, closing)
            response = Choices("final-response", sections=(FreeSection("", closing.note),))
            issuing.issue(desk, issuing.preview(desk, printer, case, response))
