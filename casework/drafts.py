"""Text that a handler has typed and not yet put on the record. It is kept with the case, and erased with it."""

from collections.abc import Mapping

from sqlalchemy import delete, insert, select

from casework.database import Database
from casework.tables import cases, drafts


def load(database: Database, case_number: int) -> dict[str, str]:
    own = select(drafts.c.field, drafts.c.text).filter_by(case_number=case_number, actor=database.actor)
    with database.reading() as connection:
        return dict(connection.execute(own).all())


def save(database: Database, case_number: int, texts: Mapping[str, str]) -> None:
    """An empty text drops its draft."""
    key = {"case_number": case_number, "actor": database.actor}
    with database.writing() as connection:
        connection.execute(delete(drafts).filter_by(**key).where(drafts.c.field.in_(texts)))
        rows = [key | {"field": field, "text": text.replace("\0", "")} for field, text in texts.items() if text]
        if rows and connection.scalar(select(cases.c.number).filter_by(number=case_number)):
            connection.execute(insert(drafts), rows)
