"""Cuts passages into the smallest things worth quoting: sentences, list items, rows and listings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from answering.citing import Quote
from core.chunks import Passage
from core.documents import CELL_SEPARATOR, QUOTED_START, Kind
from core.text.analyzer import document_terms
from core.text.sentences import sentence_spans, trim

_STRUCK = regex.compile(r"(?=\[struck out: )(\[(?:[^\[\]]++|(?1))*+(?:\]|\Z))")
_LONGEST_WHOLE = 90  # words of a row or a listing; a longer one is quoted in part


@dataclass(frozen=True)
class Unit:
    quote: Quote
    kind: Kind
    heading: str  # the nearest one above it
    columns: str  # of a whole row's table
    block: tuple[int, int]  # the passage's id and the offset there, which the units of one block share

    @property
    def text(self) -> str:
        return self.quote.text

    @property
    def is_quoted(self) -> bool:
        """Whether it stands in a line that a message quotes of an earlier one."""
        text = self.quote.passage.chunk.text
        return text.startswith(QUOTED_START, text.rfind("\n", 0, self.quote.start) + 1)

    @property
    def words(self) -> str:
        """Its text without the mark of such a line."""
        return self.text.removeprefix(QUOTED_START).removesuffix("]") if self.is_quoted else self.text

    @property
    def cells(self) -> list[tuple[str, str]]:
        """A row's cells that hold anything, each with its column's name."""
        names, cells = self.columns.split(CELL_SEPARATOR), without_struck(self.text).split(CELL_SEPARATOR)
        is_row = self.columns and len(names) == len(cells)
        return [(name, cell) for name, cell in zip(names, cells, strict=True) if cell.strip()] if is_row else []

    @property
    def plain(self) -> str:
        """For models, which know little of tables: each cell stands beside its column's name."""
        if cells := self.cells:
            return "; ".join(f"{name}: {cell}" for name, cell in cells) + "."
        return f"{self.columns}\n{' '.join(without_struck(self.words).split())}".strip()

    @property
    def topic(self) -> str:
        return ". ".join(dict.fromkeys(filter(None, [self.quote.passage.title[:120], self.heading[:120]])))

    @property
    def described(self) -> str:
        return f"{self.topic}: {self.plain}".removeprefix(": ")

    @property
    def terms(self) -> set[str]:
        return set(document_terms(self.plain, self.quote.passage.language))


def without_struck(text: str) -> str:
    return _STRUCK.sub("", text)


def word_count(text: str) -> int:
    """Counts words, also in scripts that put no spaces between words."""
    return max(len(text.split()), len(text.encode()) // 9)


def units_of(passage: Passage, *, split_listings: bool = False) -> Iterator[Unit]:
    """The passage's units, without those that are struck out as a whole."""
    chunk = passage.chunk
    heading, columns = chunk.headings[-1] if chunk.headings else "", chunk.columns
    for span in chunk.spans:
        text = chunk.text[span.start : span.end]
        current = _STRUCK.sub(lambda struck: " " * len(struck[0]), text)
        columns = columns if span.kind is Kind.ROW else ""
        is_long = span.kind in (Kind.ROW, Kind.CODE) and word_count(text) > _LONGEST_WHOLE
        if is_long or span.kind in (Kind.PARAGRAPH, Kind.ITEM) or (split_listings and span.kind is Kind.CODE):
            parts = sentence_spans(current)
        else:
            parts = [trim(text, 0, len(text))] if current.strip(CELL_SEPARATOR) else []
        for start, end in parts:
            quote = Quote(passage, span.start + start, span.start + end)
            yield Unit(quote, span.kind, heading, "" if is_long else columns, (passage.id, span.start))
        heading = text if span.kind is Kind.HEADING else heading
        columns = text if span.kind is Kind.COLUMNS else columns


def joined(units: Sequence[Unit]) -> list[Quote]:
    """One quote for each run of units that stand next to each other."""
    quotes: list[Quote] = []
    for unit in units:
        new = unit.quote
        last = quotes[-1] if quotes else None
        adjoins = last and last.passage.id == new.passage.id and last.end <= new.start
        if last and adjoins and not new.passage.chunk.text[last.end : new.start].strip():
            quotes[-1] = Quote(new.passage, last.start, new.end)
        else:
            quotes.append(new)
    return quotes
