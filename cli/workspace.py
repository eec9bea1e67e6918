"""Opening the workspace that a command names."""

from casework.database import Database
from workflows.desk import Desk
from workflows.places import default_workspace


def open_desk(location: str | None) -> Desk:
    return Desk(Database(location or default_workspace()))
