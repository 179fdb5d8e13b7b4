"""Chunks: the stretches of a document that are indexed, found and cited."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from core.documents import Block, Kind, Place


@dataclass(frozen=True, slots=True)
class Span:
    """A block, or a piece of a long one, inside a chunk's text."""

    start: int
    end: int
    kind: Kind
    place: Place


@dataclass(frozen=True, slots=True)
class Chunk:
    text: str
    start: int  # in `document_text`
    spans: tuple[Span, ...]
    headings: tuple[str, ...] = ()  # those above the chunk, outermost first
    columns: str = ""  # of the table, if the chunk begins below its header
    context: str = ""  # title, headings and columns, shortened to leave room for the text
    cuts_table: bool = False  # it holds some of a table's rows, but not all

    @property
    def model_text(self) -> str:
        """What the encoder and the reranker read."""
        return f"{self.context}\n{self.text}" if self.context else self.text

    @property
    def is_card(self) -> bool:
        """Whether it is Quoth's description of a table, and not words of the file."""
        return self.spans[0].kind is Kind.SUMMARY

    @property
    def digest(self) -> bytes:
        """Chunks with one digest have one dense vector."""
        return hashlib.blake2b(self.model_text.encode(), digest_size=16).digest()

    def overlapping(self, start: int, end: int) -> Iterator[Span]:
        return (span for span in self.spans if span.start < end and start < span.end)

    def locate(self, start: int = 0, end: int | None = None) -> Place:
        """Where `text[start:end]` stands in the file."""
        end = len(self.text) if end is None else end
        places = [
            next(narrow_each(span.place, self.text[span.start : span.end], [(start - span.start, end - span.start)]))
            for span in self.overlapping(start, end)
        ]
        boxes = [place.box for place in places if place.box]
        left, top, right, bottom = zip(*boxes, strict=True) if boxes else ((), (), (), ())
        return replace(
            places[0],
            box=(min(left), min(top), max(right), max(bottom)) if boxes else None,
            rows=_cover([place.rows for place in places]),
            lines=_cover([place.lines for place in places]),
        )


@dataclass(frozen=True, slots=True)
class Passage:
    """A stored chunk and the document that it comes from."""

    id: int
    document_id: int
    source: str
    title: str
    chunk: Chunk
    language: str = "en"
    stale: bool = False  # its file is missing, or has changed and could not be read
    location: str = ""  # of the document
    sha256: str = ""  # of its file

    @property
    def page(self) -> int | None:
        return self.chunk.spans[0].place.page

    @property
    def text(self) -> str:
        """What a person or an LLM reads: rows come with their column names."""
        return f"{self.chunk.columns}\n{self.chunk.text}" if self.chunk.columns else self.chunk.text


def document_text(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks)


def narrow_each(place: Place, text: str, stretches: Iterable[tuple[int, int]]) -> Iterator[Place]:
    """The place of each stretch of the text, in order: to the line, where the text has kept the file's line breaks."""
    has_lines = place.lines and place.lines[1] - place.lines[0] == text.count("\n")
    line, counted = place.lines[0] if place.lines else 0, 0
    for start, end in stretches:
        line, counted = line + text.count("\n", counted, max(start, 0)), max(start, 0)
        yield replace(place, lines=(line, line + text.count("\n", counted, end))) if has_lines else place


def _cover(ranges: list[tuple[int, int] | None]) -> tuple[int, int] | None:
    known = [found for found in ranges if found]
    return (min(first for first, _ in known), max(last for _, last in known)) if known else None
