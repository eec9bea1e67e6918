"""Reading cases, and appending events together with their files and index rows in one transaction."""

import datetime
import secrets
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from casework import chain, tables
from casework import events as ev
from casework.case import Case
from casework.database import Database, StorageError
from casework.events import Entry, Event
from casework.queue import Summary, terms_of
from engine.errors import InputError

BATCH = 500


class DamageError(StorageError):
    """Something stored no longer matches its digest."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is missing or has been altered. Run `contestable verify`, and restore a backup.")


class Reader:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def head(self) -> chain.Head:
        last = select(tables.events.c.seq, tables.events.c.digest).order_by(tables.events.c.seq.desc()).limit(1)
        return chain.Head(*(self.connection.execute(last).first() or (0, chain.START)))

    def case(self, identifier: str) -> Case:
        found = self.cases([identifier])
        if not found:
            raise InputError(f"There is no case “{identifier}” in this workspace. Check the id, or import it first.")
        return found[identifier]

    def cases(self, identifiers: Collection[str]) -> dict[str, Case]:
        numbers = self.connection.scalars(select(tables.cases.c.number).where(tables.cases.c.id.in_(identifiers)))
        return {case.id: case for case in self._numbered(list(numbers))}

    def every_case(self, contested: bool = False, pack: str | None = None, latest: int | None = None) -> Iterator[Case]:
        wanted: list[ColumnElement[bool]] = [tables.cases.c.is_contested] if contested else []
        wanted += [] if pack is None else [tables.cases.c.pack == pack]
        newest_first = select(tables.cases.c.number).where(*wanted).order_by(tables.cases.c.number.desc())
        numbers = self.connection.scalars(newest_first.limit(latest)).all()[::-1]
        for first in range(0, len(numbers), BATCH):
            yield from self._numbered(numbers[first : first + BATCH])

    def workspace_entries(self) -> list[Entry]:
        """Those that belong to no one case."""
        return [entry for _, entry in self._entries(tables.events.c.case_number.is_(None))]

    def settings(self) -> ev.SettingsChanged:
        changes = (entry.event for entry in reversed(self.workspace_entries()))
        return next((event for event in changes if isinstance(event, ev.SettingsChanged)), ev.SettingsChanged())

    def file(self, digest: str) -> bytes:
        stored = self.connection.scalar(select(tables.files.c.content).where(tables.files.c.digest == digest))
        content = unpacked(stored, digest)
        if content is None:
            raise DamageError(f"The stored file {digest[:12]}")
        return content

    def _numbered(self, numbers: Sequence[int]) -> list[Case]:
        histories: dict[int, list[Entry]] = defaultdict(list)
        for number, entry in self._entries(tables.events.c.case_number.in_(numbers)) if numbers else ():
            histories[number].append(entry)
        return [Case(number, tuple(history)) for number, history in histories.items()]

    def _entries(self, wanted: ColumnElement[bool]) -> Iterator[tuple[int, Entry]]:
        rows = select(tables.events, tables.payloads.c.salt, tables.payloads.c.body).where(wanted)
        joined = rows.outerjoin(tables.payloads, tables.payloads.c.seq == tables.events.c.seq)
        for row in self.connection.execute(joined.order_by(tables.events.c.seq)).all():
            if chain.payload_digest(row.salt, row.body) != row.payload_digest or row.kind not in ev.KINDS:
                raise DamageError(f"Event {row.seq}")
            at = datetime.datetime.fromisoformat(row.at)
            yield row.case_number, Entry(row.seq, at, row.actor, ev.from_json(row.kind, row.body), row.digest)


def unpacked(stored: object, digest: str) -> bytes | None:
    """A stored file's content, if it is intact."""
    try:
        content = zlib.decompress(stored) if isinstance(stored, bytes) else None
    except zlib.error:
        return None
    return content if content is not None and chain.file_digest(content) == digest else None


class Writer(Reader):
    """Rows are gathered and written together on `flush`, which an import of many cases needs for speed."""

    def __init__(self, connection: Connection, actor: str) -> None:
        super().__init__(connection)
        self.actor = actor
        self._head = self.head()
        self._last_case = connection.scalar(select(func.max(tables.events.c.case_number))) or 0
        self._rows: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        self._changed: dict[int, tuple[Case, bool]] = {}
        self.summaries: list[Summary] = []
        """Of the cases that it changed, once it has been flushed."""

    def keep(self, contents: Mapping[str, bytes]) -> dict[str, str]:
        """Store files, each once; return their digests by name."""
        digests = {name: chain.file_digest(content) for name, content in contents.items()}
        for name, digest in digests.items():
            if not self.connection.scalar(select(tables.files.c.digest).where(tables.files.c.digest == digest)):
                self.connection.execute(
                    insert(tables.files), {"digest": digest, "content": zlib.compress(contents[name], 3)}
                )
        return digests

    def new_case(self) -> Case:
        self._last_case += 1
        return Case(self._last_case, ())

    def add(self, case: Case, *events: Event) -> Case:
        changed = case.plus(*(self.append(event, case.number) for event in events))
        self._changed[case.number] = changed, self._changed.get(case.number, (case, not case.history))[1]
        return changed

    def append(self, event: Event, case_number: int | None = None) -> Entry:
        seq, at = self._head.seq + 1, datetime.datetime.now(datetime.UTC)
        salt, body = secrets.token_hex(16), event.to_json()
        row: dict[str, Any] = {"seq": seq, "at": at.isoformat(), "actor": self.actor, "kind": type(event).__name__}
        row |= {"case_number": case_number, "payload_digest": chain.payload_digest(salt, body)}
        self._head = chain.Head(seq, chain.event_digest(self._head.digest, row))
        self._rows[tables.events].append(row | {"digest": self._head.digest})
        self._rows[tables.payloads].append({"seq": seq, "salt": salt, "body": body})
        self._rows[tables.event_files] += (
            {"seq": seq, "digest": digest} for digest in set(event.stored_files.values())
        )
        return Entry(seq, at, self.actor, event, self._head.digest)

    def flush(self, summarise: Callable[[Case], Summary]) -> None:
        updates = []
        for number, (case, is_new) in self._changed.items():
            terms = terms_of(" ".join([case.id, *(person.name or "" for person in case.decision.applicants)]))
            self.summaries.append(summarise(case))
            row = vars(self.summaries[-1]) | {"search": "".join(f" {term}" for term in terms)}
            self._rows[tables.search_terms] += ({"term": term, "number": number} for term in terms)
            if is_new:
                self._rows[tables.cases].append(row | {"number": number})
            else:
                updates.append(row | {"changed": number})
        if updates:
            stale = delete(tables.search_terms).where(tables.search_terms.c.number == bindparam("changed"))
            self.connection.execute(stale, [{"changed": row["changed"]} for row in updates])
            self.connection.execute(update(tables.cases).where(tables.cases.c.number == bindparam("changed")), updates)
        for table, rows in self._rows.items():
            if rows:
                self.connection.execute(insert(table), rows)
        self._rows.clear()
        self._changed.clear()


class Store:
    def __init__(self, database: Database, summarise: Callable[[Case], Summary]) -> None:
        self.database = database
        self._summarise = summarise

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self.database.reading() as connection:
            yield Reader(connection)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        actor = self.database.actor
        with self.database.writing() as connection:
            writer = Writer(connection, actor)
            yield writer
            writer.flush(self._summarise)
