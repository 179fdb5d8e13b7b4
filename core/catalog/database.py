"""Opens the catalog, brings its schema up to date, and hands out transactions."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, inspect, select, text
from sqlalchemy.exc import DatabaseError, IntegrityError

from core.catalog import schema
from core.errors import QuothError, first_line

FILE_NAME = "catalog.db"
T = TypeVar("T")


class Catalog:
    def __init__(self, home: Path) -> None:
        self.path = home / FILE_NAME
        try:
            home.mkdir(parents=True, exist_ok=True, mode=0o700)
            opening = FileLock(home / "catalog.lock")
            opening.acquire()
        except OSError as error:
            raise QuothError(
                f"Cannot use {home}: {error.strerror}. Set QUOTH_HOME to a folder that you can write to."
            ) from error
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)), connect_args={"timeout": 120}, max_overflow=-1
        )
        event.listen(self._engine, "connect", _configure)
        try:
            self._migrate()
        finally:
            opening.release()

    def read(self) -> AbstractContextManager[Connection]:
        """A snapshot, which no writer blocks or changes."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def erase_deleted(self) -> None:
        """secure_delete wipes the database's pages; their older copies in its log go here."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise QuothError(
                f"Cannot use {self.path}: {first_line(error.orig or error)}. "
                "Check its disk, or bring back a backup with `quoth restore`."
            ) from error

    def _migrate(self) -> None:
        with self.read() as connection:
            versioned = inspect(connection).has_table("alembic_version")
            found = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else "0"
        if found == schema.VERSION:
            return
        if int(found) > int(schema.VERSION):
            raise QuothError(
                f"{self.path} was written by a newer Quoth (catalog version {found}; this one reads up to "
                f"{schema.VERSION}). Upgrade Quoth."
            )
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", "core.catalog:migrations")
        with self.write() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, schema.VERSION)


def epoch(connection: Connection) -> str:
    return str(connection.scalar(select(schema.identity.c.epoch)))


def batches(items: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """The default keeps an IN list within SQLite's limit on variables."""
    return (items[at : at + size] for at in range(0, len(items), size))


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # transactions are begun above, so that reads and DDL have them too
    # FULL, because an index that outlived a lost transaction would hold ids that are then given out again.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
