"""Finds the tables among a document's blocks, also where one runs over several pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from core.documents import CELL_SEPARATOR, Block, Kind

_LONGEST_CAPTION = 300  # characters


@dataclass
class TableOutline:
    """A table without its cells."""

    header: Block
    caption: str  # the heading and the words right above it
    start: int  # in the document's text
    end: int
    runs: list[tuple[int, int]] = field(default_factory=list)  # of its rows among the blocks, each as a slice

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.header.text.split(CELL_SEPARATOR)]

    @property
    def positions(self) -> Iterator[int]:
        return (position for run in self.runs for position in range(*run))

    @property
    def size(self) -> int:
        return sum(end - start for start, end in self.runs)


OUTLINES = TypeAdapter(list[TableOutline])


def table_outlines(blocks: Sequence[Block]) -> list[TableOutline]:
    tables: list[TableOutline] = []
    heading, above, offset = "", "", 0
    for position, block in enumerate(blocks):
        table = tables[-1] if tables else None
        if block.kind is Kind.COLUMNS:
            if not (table and _goes_on(table, blocks, block, above)):
                caption = " ".join(filter(None, dict.fromkeys([block.place.sheet, heading, above])))
                tables.append(TableOutline(block, caption[:_LONGEST_CAPTION], offset, offset))
            above = ""
        elif block.kind is Kind.ROW and table and (not above or _goes_on(table, blocks, block, above)):
            follows = table.runs and table.runs[-1][1] == position
            table.runs.append((table.runs.pop()[0] if follows else position, position + 1))
            table.end, above = offset + len(block.text), ""
        else:
            above = block.text
            heading = block.text if block.kind is Kind.HEADING else heading
        offset += len(block.text) + 1
    return [table for table in tables if table.runs]


def _goes_on(table: TableOutline, blocks: Sequence[Block], block: Block, above: str) -> bool:
    """Whether it goes on on the next page, after a footnote or under its header again. A new caption ends it."""
    last = blocks[table.runs[-1][1] - 1].place.page if table.runs else None
    if last is None or block.place.page != last + 1:
        return False
    if block.kind is Kind.ROW:
        return block.text.count(CELL_SEPARATOR) == table.header.text.count(CELL_SEPARATOR)
    return block.text == table.header.text and (
        not above or above[:20] in table.caption or "continued" in above.lower()
    )
