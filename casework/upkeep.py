"""Erasing a case, and copying a whole workspace."""

from sqlalchemy import Connection, delete, exists, insert, select

from casework import tables
from casework.case import Case
from casework.events import CaseErased
from casework.store import Writer


def erase(writer: Writer, case: Case, erasure: CaseErased) -> None:
    """Remove all that was said in a case's events. The events stay, so the chain still verifies."""
    connection, links = writer.connection, tables.event_files
    seqs = [entry.seq for entry in case.history]
    digests = {digest for entry in case.history for digest in entry.event.stored_files.values()}
    writer.append(erasure, case.number)
    for table in (tables.payloads, links):
        connection.execute(delete(table).where(table.c.seq.in_(seqs)))
    still_used = exists().where(links.c.digest == tables.files.c.digest)
    connection.execute(delete(tables.files).where(tables.files.c.digest.in_(digests), ~still_used))
    for column in (tables.cases.c.number, tables.search_terms.c.number, tables.drafts.c.case_number):
        connection.execute(delete(column.table).where(column == case.number))


def is_empty(connection: Connection) -> bool:
    return connection.scalar(select(tables.events.c.seq).limit(1)) is None


def copy(source: Connection, target: Connection) -> None:
    """Row for row, so either end may be SQLite or PostgreSQL."""
    for table in tables.metadata.sorted_tables:
        at_once = 20 if table is tables.files else 1000
        for rows in source.execute(select(table).execution_options(yield_per=at_once)).mappings().partitions():
            target.execute(insert(table), list(map(dict, rows)))
