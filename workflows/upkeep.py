"""Looking after a workspace: verifying it, backing it up, and erasing what may no longer be kept."""

import datetime
import re
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from dateutil.relativedelta import relativedelta

from casework import upkeep
from casework.case import Case
from casework.chain import Head
from casework.database import FILE_NAME, Database
from casework.events import CaseErased, LegalHoldSet, SettingsChanged
from casework.store import Reader
from casework.verify import damage
from engine.errors import InputError
from locales.interface import tr
from workflows.contests import filled
from workflows.desk import Desk
from workflows.exports import writing_to


def verify(database: Database, exported: Head | None = None) -> tuple[Head, list[str]]:
    with database.reading() as connection:
        return Reader(connection).head(), list(damage(connection, exported))


def parse_head(text: str, place: str) -> Head:
    found = re.fullmatch(r"(\d{1,15}):([0-9a-f]{64})", text.strip())
    if not found:
        raise InputError(tr("{place}: is not an exported head. Export one with `verify --export-head`.", place=place))
    return Head(int(found[1]), found[2])


def back_up(database: Database, folder: Path) -> Head:
    """A backup is itself a workspace in a folder. It appears only once it is whole and has been verified."""
    if folder.exists():
        raise InputError(tr("{path}: exists already. Name a new folder for each backup.", path=folder))
    with writing_to(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=".backup") as scratch:
            with closing(Database(str(Path(scratch, "workspace")))) as backup:
                head = _copy_verified(database, backup)
            Path(scratch, "workspace").rename(folder)
    return head


def restore(folder: Path, database: Database) -> Head:
    """Only into an empty workspace, which may be on PostgreSQL."""
    if not (folder / FILE_NAME).is_file():
        raise InputError(tr("{path}: is not a backup. Name the folder that a backup made.", path=folder))
    with closing(Database(str(folder))) as backup:
        return _copy_verified(backup, database)


def _copy_verified(source: Database, target: Database) -> Head:
    with source.reading() as reading, target.writing() as writing:
        if not upkeep.is_empty(writing):
            raise InputError(tr("{name}: is not empty. Restore into a new workspace.", name=target.name))
        upkeep.copy(reading, writing)
        if problem := next(damage(writing), None):
            raise InputError(
                tr("{name}: is damaged, so it was not copied. {problem}", name=source.name, problem=problem)
            )
        return Reader(writing).head()


def has_second_approval(desk: Desk) -> bool:
    with desk.store.reading() as reader:
        return reader.settings().second_approval


def set_second_approval(desk: Desk, wanted: bool) -> None:
    with desk.store.writing() as writer:
        writer.append(SettingsChanged(wanted))


def set_legal_hold(desk: Desk, identifier: str, held: bool, reason: str) -> Case:
    return desk.record(identifier, LegalHoldSet(held, filled(reason, tr("Say why."))))


def keep_until(desk: Desk, case: Case) -> datetime.date:
    """The regime's period runs from the last thing that happened on the case."""
    until: datetime.date = case.history[-1].day + relativedelta(months=desk.position(case).regime.retention.months)
    return until


def _obstacle(desk: Desk, case: Case, despite_retention: bool) -> str | None:
    if case.is_on_legal_hold:
        return tr("{id} is on legal hold. It cannot be erased until a reviewer lifts that.", id=case.id)
    if case.contest and case.contest.status != "closed":
        return tr("{id} has a contest that has not ended. Close it first.", id=case.id)
    if not despite_retention and (until := keep_until(desk, case)) > datetime.date.today():
        cite = desk.position(case).regime.retention.cite
        return tr(
            "{id} is to be kept until {date} ({cite}). "
            "Erase it sooner only if the law allows, with --despite-retention.",
            id=case.id,
            date=until,
            cite=cite,
        )
    return None


def erase(desk: Desk, identifier: str, despite_retention: bool = False) -> None:
    with desk.store.writing() as writer:
        case = writer.case(identifier.strip())
        if obstacle := _obstacle(desk, case, despite_retention):
            raise InputError(obstacle)
        upkeep.erase(writer, case, CaseErased("request"))
    desk.database.scrub()


def expired(desk: Desk) -> list[str]:
    with desk.store.reading() as reader:
        return [case.id for case in reader.every_case() if _obstacle(desk, case, False) is None]


def erase_expired(desk: Desk) -> list[str]:
    identifiers, erased = expired(desk), []
    with desk.store.writing() as writer:
        for case in map(writer.case, identifiers):
            if _obstacle(desk, case, False) is None:
                upkeep.erase(writer, case, CaseErased("retention"))
                erased.append(case.id)
    desk.database.scrub()
    return erased
