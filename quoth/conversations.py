"""A collection's conversations, kept in its catalog."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Select, delete, insert, select, update

from answering.answer import Answer, Sentence, Verdict
from answering.plan import Turn
from core.catalog.schema import collections, conversations, exchanges, feedback
from core.errors import QuothError, UsageError
from quoth.library import Quoth
from quoth.originals import with_context
from retrieval.filters import Filters
from retrieval.search import clean_question

LONGEST_TITLE = 100
_UNANSWERED = "Quoth was interrupted before it had answered this."
_STOPPED = "You stopped this answer before its end."


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str
    collection: str


class Conversations:
    """Those of one token, or those held with none. Anyone else's are as if they did not exist."""

    def __init__(self, quoth: Quoth, token_id: int | None = None) -> None:
        self._quoth, self._catalog, self._token_id = quoth, quoth.workspace.catalog, token_id
        self._own = conversations.c.token_id == token_id
        listed = select(conversations.c.id, conversations.c.title, collections.c.name)
        self._listed = listed.join(collections).where(self._own)

    def every(self) -> list[Conversation]:
        """The latest first."""
        found = self._listed.where(collections.c.name == self._quoth.name).order_by(conversations.c.updated.desc())
        with self._catalog.read() as connection:
            return [Conversation(*row) for row in connection.execute(found)]

    def find(self, conversation_id: str) -> Conversation | None:
        """In any collection."""
        if not conversation_id.isalnum():  # it comes from an address, and PostgreSQL refuses some characters
            return None
        with self._catalog.read() as connection:
            row = connection.execute(self._listed.where(conversations.c.id == conversation_id)).first()
        return Conversation(*row) if row else None

    def begin(self, question: str) -> str:
        values = {"id": uuid4().hex, "title": _title(clean_question(question)), "updated": time.time()}
        collection = self._quoth.workspace.collection(self._quoth.name)
        with self._catalog.write() as connection:
            connection.execute(
                insert(conversations).values(**values, collection_id=collection.id, token_id=self._token_id)
            )
        return str(values["id"])

    def exchanges(self, conversation_id: str) -> dict[int, Answer]:
        """By id, oldest first."""
        found = self._exchanges_of(conversation_id).order_by(exchanges.c.id)
        with self._catalog.read() as connection:
            stored = {row.id: Answer.model_validate(row.record) for row in connection.execute(found)}
        return {
            key: answer.but(closest=[with_context(self._quoth, each) for each in answer.closest])
            for key, answer in stored.items()
        }

    def exchange_ids(self, conversation_id: str) -> list[int]:
        found = self._exchanges_of(conversation_id).with_only_columns(exchanges.c.id).order_by(exchanges.c.id)
        with self._catalog.read() as connection:
            return list(connection.scalars(found))

    def ask(
        self, conversation_id: str, question: str, files: Sequence[str] = (), stop: threading.Event | None = None
    ) -> Iterator[Answer]:
        return self.answer(conversation_id, self.pose(conversation_id, question, files), stop)

    def pose(self, conversation_id: str, question: str, files: Sequence[str] = ()) -> int:
        """Stores a question at once, so that nothing can lose it. Returns the id of its exchange."""
        record = Answer(question=clean_question(question), files=list(files), problem=_UNANSWERED).to_record()
        touched = update(conversations).where(self._is(conversation_id)).values(updated=time.time())
        with self._catalog.write() as connection:
            if not connection.execute(touched).rowcount:
                raise QuothError("That chat has been deleted. Start a new one.")
            added = insert(exchanges).values(conversation_id=conversation_id, record=record)
            return int(connection.execute(added.returning(exchanges.c.id)).scalar_one())

    def answer(self, conversation_id: str, exchange_id: int, stop: threading.Event | None = None) -> Iterator[Answer]:
        """The answer as it grows. When that ends, by a failure or `stop` too, it is stored."""
        stored = self.exchanges(conversation_id)
        if not (asked := stored.get(exchange_id)):
            return
        history = [Turn.of(each) for key, each in stored.items() if key < exchange_id]
        latest = Answer(question=asked.question, files=asked.files, doing="Searching")
        try:
            for latest in self._quoth.stream(asked.question, Filters(exact_sources=asked.files), history, stop=stop):
                yield latest
            problem = _STOPPED if latest.doing else latest.problem
        except QuothError as error:
            problem = str(error)
        with self._catalog.write() as connection:
            record = _with_draft(latest).but(problem=problem).to_record()
            connection.execute(update(exchanges).filter_by(id=exchange_id).values(record=record))

    def rename(self, conversation_id: str, title: str) -> None:
        if not title.strip():
            raise UsageError("The name is empty. Type one.")
        with self._catalog.write() as connection:
            connection.execute(update(conversations).where(self._is(conversation_id)).values(title=_title(title)))
        self._catalog.erase_deleted()

    def delete(self, conversation_id: str, *, keep_feedback: bool = False) -> None:
        """None of its text stays in the catalog's files, unless its feedback is kept for the test set."""
        own = self._exchanges_of(conversation_id).with_only_columns(exchanges.c.id)
        with self._catalog.write() as connection:
            if not keep_feedback:
                connection.execute(delete(feedback).where(feedback.c.exchange_id.in_(own)))
            connection.execute(delete(conversations).where(self._is(conversation_id)))
        self._catalog.erase_deleted()

    def _is(self, conversation_id: str) -> ColumnElement[bool]:
        return (conversations.c.id == conversation_id) & self._own

    def _exchanges_of(self, conversation_id: str) -> Select[int, Any]:
        return select(exchanges.c.id, exchanges.c.record).join(conversations).where(self._is(conversation_id))


def _with_draft(answer: Answer) -> Answer:
    """What was being written when it was stopped, as a claim that nothing has confirmed."""
    if not (words := answer.draft.strip()):
        return answer
    gap = answer.draft[: answer.draft.index(words)] or " "
    return answer.but(sentences=[*answer.sentences, Sentence(text=words, verdict=Verdict.UNVERIFIED, gap=gap)])


def _title(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_TITLE else f"{text[: LONGEST_TITLE - 1]}…"
