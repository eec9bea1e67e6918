"""What tests run in other processes."""

from contextlib import suppress

from casework.database import Database
from casework.events import NoteAdded
from workflows.desk import Desk
from workflows.errors import ChangedError


def count_up(workspace, identifier, times):
    """Read a count, then write the next one: the classic way to lose an update."""
    with Desk(Database(workspace)) as desk:
        while times:
            case = desk.case(identifier)
            with suppress(ChangedError):
                desk.record(identifier, NoteAdded(str(len(case.all(NoteAdded)))), case.version)
                times -= 1
