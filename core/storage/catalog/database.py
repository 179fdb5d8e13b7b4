"""Opens the catalog, brings its schema up to date, and hands out transactions and locks."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock
from pydantic import SecretStr
from sqlalchemy import Connection, Executable, Row, Table, insert, inspect, select, text
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from core.errors import QuothError, first_line
from core.storage.catalog import schema
from core.storage.catalog.backend import Backend
from core.storage.catalog.postgres import Postgres
from core.storage.catalog.sqlite import SQLite

_EPOCH = select(schema.identity.c.epoch)
_LASTING = 16  # the characters of an epoch that a restore keeps


class Catalog:
    def __init__(self, home: Path, url: SecretStr | None = None) -> None:
        self.backend: Backend = Postgres(url.get_secret_value()) if url else SQLite(home)
        self._open = threading.local()
        # By collection: its revision, and what was read at it.
        self.memos: dict[int, tuple[object, dict[str, Any]]] = {}
        try:
            home.mkdir(parents=True, exist_ok=True, mode=0o700)
            opening = FileLock(home / "catalog.lock")
            opening.acquire()
        except OSError as error:
            raise QuothError(
                f"Cannot use {home}: {error.strerror}. Set QUOTH_HOME to a folder that you can write to."
            ) from error
        try:
            if isinstance(self.backend, SQLite):
                self.backend.create_if_new()
            self._migrate()
        except QuothError:
            self.close()
            raise
        finally:
            opening.release()

    def read(self) -> AbstractContextManager[Connection]:
        """A snapshot, which no writer blocks or changes. Inside another transaction, it is part of that."""
        return self._transaction(self.backend.begin_read)

    def write(self) -> AbstractContextManager[Connection]:
        """One at a time, so that the log's entries commit in the order of their numbers."""
        return self._transaction(self.backend.begin_write)

    def rows(self, query: Executable, **values: Any) -> Sequence[Row[*tuple[Any, ...]]]:
        with self.read() as connection:
            return connection.execute(query, values).all()

    def value(self, query: Executable, **values: Any) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(query, **values)), None)

    def change(self, statement: Executable) -> int:
        """Returns the number of rows that it changed."""
        with self.write() as connection:
            return connection.execute(statement).rowcount

    def add(self, table: Table, **values: Any) -> Any:
        """Returns the new row's key."""
        with self.write() as connection:
            return connection.execute(insert(table).returning(*table.primary_key), values).scalar_one()

    def epoch(self) -> str:
        return str(self.value(_EPOCH))

    @contextmanager
    def exclusive(self, job: str, *, seconds: float | None = None, busy: str = "") -> Iterator[None]:
        """Keeps every other thread, process and host out of this job. After `seconds`, fails with `busy`."""
        with self._explained(), self.backend.lock(job, seconds) as had:
            if not had:
                raise QuothError(busy)
            yield

    def erase_deleted(self) -> None:
        self.memos.clear()
        with self._explained():
            self.backend.erase_deleted()

    def close(self) -> None:
        self.backend.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        outer = getattr(self._open, "transaction", None)
        if outer and begin in (outer[0], self.backend.begin_read):
            yield outer[1]
            return
        with self._explained(), self.backend.engine.begin() as connection:
            connection.exec_driver_sql(begin)
            self._open.transaction = begin, connection
            try:
                yield connection
            finally:
                self._open.transaction = outer

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DatabaseError as error:
            cause = error.orig or error
            reason = " ".join(first_line(cause).split())
            raise QuothError(f"Cannot use {self.backend.name}: {reason}. {self.backend.remedy(cause)}") from error
        except PoolTimeoutError as error:
            raise QuothError(f"Every connection to {self.backend.name} is busy. Try again later.") from error

    def _migrate(self) -> None:
        with self.read() as connection:
            versioned = inspect(connection).has_table("alembic_version")
            found = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else "0"
        if found == schema.VERSION:
            return
        if not str(found).isdecimal():
            raise QuothError(f"{self.backend.name} belongs to another program. Give Quoth a database of its own.")
        if int(found) > int(schema.VERSION):
            raise QuothError(
                f"{self.backend.name} was written by a newer Quoth (catalog version {found}; this one reads up to "
                f"{schema.VERSION}). Upgrade Quoth."
            )
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", "core.storage.catalog:migrations")
        with self.write() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, schema.VERSION)


def catalog_id(epoch: str) -> str:
    """Marks what a catalog owns on a Qdrant server or among uploads, which other catalogs may use too."""
    return epoch[:_LASTING]


def next_epoch(epoch: str) -> str:
    """No index fits it, but the catalog still knows its old indexes as its own, and erases them."""
    return (catalog_id(epoch) + uuid4().hex)[:32]
