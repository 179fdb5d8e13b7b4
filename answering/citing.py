"""Citations, which code builds from offsets into stored chunks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from answering.answer import Answer, Citation, Line, Sentence
from core.chunks import Passage
from core.documents import Kind


@dataclass(frozen=True)
class Quote:
    """Words of a passage, by their offsets in its chunk. It cannot be anything but verbatim."""

    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.chunk.text[self.start : self.end]

    @property
    def in_cut_table(self) -> bool:
        chunk = self.passage.chunk
        return chunk.cuts_table and any(span.kind is Kind.ROW for span in chunk.overlapping(self.start, self.end))

    def overlaps(self, other: "Quote") -> bool:
        return self.passage.id == other.passage.id and self.start < other.end and other.start < self.end


class Backed(NamedTuple):
    """A sentence with the words that it rests on, before those are numbered."""

    sentence: Sentence
    quotes: tuple[Quote, ...] = ()


def compose(parts: Iterable[Backed]) -> Answer:
    numbers: dict[Quote, int] = {}
    sentences = []
    for sentence, quotes in parts:
        own = tuple(numbers.setdefault(quote, len(numbers) + 1) for quote in quotes)
        sentences.append(sentence.model_copy(update={"citations": own}))
    return Answer(sentences=sentences, cited=[_cite(quote, number) for quote, number in numbers.items()])


def cite_passage(passage: Passage) -> Citation:
    """A whole passage, with nothing marked."""
    whole = _cite(Quote(passage, 0, len(passage.chunk.text)), 0)
    return whole.model_copy(update={"text": passage.text, "lines": lines_of(passage)})


def in_passage(citation: Citation, passage: Passage) -> Citation | None:
    """A stored citation with the text around it, if this passage holds its words."""
    if not citation.n:
        whole = {"text": passage.text, "lines": lines_of(passage)}
        return citation.model_copy(update=whole) if citation.text in passage.text else None
    text = passage.chunk.text
    start = citation.start if text.startswith(citation.text, citation.start) else text.find(citation.text)
    lines = lines_of(passage, start, start + len(citation.text))
    return citation.model_copy(update={"lines": lines}) if start >= 0 else None


def lines_of(passage: Passage, start: int = 0, end: int = 0) -> tuple[Line, ...]:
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
    return tuple(lines)


def _cite(quote: Quote, number: int) -> Citation:
    passage = quote.passage
    return Citation(
        n=number,
        source=passage.source,
        page=passage.page,
        place=passage.chunk.locate(quote.start, quote.end).describe(),
        text=quote.text,
        passage=passage.id,
        stale=passage.stale,
        headings=passage.chunk.headings,
        lines=lines_of(passage, quote.start, quote.end),
        start=quote.start,
        location=passage.location,
        sha256=passage.sha256,
    )
