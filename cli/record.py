"""Commands on a workspace as a whole."""

from argparse import Namespace

from casework.database import DamagedDatabaseError
from casework.team import set_role
from cli.terminal import say, show
from cli.workspace import open_desk
from engine.files import read_file
from workflows import upkeep
from workflows.exports import save
from workflows.register import Period, export


def register(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        count, paths = export(desk, options.out, Period(options.since, options.until))
    say(f"{count:,} contests written to {' and '.join(map(str, paths))}.")


def verify(options: Namespace) -> bool:
    exported = options.head and upkeep.parse_head(
        read_file(options.head).decode("utf-8-sig", "replace"), str(options.head)
    )
    try:
        with open_desk(options.workspace) as desk:
            head, problems = upkeep.verify(desk.database, exported)
    except DamagedDatabaseError as error:
        problems = [str(error)]
    for problem in problems:
        show(problem)
    if problems:
        say("The record is damaged. Keep this copy as evidence, and restore a backup into a new workspace.")
        return False
    if options.export_head:
        save(options.export_head, f"{head}\n".encode())
    show(f"The record is intact: {head.seq:,} events. Its head is {head}")
    return True


def backup(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        say(f"{upkeep.back_up(desk.database, options.out).seq:,} events copied to {options.out} and verified.")


def restore(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        say(f"{upkeep.restore(options.backup, desk.database).seq:,} events restored and verified.")


def legal_hold(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        upkeep.set_legal_hold(desk, options.id, not options.lift, options.reason)
    say("The legal hold is lifted." if options.lift else "The case is on legal hold.")


def erase(options: Namespace) -> bool:
    with open_desk(options.workspace) as desk:
        if not options.yes:
            identifiers = upkeep.expired(desk) if options.expired else [desk.case(options.id).id]
        elif options.expired:
            identifiers = upkeep.erase_expired(desk)
        else:
            upkeep.erase(desk, options.id, options.despite_retention)
            identifiers = [options.id]
    for identifier in identifiers:
        show(identifier)
    if options.yes:
        say(f"{len(identifiers):,} erased. Backups and exported files still hold what they held.")
    else:
        say(f"Nothing was erased. To erase these {len(identifiers):,} for good, add --yes.")
    return bool(options.yes or not identifiers)


def role(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        set_role(desk.database, options.login, options.role)
    say(f"The role of {options.login} is now: {options.role}.")


def second_approval(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        upkeep.set_second_approval(desk, options.setting == "on")
    say(f"Second approval is {options.setting}.")
