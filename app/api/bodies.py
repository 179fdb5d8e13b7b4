"""What requests may hold. No field names a path or an address."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from core.settings import Fusion, Mode
from quoth import Filters, Turn
from retrieval.search import LONGEST_QUESTION

COLLECTION = "By default the server's own, or else the token's first."
SOURCES = "Only sources that match one of these, such as `specs/*`."
_MOST_ITEMS = 100

Question = Annotated[str, Field(min_length=1, max_length=LONGEST_QUESTION)]
Words = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=_MOST_ITEMS)]


class Body(BaseModel):
    # With a longest length, pydantic also refuses half a surrogate pair, which no tokenizer takes.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=10**6)


class Narrowed(Body):
    collection: str | None = Field(None, description=COLLECTION)
    sources: Words = Field([], description=SOURCES)
    types: Words = Field([], description="Only files of these types, such as `pdf`.")
    since: date | None = Field(None, description="Only files changed on or after this day.")
    until: date | None = Field(None, description="Only files changed on or before this day.")
    meta: dict[str, Words] = Field({}, max_length=_MOST_ITEMS, description="Only documents with these fields.")

    def filters(self) -> Filters:
        return Filters(self.sources, self.types, self.since, self.until, self.meta)


class _Query(Body):
    query: Question


class SearchRequest(Narrowed, _Query):
    """What is left out comes from the `search` settings."""

    k: int | None = Field(None, ge=1, le=1000, description="Hits to return.")
    mode: Mode | None = Field(None, description="Both legs, or one alone.")
    fusion: Fusion | None = Field(None, description="How the legs are joined.")
    alpha: float | None = Field(None, ge=0, le=1, description="0 is keyword, 1 is dense.")
    candidates: int | None = Field(None, ge=1, le=10_000, description="Chunks that each leg brings.")
    rerank: bool | None = Field(None, description="Order the top by the blend.")
    exact: bool | None = Field(None, description="Compare with every dense vector.")

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"query", *Narrowed.model_fields})


class _Sql(Body):
    query: str = Field(min_length=1, description="One SELECT, in DuckDB's SQL.")


class SqlRequest(Narrowed, _Sql):
    """The filters say which documents' tables the query sees."""


class EarlierTurn(Body):
    question: Question
    answer: str = ""
    standalone: str = Field("", max_length=2 * LONGEST_QUESTION, description="The first of that answer's `queries`.")

    def as_turn(self) -> Turn:
        return Turn(self.question, self.answer[:LONGEST_QUESTION], self.standalone)


class _Question(Body):
    question: Question


class AskRequest(Narrowed, _Question):
    history: list[EarlierTurn] = Field([], max_length=_MOST_ITEMS, description="The turns before it, oldest first.")
    stream: bool = Field(False, description="Send a `sentence` event for each checked sentence, then `answer`.")


class Part(Body):
    model_config = ConfigDict(extra="ignore")

    type: str
    text: str = Field("", description="Parts without text are ignored.")


class Message(Body):
    model_config = ConfigDict(extra="ignore")

    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        parts = [part.text for part in self.content] if isinstance(self.content, list) else [self.content or ""]
        return "\n".join(filter(None, parts))


class ChatRequest(Body):
    """OpenAI's other fields are ignored."""

    model_config = ConfigDict(extra="ignore")

    model: str = Field(description="The collection.")
    messages: list[Message] = Field(min_length=1, description="Only the user's and the assistant's are read.")
    stream: bool | None = False
