"""Cuts passages into the smallest things worth quoting: sentences, list items, rows and listings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from answering.answer import Quote
from core.chunks import Passage
from core.documents import CELL_SEPARATOR, Kind
from core.text.sentences import sentence_spans


@dataclass(frozen=True)
class Unit:
    quote: Quote
    kind: Kind
    heading: str  # the nearest one above it
    columns: str  # of a row's table

    @property
    def plain(self) -> str:
        """For models, which know little of tables: each cell stands beside its column's name."""
        names, cells = self.columns.split(CELL_SEPARATOR), self.quote.text.split(CELL_SEPARATOR)
        if not self.columns or len(names) != len(cells):
            return f"{self.columns}\n{self.quote.text}".strip()
        return "; ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=True) if cell.strip()) + "."

    @property
    def topic(self) -> str:
        return ". ".join(dict.fromkeys(filter(None, [self.quote.passage.title[:120], self.heading[:120]])))


def units_of(passage: Passage, *, split_listings: bool = False) -> Iterator[Unit]:
    chunk = passage.chunk
    heading, columns = chunk.headings[-1] if chunk.headings else "", chunk.columns
    for span in chunk.spans:
        text = chunk.text[span.start : span.end]
        columns = columns if span.kind is Kind.ROW else ""
        divisible = span.kind in (Kind.PARAGRAPH, Kind.ITEM) or (split_listings and span.kind is Kind.CODE)
        for start, end in sentence_spans(text) if divisible else [(0, len(text))]:
            yield Unit(Quote(passage, span.start + start, span.start + end), span.kind, heading, columns)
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
