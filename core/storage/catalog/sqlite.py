"""The catalog as a file in the home, for the processes of one host."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, event, text

from core.errors import QuothError
from core.storage.catalog.backend import WRITE_PATIENCE_SECONDS
from core.system import has_space

FILE_NAME = "catalog.db"

_REMEDIES = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space, and run this again.",
    # A full disk or quota is often told so, as when the log cannot grow.
    sqlite3.SQLITE_IOERR: "Check the free space and the health of its disk, and run this again.",
    sqlite3.SQLITE_CANTOPEN: "Check its permissions and the free space.",
    sqlite3.SQLITE_READONLY: "Check its permissions, and that its disk can be written to.",
    sqlite3.SQLITE_BUSY: "Another job is writing to it. Try again when that has ended.",
    sqlite3.SQLITE_NOMEM: "Free some memory, and run this again.",
}


def passing_remedy(error: BaseException) -> str:
    """What to do about an error that is no damage to the file. Empty for any other."""
    return _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")


class SQLite:
    begin_read = "BEGIN"
    begin_write = "BEGIN IMMEDIATE"

    def __init__(self, home: Path) -> None:
        self._home = home
        self.name = str(home / FILE_NAME)
        self.engine = create_engine(
            URL.create("sqlite", database=self.name), connect_args={"timeout": WRITE_PATIENCE_SECONDS}, max_overflow=-1
        )
        event.listen(self.engine, "connect", _configure)

    def create_if_new(self) -> None:
        """An empty file is a valid database, so one that was lost or cut to nothing would pass for a new one."""
        file = self._home / FILE_NAME
        if file.exists() and file.stat().st_size:
            return
        if file.exists() or any(self._home.glob(f"uploads/{'[0-9a-f]' * 64}")):
            raise QuothError(
                f"{file} is empty or missing, though this home has been used. Bring back a backup with "
                "`quoth restore --force`, or move the folder away to start afresh."
            )
        try:
            with closing(sqlite3.connect(draft := file.with_suffix(".draft"))) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
        except sqlite3.DatabaseError as error:
            raise QuothError(f"Cannot make {file}: {error}. {passing_remedy(error)}") from error
        draft.replace(file)

    def remedy(self, error: BaseException) -> str:
        if passing_remedy(error) and not has_space(self._home):
            return _REMEDIES[sqlite3.SQLITE_FULL]
        return passing_remedy(error) or "Check its disk, or bring back a backup with `quoth restore`."

    @contextmanager
    def lock(self, name: str, seconds: float | None) -> Iterator[bool]:
        lock = FileLock(self._home / f"{name}.lock", -1 if seconds is None else seconds)
        with ExitStack() as held:
            with suppress(Timeout):
                held.enter_context(lock)
            yield lock.is_locked

    def erase_deleted(self) -> None:
        """secure_delete wipes the database's pages; their older copies in its log go here."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def last_id(self, connection: Connection, table: str, key: str) -> int:
        return connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :table"), {"table": table}) or 0

    def skip_ids(self, connection: Connection, table: str, key: str, last: int) -> None:
        values = {"table": table, "last": max(last, self.last_id(connection, table, key))}
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the catalog begins transactions, so that reads and DDL have them too
    # FULL, because an index that outlived a lost transaction would hold ids that are then given out again.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
