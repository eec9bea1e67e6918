"""Handler and reviewer roles. PostgreSQL enforces them, so they hold against any program with the same login."""

from typing import Literal

from sqlalchemy import Connection, text

from casework.database import Database
from casework.events import FOR_REVIEWERS
from engine.errors import InputError

Role = Literal["handler", "reviewer", "none"]


def set_role(database: Database, login: str, role: Role) -> None:
    """Run by the database's owner, who needs the right to create roles."""
    if not database.is_shared:
        raise InputError(f"{database.name}: a folder is for one person. For a team, use a PostgreSQL address.")
    with database.writing() as connection:
        if not _exists(connection, login):
            raise InputError(f"{database.name}: there is no login “{login}”. Create it in PostgreSQL first.")
        quote = connection.dialect.identifier_preparer.quote_identifier
        # Roles span a whole server, so each workspace has its own.
        stem = connection.scalar(text("SELECT left(current_database(), 50)"))
        roles = {name: f"{stem}_{name}" for name in ("handler", "reviewer")}
        statements = [f"CREATE ROLE {quote(name)}" for name in roles.values() if not _exists(connection, name)]
        handler, reviewer = map(quote, roles.values())
        schema = quote(connection.scalar(text("SELECT current_schema()")))
        statements += [*_rights(schema, handler, reviewer), f"REVOKE {handler}, {reviewer} FROM {quote(login)}"]
        statements += [f"GRANT {quote(roles[role])} TO {quote(login)}"] if role != "none" else []
        for statement in statements:
            connection.exec_driver_sql(statement)


def _exists(connection: Connection, role: str) -> bool:
    return bool(connection.scalar(text("SELECT count(*) FROM pg_roles WHERE rolname = :role"), {"role": role}))


def _rights(schema: str, handler: str, reviewer: str) -> list[str]:
    reserved = ", ".join(f"'{kind.__name__}'" for kind in FOR_REVIEWERS)
    policies = {
        ("read", "events"): f"FOR SELECT TO {handler} USING (true)",
        ("handle", "events"): f"FOR INSERT TO {handler} WITH CHECK (actor = session_user AND kind NOT IN ({reserved}))",
        ("review", "events"): f"FOR INSERT TO {reviewer} WITH CHECK (actor = session_user)",
    }
    return [
        f"GRANT {handler} TO {reviewer}",
        f"GRANT USAGE ON SCHEMA {schema} TO {handler}",
        f"GRANT SELECT ON alembic_version TO {handler}",
        f"GRANT SELECT, INSERT ON events, payloads, files, event_files, cases, search_terms, drafts TO {handler}",
        f"GRANT UPDATE ON cases TO {handler}",
        f"GRANT DELETE ON search_terms, drafts TO {handler}",
        f"GRANT DELETE ON payloads, files, event_files, cases TO {reviewer}",
        "ALTER TABLE events ENABLE ROW LEVEL SECURITY",
        *(f"DROP POLICY IF EXISTS {name} ON {table}" for name, table in policies),
        *(f"CREATE POLICY {name} ON {table} {rule}" for (name, table), rule in policies.items()),
    ]
