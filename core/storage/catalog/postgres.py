"""The catalog in a PostgreSQL database, which several hosts can share."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, OperationalError

from core.errors import QuothError, UsageError
from core.redaction import public_address
from core.storage.catalog.backend import WRITE_PATIENCE_SECONDS

# A second @, or a ? before the first, would make part of the password pass for the host, which messages show.
_ADDRESS = re.compile(r"postgres(ql)?://([^@?]*@)?[^@]*")
# Each end notices in a minute that the other has vanished, so a dead host's locks do not outlive it for hours.
_KEEPALIVES = {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "3"}
_LOCK_NOT_AVAILABLE = "55P03"
_REMEDIES = {
    _LOCK_NOT_AVAILABLE: "Another Quoth process is writing or is suspended. Wait for it, or end it.",
    "42501": "Make the user in catalog.url the database's owner.",
    "42P07": "Give Quoth a database of its own.",
    "25006": "Name the primary in catalog.url, not a replica.",
    "53100": "Free some space on its disk.",
}


class Postgres:
    begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, address: str) -> None:
        url = _parse(address)
        self.name = public_address(address)
        # Writers take turns, as in SQLite. If two overlapped, the later entry of the log could commit first,
        # and an index would move its cursor past the earlier one for good.
        self.begin_write = _begin_locked("write", WRITE_PATIENCE_SECONDS)
        try:
            self.engine = create_engine(
                url,
                connect_args={"autocommit": True, "client_encoding": "utf8"},  # the catalog begins transactions
                pool_size=16,
                max_overflow=8,
                pool_timeout=WRITE_PATIENCE_SECONDS,
                pool_pre_ping=True,
                hide_parameters=True,
            )
        except ImportError as error:
            raise QuothError(
                "catalog.url needs the PostgreSQL driver. In Quoth's folder, run `pip install '.[postgres]'`."
            ) from error
        event.listen(self.engine, "connect", self._configure)

    def remedy(self, error: BaseException) -> str:
        return _REMEDIES.get(getattr(error, "sqlstate", ""), "Check that the server is running, and catalog.url.")

    @contextmanager
    def lock(self, name: str, seconds: float | None) -> Iterator[bool]:
        with self.engine.connect() as connection:  # which rolls back at the end, and so lets go
            try:
                connection.exec_driver_sql(_begin_locked(name, seconds))
                had = True
            except OperationalError as error:
                if getattr(error.orig, "sqlstate", "") != _LOCK_NOT_AVAILABLE:
                    raise
                had = False
            yield had

    def erase_deleted(self) -> None:
        """Only the server can: it reuses the space after a vacuum, and keeps its own log."""

    def last_id(self, connection: Connection, table: str, key: str) -> int:
        last = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :key))")
        return connection.scalar(last, {"table": table, "key": key}) or 0

    def skip_ids(self, connection: Connection, table: str, key: str, last: int) -> None:
        if last > self.last_id(connection, table, key):  # never back, since no rollback undoes it
            skip = text("SELECT setval(pg_get_serial_sequence(:table, :key), :last)")
            connection.execute(skip, {"table": table, "key": key, "last": last})

    def _configure(self, connection: Any, _: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise QuothError(f"{self.name} stores text as {encoding}. Create the database with ENCODING 'UTF8'.")
        connection.execute("; ".join(f"SET tcp_{name} = {value}" for name, value in _KEEPALIVES.items()))


def _parse(address: str) -> URL:
    if _ADDRESS.fullmatch(address):
        with suppress(ArgumentError, ValueError):  # their messages quote the address
            url = make_url(address)
            defaults = {"connect_timeout": "10", "application_name": "quoth", **_KEEPALIVES}
            return url.set(drivername="postgresql+psycopg", query={**defaults, **url.query})
    raise UsageError(
        "The setting catalog.url is wrong. Write it as postgresql://user:password@host:5432/name, "
        "with %40 for an @ and %3F for a ? in the password."
    )


def _begin_locked(name: str, seconds: float | None) -> str:
    """READ COMMITTED, since a snapshot would date from before the wait."""
    key = int.from_bytes(hashlib.sha256(f"quoth {name}".encode()).digest()[:7])
    milliseconds = 0 if seconds is None else max(round(seconds * 1000), 1)
    return (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {milliseconds}; "
        "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0; "
        f"SELECT pg_advisory_xact_lock({key})"
    )
