"""What the catalog needs of a database, beyond SQL that all of them speak."""

from contextlib import AbstractContextManager
from typing import Protocol

from sqlalchemy import Connection, Engine

WRITE_PATIENCE_SECONDS = 120


class Backend(Protocol):
    name: str  # for messages
    engine: Engine
    begin_read: str  # starts a snapshot
    begin_write: str  # waits for the one writer's turn

    def remedy(self, error: BaseException) -> str: ...

    def lock(self, name: str, seconds: float | None) -> AbstractContextManager[bool]:
        """Says whether it was had in time. It ends with its process."""

    def erase_deleted(self) -> None: ...

    def last_id(self, connection: Connection, table: str, key: str) -> int:
        """The highest that was ever given out."""

    def skip_ids(self, connection: Connection, table: str, key: str, last: int) -> None:
        """No id up to `last` is given out after this."""
