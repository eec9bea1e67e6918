"""Opening a workspace's database, and its transactions."""

import getpass
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from casework.tables import REVISION
from engine.errors import ContestableError, InputError

FILE_NAME = "workspace.sqlite"
WRITE_LOCK = 0x636F6E74
PERMISSION_DENIED = "42501"
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class StorageError(ContestableError):
    """The database could not do its part. Whatever was under way has been rolled back."""


class DamagedDatabaseError(StorageError):
    """The file is no longer a database, or has lost a table."""


class Database:
    def __init__(self, location: str) -> None:
        self.is_shared = "://" in location
        self.name, self._engine = _postgres(location) if self.is_shared else _sqlite(Path(location).expanduser())
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            with self.reading() as connection:
                current = self._revision(connection)
            if current != REVISION:
                self._migrate(current)
            on_failure.pop_all()

    def close(self) -> None:
        self._engine.dispose()

    @property
    def address_to_remember(self) -> str:
        """Empty if it cannot be opened again without a password, which is never stored."""
        url = self._engine.url
        if not self.is_shared:
            return str(Path(self.name).resolve())
        return "" if url.password or "password" in url.query else url.set(drivername="postgresql").render_as_string()

    @cached_property
    def actor(self) -> str:
        """The database's login for a team; otherwise the user of this computer."""
        if not self.is_shared:
            return getpass.getuser()
        with self.reading() as connection:
            return str(connection.scalar(text("SELECT session_user")))

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view."""
        with self._connected() as connection:
            begin = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY" if self.is_shared else "BEGIN"
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Writers take turns, which is what keeps the chain from forking."""
        with self._connected() as connection:
            begin = f"SELECT pg_advisory_xact_lock({WRITE_LOCK})" if self.is_shared else "BEGIN IMMEDIATE"
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    def scrub(self) -> None:
        """Leave nothing of deleted rows in a SQLite file or its log."""
        if not self.is_shared:
            with self._connected() as connection:
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise StorageError(f"{self.name}: another program is reading it. Close that, and erase again.")

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            # SQLAlchemy's own message quotes the statement's values, which are personal data.
            cause = str(error.orig).strip().partition("\n")[0]
            if getattr(error.orig, "sqlstate", None) == PERMISSION_DENIED:
                raise StorageError(
                    f"{self.name}: your role does not allow this. Ask a reviewer or the owner."
                ) from None
            remedy = "Check the server and your login" if self.is_shared else "Check the disk, or restore a backup"
            damaged = getattr(error.orig, "sqlite_errorname", "") in DAMAGE or cause.startswith("no such")
            failure = DamagedDatabaseError if damaged else StorageError
            raise failure(f"{self.name}: {cause}. Nothing was changed. {remedy}.") from None

    def _revision(self, connection: Connection) -> str | None:
        if not inspect(connection).has_table("alembic_version"):
            return None
        found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return found

    def _migrate(self, current: str | None) -> None:
        from alembic import command, config, script

        settings = config.Config()
        settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        known = {step.revision for step in script.ScriptDirectory.from_config(settings).walk_revisions()}
        if current is not None and current not in known:
            raise InputError(f"{self.name}: was written by a newer Contestable, and is untouched. Upgrade to open it.")
        if not self.is_shared:
            with self._connected() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.writing() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")


def _sqlite(folder: Path) -> tuple[str, Engine]:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # SQLite gives its log the mode of this file. Opening an existing one here would drop SQLite's locks on it.
        if not (folder / FILE_NAME).exists():
            os.close(os.open(folder / FILE_NAME, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        raise InputError(
            f"{folder}: cannot hold a workspace ({error.strerror}). Name a folder you can write to."
        ) from error
    url = URL.create("sqlite", database=str(folder / FILE_NAME))
    engine = create_engine(url, connect_args={"timeout": 120, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")

    return str(folder), engine


def _postgres(location: str) -> tuple[str, Engine]:
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("The workspace is neither a folder nor an address like postgresql://user@host/database.")
    name = url.set(query={}).render_as_string(hide_password=True)
    try:
        return name, create_engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    except ImportError as error:
        raise InputError(f"{name}: the PostgreSQL driver is missing. Install Contestable's postgres extra.") from error
