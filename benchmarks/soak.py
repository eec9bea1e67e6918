"""Kill a process at random moments of import, issue and close, then fill its disk; check the record each time.

python -m benchmarks.soak --kills 200

It needs fork, so Linux or macOS. PDFs are stand-ins, so that the kills land in the store and not in the renderer.
"""

import argparse
import datetime
import itertools
import multiprocessing
import random
import resource
import shutil
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

from casework import events
from casework.database import Database, StorageError
from engine.decisions import Decision
from engine.pack import Pack
from workflows import contests, importing, issuing, upkeep
from workflows.demo import portfolios
from workflows.desk import Desk

STEPS = {
    "import": events.CaseImported,
    "issue": events.LetterIssued,
    "open": events.ContestOpened,
    "close": events.ContestClosed,
}


def work(workspace: str, pack: Pack, row: Decision, prefix: int, pipe: Connection, file_limit: int | None) -> None:
    """Say which step begins, and confirm it only after the product has."""
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    today = datetime.date.today()
    with suppress(StorageError), Desk(Database(workspace)) as desk:
        for name in (f"{prefix}-{number}" for number in itertools.count()):
            for step in STEPS:
                pipe.send(("began", step, name))
                if step == "import":
                    list(importing.import_rows(desk, pack, [replace(row, id=name)]))
                elif step == "issue":
                    position = desk.position(desk.case(name))
                    draft = position.draft(position.next_letter)
                    issuing.issue(desk, issuing.Preview(position.case.version, draft, random.randbytes(20_000)))
                elif step == "open":
                    contests.open_contest(desk, name, events.ContestOpened(today, "Grounds"))
                else:
                    contests.close_contest(desk, name, events.ContestClosed(today, "upheld", "Note"))
                pipe.send(("confirmed", step, name))
    pipe.send(("refused", "", ""))


def check(workspace: str, confirmed: list[tuple[str, str]]) -> None:
    with Desk(Database(workspace)) as desk:
        problems = upkeep.verify(desk.database)[1]
        problems += [
            f"{step} of {name} is lost or doubled"
            for step, name in confirmed
            if len(desk.case(name).all(STEPS[step])) != 1
        ]
    if problems:
        sys.exit("\n".join(problems))


def round_of(
    workspace: str, pack: Pack, row: Decision, number: int, kill_after: float | None, file_limit: int | None = None
) -> list[tuple[str, str, str]]:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=work, args=(workspace, pack, row, number, theirs, file_limit))
    process.start()
    theirs.close()
    messages = []
    with suppress(EOFError, OSError):
        if kill_after is not None:
            # Most kills wait for a random step to begin, so that the quick steps get their share.
            messages += [ours.recv() for _ in range(random.randrange(17))]
            time.sleep(kill_after)
            process.kill()
        while True:
            messages.append(ours.recv())
    process.join()
    return messages


def soak(folder: Path, workspace: str, kills: int, small_disk: bool) -> None:
    portfolios.loans(folder / "pack", datetime.date.today())
    pack = Pack.open(folder / "pack")
    rows = pack.read_decisions(folder / "pack/decisions.csv")
    row = next(row for row, found in zip(rows, pack.explain(rows), strict=True) if found.reasons and not found.holds)
    confirmed, interrupted = [], Counter()
    for number in range(kills):
        messages = round_of(workspace, pack, row, number, random.uniform(0, 0.01))
        interrupted[messages[-1][1] if messages else "start"] += 1
        confirmed += (fresh := [(step, name) for word, step, name in messages if word == "confirmed"])
        check(workspace, fresh)
    print(f"{kills} kills, by step: {dict(interrupted)}")
    if "://" not in workspace:
        filler = Path(workspace, "filler")
        if small_disk:
            filler.write_bytes(bytes(shutil.disk_usage(workspace).free - 600_000))
        messages = round_of(workspace, pack, row, kills, None, None if small_disk else 600_000)
        filler.unlink(missing_ok=True)
        if messages[-1][0] != "refused":
            sys.exit("A full disk did not end in a clear error.")
        confirmed += [(step, name) for word, step, name in messages if word == "confirmed"]
        print(f"With no room to write, {messages[-2][1] if len(messages) > 1 else 'opening'} was refused.")
    check(workspace, confirmed)
    with closing(Database(workspace)) as database:
        print(
            f"All {len(confirmed)} confirmed steps are there once, and {upkeep.verify(database)[0].seq} events verify."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument(
        "--workspace", help="a new folder or an empty PostgreSQL database (default: a temporary folder)"
    )
    parser.add_argument("--small-disk", action="store_true", help="really fill the workspace's disk, such as a tmpfs")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        soak(Path(scratch), options.workspace or f"{scratch}/workspace", options.kills, options.small_disk)
