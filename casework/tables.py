"""The workspace's tables. The events are the record; `cases` and `search_terms` only index it."""

from sqlalchemy import Boolean, Column, Date, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0001"
metadata = MetaData()
# Search reads ranges of terms, which takes byte order on either database.
Term = Text().with_variant(Text(collation="C"), "postgresql")

events = Table(
    "events",
    metadata,
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("at", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("case_number", Integer),
    Column("payload_digest", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Index("events_by_case", "case_number", "seq"),
)
payloads = Table(
    "payloads",
    metadata,
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("salt", Text, nullable=False),
    Column("body", Text, nullable=False),
)
files = Table(
    "files",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
event_files = Table(
    "event_files",
    metadata,
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("digest", Text, primary_key=True),
    Index("event_files_by_digest", "digest"),
)
cases = Table(
    "cases",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("search", Text, nullable=False),
    Column("pack", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("hold", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("due", Date, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("is_contested", Boolean, nullable=False),
    Index("cases_by_due", "due", "number"),
    Index("open_cases", "is_open", "due", "number"),
    Index("cases_by_owner", "owner", "is_open", "due", "number"),
    Index("cases_by_hold", "hold", "due", "number"),
    Index("contested_cases", "is_contested", "due", "number"),
)
search_terms = Table(
    "search_terms",
    metadata,
    Column("term", Term, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Index("search_terms_by_case", "number"),
)
drafts = Table(
    "drafts",
    metadata,
    Column("case_number", Integer, primary_key=True, autoincrement=False),
    Column("actor", Text, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("text", Text, nullable=False),
)
