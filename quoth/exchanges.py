"""A question and its answer as they are stored: whole in themselves, so that they outlive their documents.

Catalogs hold these fields as JSON. Add only fields with defaults, and rename none.
"""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel
from sqlalchemy import Connection

from answering.answer import DECLINED, Answer, Quote
from answering.conversation import Turn
from core.catalog import documents
from core.chunks import Passage
from core.documents import Kind

_NEAREST = 3


class Line(BaseModel):
    """A block of the passage around a quote."""

    kind: str
    text: str
    marked: tuple[int, int] | None = None  # the part that is quoted
    page: int | None = None
    box: tuple[float, float, float, float] | None = None
    row: int | None = None


class Citation(BaseModel):
    source: str
    quote: str
    place: str = ""  # as a person would name it
    page: int | None = None
    headings: list[str] = []
    lines: list[Line] = []
    location: str = ""
    sha256: str = ""  # of the file that was quoted
    stale: bool = False

    @property
    def name(self) -> str:
        return self.source.rstrip("/").rpartition("/")[2]

    def describe(self) -> str:
        return ", ".join(filter(None, (self.source, self.place, "an earlier version" if self.stale else "")))


class Statement(BaseModel):
    text: str
    gap: str = " "
    verdict: str | None = None
    reason: str = ""
    numbers: list[int] = []  # of the citations that stand after it, from 1


class Exchange(BaseModel):
    question: str
    standalone: str = ""  # as it was searched for
    files: list[str] = []  # that it was narrowed to
    writer: str = ""  # the LLM; empty for quotes
    statements: list[Statement] = []
    citations: list[Citation] = []
    nearest: list[Citation] = []  # shown where nothing is cited
    declined: bool = False
    problem: str = ""
    notices: list[str] = []

    @classmethod
    def of(cls, connection: Connection, asked: Self, answer: Answer) -> Self:
        statements = [
            Statement(
                text=sentence.text,
                gap=sentence.gap,
                verdict=sentence.verdict,
                reason=sentence.reason,
                numbers=answer.numbers(sentence) if answer.marks(sentence) else [],
            )
            for sentence in answer.sentences
        ]
        nearest = [] if answer.citations else answer.hits[:_NEAREST]
        return asked.model_copy(
            update={
                "standalone": answer.queries[0] if answer.queries else asked.question,
                "statements": statements,
                "citations": [cite(connection, quote) for quote in answer.citations],
                "nearest": [cite_passage(connection, hit.passage) for hit in nearest],
                "declined": answer.declined,
                "problem": answer.problem,
                "notices": list(answer.notices),
            }
        )

    @property
    def text(self) -> str:
        marked = (f"{each.gap}{each.text} {marks(each.numbers)}".rstrip() for each in self.statements)
        return DECLINED if self.declined else "".join(marked).strip()

    @property
    def rewritten(self) -> str:
        return self.standalone if self.standalone != self.question else ""

    def as_turn(self) -> Turn:
        sources = tuple(dict.fromkeys(citation.source for citation in self.citations))
        return Turn(self.question, self.text, self.standalone, sources)


def marks(numbers: Sequence[int]) -> str:
    return "".join(f"[{number}]" for number in numbers)


def cite(connection: Connection, quote: Quote) -> Citation:
    passage = quote.passage
    document = documents.by_id(connection, passage.document_id)
    return Citation(
        source=passage.source,
        quote=quote.text,
        place=quote.place.describe(),
        page=passage.page,
        headings=list(passage.chunk.headings),
        lines=lines_of(passage, quote.start, quote.end),
        location=document.location if document else "",
        sha256=document.sha256 if document else "",
        stale=passage.stale,
    )


def cite_passage(connection: Connection, passage: Passage) -> Citation:
    """A whole passage, with nothing marked."""
    whole = cite(connection, Quote(passage, 0, len(passage.chunk.text)))
    return whole.model_copy(update={"lines": lines_of(passage)})


def lines_of(passage: Passage, start: int = 0, end: int = 0) -> list[Line]:
    chunk = passage.chunk
    lines = [Line(kind=Kind.COLUMNS, text=chunk.columns)] if chunk.columns else []
    for span in chunk.spans:
        first, last = max(start, span.start) - span.start, min(end, span.end) - span.start
        lines.append(
            Line(
                kind=span.kind,
                text=chunk.text[span.start : span.end],
                marked=(first, last) if first < last else None,
                page=span.place.page,
                box=span.place.box,
                row=span.place.rows[0] if span.place.rows else None,
            )
        )
    return lines
