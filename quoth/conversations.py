"""Asks questions within a conversation, and keeps them with their answers."""

import threading
from collections.abc import Iterator, Sequence

from answering.answer import Answer, Sentence, Verdict
from answering.plan import Turn
from core.errors import QuothError, UsageError
from core.storage.chats import Chats
from quoth.library import Quoth
from quoth.originals import with_context
from retrieval.filters import Filters
from retrieval.search import clean_question

LONGEST_TITLE = 100
_UNANSWERED = "Quoth was interrupted before it had answered this."
_STOPPED = "You stopped this answer before its end."


class Conversations(Chats):
    def __init__(self, quoth: Quoth, token_id: int | None = None) -> None:
        super().__init__(quoth.home.catalog, quoth.name, token_id)
        self._quoth = quoth

    def begin(self, question: str) -> str:
        title = _title(clean_question(question))
        return self._create(self._quoth.resolve().id, title)

    def exchanges(self, conversation_id: str) -> dict[int, Answer]:
        """Its answers by id, oldest first."""
        return {
            key: answer.but(closest=[with_context(self._quoth, each) for each in answer.closest])
            for key, answer in self._stored(conversation_id).items()
        }

    def ask(
        self, conversation_id: str, question: str, files: Sequence[str] = (), stop: threading.Event | None = None
    ) -> Iterator[Answer]:
        return self.answer(conversation_id, self.pose(conversation_id, question, files), stop)

    def pose(self, conversation_id: str, question: str, files: Sequence[str] = ()) -> int:
        """Stores a question at once, so that nothing can lose it. Returns the id of its exchange."""
        record = Answer(question=clean_question(question), files=list(files), problem=_UNANSWERED).to_record()
        return self._append(conversation_id, record)

    def answer(self, conversation_id: str, exchange_id: int, stop: threading.Event | None = None) -> Iterator[Answer]:
        """The answer as it grows. When that ends, by a failure or `stop` too, it is stored."""
        stored = self._stored(conversation_id)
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
        self._replace(exchange_id, _with_draft(latest).but(problem=problem).to_record())

    def rename(self, conversation_id: str, title: str) -> None:
        if not title.strip():
            raise UsageError("The name is empty. Type one.")
        self._retitle(conversation_id, _title(title))

    def _stored(self, conversation_id: str) -> dict[int, Answer]:
        return {key: Answer.model_validate(record) for key, record in self._records(conversation_id).items()}


def _with_draft(answer: Answer) -> Answer:
    """What was being written when it was stopped, as a claim that nothing has confirmed."""
    if not (words := answer.draft.strip()):
        return answer
    gap = answer.draft[: answer.draft.index(words)] or " "
    return answer.but(sentences=[*answer.sentences, Sentence(text=words, verdict=Verdict.UNVERIFIED, gap=gap)])


def _title(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_TITLE else f"{text[: LONGEST_TITLE - 1]}…"
