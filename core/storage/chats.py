"""Conversations and their exchanges. An exchange's record is an answer's JSON, which is not read here."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Select, delete, select, update

from core.errors import QuothError
from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import collections, conversations, exchanges, feedback

Record = dict[str, Any]


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str
    collection: str


class Chats:
    """The conversations of one token, or those held with none. Anyone else's are as if they did not exist."""

    def __init__(self, catalog: Catalog, collection: str, token_id: int | None) -> None:
        self._catalog, self._collection, self._token_id = catalog, collection, token_id
        self._own = conversations.c.token_id == token_id
        self._listed = select(*conversations.c["id", "title"], collections.c.name).join(collections).where(self._own)

    def every(self) -> list[Conversation]:
        """The collection's conversations, the latest first."""
        found = self._listed.where(collections.c.name == self._collection).order_by(conversations.c.updated.desc())
        return [Conversation(*row) for row in self._catalog.rows(found)]

    def find(self, chat: str) -> Conversation | None:
        """Looks in every collection."""
        # The id comes from an address, and PostgreSQL refuses some characters.
        rows = self._catalog.rows(self._listed.where(conversations.c.id == chat)) if chat.isalnum() else []
        return Conversation(*rows[0]) if rows else None

    def exchange_ids(self, chat: str) -> list[int]:
        return [row.id for row in self._catalog.rows(self._exchange_ids(chat).order_by(exchanges.c.id))]

    def delete(self, chat: str, *, keep_feedback: bool = False) -> None:
        """None of its text stays in the catalog's files, unless its feedback is kept for the test set."""
        with self._catalog.write() as connection:
            if not keep_feedback:
                connection.execute(delete(feedback).where(feedback.c.exchange_id.in_(self._exchange_ids(chat))))
            connection.execute(delete(conversations).where(self._is(chat)))
        self._catalog.erase_deleted()

    def _create(self, collection_id: int, title: str) -> str:
        owners = {"collection_id": collection_id, "token_id": self._token_id}
        return str(self._catalog.add(conversations, id=uuid4().hex, title=title, updated=time.time(), **owners))

    def _retitle(self, chat: str, title: str) -> None:
        self._catalog.change(update(conversations).where(self._is(chat)).values(title=title))
        self._catalog.erase_deleted()

    def _records(self, chat: str) -> dict[int, Record]:
        found = self._exchange_ids(chat).add_columns(exchanges.c.record).order_by(exchanges.c.id)
        return {row.id: row.record for row in self._catalog.rows(found)}

    def _append(self, chat: str, record: Record) -> int:
        with self._catalog.write():
            if not self._catalog.change(update(conversations).where(self._is(chat)).values(updated=time.time())):
                raise QuothError("That chat has been deleted. Start a new one.")
            return int(self._catalog.add(exchanges, conversation_id=chat, record=record))

    def _replace(self, exchange_id: int, record: Record) -> None:
        self._catalog.change(update(exchanges).filter_by(id=exchange_id).values(record=record))

    def _is(self, chat: str) -> ColumnElement[bool]:
        return (conversations.c.id == chat) & self._own

    def _exchange_ids(self, chat: str) -> Select[int]:
        return select(exchanges.c.id).join(conversations).where(self._is(chat))


class Ratings:
    """A collection's thumbs up and down: for each question, the latest."""

    def __init__(self, catalog: Catalog, collection: str) -> None:
        self._catalog = catalog
        self._own = feedback.c.collection_id.in_(select(collections.c.id).filter_by(name=collection))

    def withdraw(self, rating_id: int) -> None:
        self._catalog.change(delete(feedback).where(self._own).filter_by(id=rating_id))
        self._catalog.erase_deleted()

    def _rows(self, question: str | None = None) -> list[Any]:
        """Each row has the `record` of its exchange, for as long as that is kept."""
        found = select(feedback, exchanges.c.record).outerjoin_from(feedback, exchanges).where(self._own)
        found = found if question is None else found.where(feedback.c.question == question)
        return list(self._catalog.rows(found.order_by(feedback.c.id)))

    def _record(self, exchange_id: int) -> Record:
        if (record := self._catalog.value(select(exchanges.c.record).filter_by(id=exchange_id))) is None:
            raise QuothError("That answer has been deleted. Ask again.")
        return dict(record)

    def _expect(self, rating_id: int, expected: Record) -> None:
        if not self._catalog.change(
            update(feedback).where(self._own).filter_by(id=rating_id).values(expected=expected)
        ):
            raise QuothError("That rating has been replaced or removed meanwhile.")

    def _put(self, question: str, check: Callable[[Any], None], **values: Any) -> None:
        """`check` sees the row that would be replaced, and may refuse."""
        with self._catalog.write():
            for earlier in self._rows(question=question):
                check(earlier)
            self._catalog.change(delete(feedback).where(self._own).filter_by(question=question))
            self._catalog.add(feedback, question=question, **values)
