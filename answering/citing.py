"""Citations, which code builds from offsets into stored chunks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import NamedTuple

from answering.answer import Answer, Citation, Line, Sentence
from core.chunks import Passage
from core.documents import Block, Kind
from core.storage.documents import Document
from core.text.words import counted

OPENED_ROWS = 1000  # of those that a figure was computed from
_QUOTED_ROWS = 3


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


def cite_rows(document: Document, header: Block, rows: Mapping[int, Block], number: int = 0) -> Citation:
    """`rows` are by their positions among the document's blocks. The first few are quoted, and the others noted."""
    places, quoted = [row.place for row in rows.values()], list(rows.values())[:_QUOTED_ROWS]
    numbers, pages = [at for place in places for at in place.rows or ()], sorted({place.page or 0 for place in places})
    span = replace(places[0], rows=(min(numbers), max(numbers)) if numbers else None, lines=None, page=None).describe()
    on_pages = f"page {pages[0]}" if len(pages) == 1 else f"pages {pages[0]}-{pages[-1]}"
    is_all = numbers and len(rows) > max(numbers) - min(numbers)
    where = ", ".join(filter(None, [on_pages if pages[0] else "", span]))
    runs = [
        [at for _, at in run]
        for _, run in groupby(enumerate(islice(rows, OPENED_ROWS)), key=lambda pair: pair[1] - pair[0])
    ]
    return Citation(
        n=number,
        source=document.source,
        page=places[0].page,
        place=where if is_all else f"{counted(len(rows), 'row')}{' in ' * bool(where)}{where}",
        text="\n".join(row.text for row in quoted),
        stale=bool(document.error),
        lines=row_lines(header, quoted),
        location=document.location,
        sha256=document.sha256,
        blocks=tuple((run[0], run[-1] + 1) for run in runs),
    )


def row_lines(header: Block, rows: Iterable[Block]) -> tuple[Line, ...]:
    marked = (
        Line(
            row.kind, row.text, (0, len(row.text)), row.place.page, row.place.box, row.place.rows and row.place.rows[0]
        )
        for row in rows
    )
    return Line(Kind.COLUMNS, header.text), *marked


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
