"""The first tables. A released migration is never edited, so it does not share `casework.tables`."""

from alembic import op
from sqlalchemy import Boolean, Column, Date, Index, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "events",
        Column("seq", Integer, primary_key=True, autoincrement=False),
        Column("at", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("case_number", Integer),
        Column("payload_digest", Text, nullable=False),
        Column("digest", Text, nullable=False),
        Index("events_by_case", "case_number", "seq"),
    )
    op.create_table(
        "payloads",
        Column("seq", Integer, primary_key=True, autoincrement=False),
        Column("salt", Text, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "files",
        Column("digest", Text, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
    op.create_table(
        "event_files",
        Column("seq", Integer, primary_key=True, autoincrement=False),
        Column("digest", Text, primary_key=True),
        Index("event_files_by_digest", "digest"),
    )
    op.create_table(
        "cases",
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
    op.create_table(
        "search_terms",
        Column("term", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Index("search_terms_by_case", "number"),
    )
    op.create_table(
        "drafts",
        Column("case_number", Integer, primary_key=True, autoincrement=False),
        Column("actor", Text, primary_key=True),
        Column("field", Text, primary_key=True),
        Column("text", Text, nullable=False),
    )
