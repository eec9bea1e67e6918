"""The list of cases. It reads only the index tables, and imports little, so that the window opens at once."""

import datetime
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, func, select

from casework.database import Database
from casework.tables import cases, search_terms

NO_DEADLINE = datetime.date.max
PAGE = 100
Scope = Literal["open", "mine", "held", "contested", "all"]
State = Literal[
    "no-letter",
    "to-send",
    "held",
    "sent",
    "received",
    "acknowledged",
    "under-review",
    "waiting",
    "reopened",
    "awaiting-approval",
    "to-answer",
    "referred",
    "closed",
]


@dataclass(frozen=True)
class Summary:
    """A case's line in the queue."""

    id: str
    name: str
    pack: str
    state: State
    hold: str
    """The cause of its first hold."""
    owner: str
    due: datetime.date
    is_open: bool
    is_contested: bool


@dataclass(frozen=True)
class Query:
    scope: Scope = "open"
    search: str = ""
    hold: str | None = None


def terms_of(text: str) -> list[str]:
    """Its words without case or accents. Letters and digits part too, so that 1042 finds PL1042."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return list(dict.fromkeys(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", plain)))


def find(database: Database, query: Query, offset: int = 0, limit: int | None = PAGE) -> list[Summary]:
    """What is due first comes first. A search looks through every case, whatever the scope."""
    columns = [cases.c[name] for name in Summary.__dataclass_fields__]
    with database.reading() as connection:
        if terms := terms_of(query.search):
            wanted = _matching(connection, terms, None if limit is None else offset + limit)
            order = [cases.c.id != query.search.strip(), cases.c.due, cases.c.number]
            found = [Summary(*row) for row in connection.execute(select(*columns).where(wanted).order_by(*order))]
            return found[offset:]
        by_hold = [cases.c.hold] if query.scope == "held" else []
        statement = select(*columns).where(*_in_scope(query, database)).order_by(*by_hold, cases.c.due, cases.c.number)
        return [Summary(*row) for row in connection.execute(statement.offset(offset).limit(limit))]


def holds_by_cause(database: Database) -> dict[str, int]:
    with database.reading() as connection:
        counts = select(cases.c.hold, func.count()).where(cases.c.hold > "").group_by(cases.c.hold)
        return dict(connection.execute(counts).all())


def _in_scope(query: Query, database: Database) -> list[ColumnElement[bool]]:
    if query.scope == "held":
        return [cases.c.hold == query.hold if query.hold else cases.c.hold > ""]
    if query.scope == "contested":
        return [cases.c.is_contested]
    mine = [cases.c.owner == database.actor] if query.scope == "mine" else []
    return [] if query.scope == "all" else [cases.c.is_open, *mine]


def _matching(connection: Connection, terms: list[str], limit: int | None) -> ColumnElement[bool]:
    """Cases with a word that starts with each term, found by walking the rarest term's range of the index."""

    def starts_with(term: str) -> ColumnElement[bool]:
        return (search_terms.c.term >= term) & (search_terms.c.term < term + "\U0010ffff")

    def frequency(term: str) -> int:
        some = select(search_terms.c.number).where(starts_with(term)).limit(10 * PAGE).subquery()
        return connection.scalar(select(func.count()).select_from(some)) or 0

    rarest = min(terms, key=frequency) if len(terms) > 1 else terms[0]
    other = cases.alias()
    numbers = (
        select(search_terms.c.number)
        .join(other, other.c.number == search_terms.c.number)
        .where(starts_with(rarest), *(other.c.search.contains(f" {term}") for term in terms if term != rarest))
        .order_by(search_terms.c.term, search_terms.c.number)
    )
    return cases.c.number.in_(numbers.limit(limit))
