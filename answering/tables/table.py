"""A table with typed columns, made from a document's stored blocks. Nothing else is stored for it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from answering.tables.cells import Column, Type, typed_columns
from answering.tables.totals import total_rows
from answering.units import without_struck
from core.documents import CELL_SEPARATOR, Block, Kind
from core.text.analyzer import plain_latin

_LONGEST_CAPTION = 300  # characters
_NAME_WORDS = 3  # from either end of a long name
_MOSTLY_DISTINCT = 0.6


@dataclass(eq=False)
class Table:
    header: Block
    caption: str  # the heading and the words right above it
    start: int  # in the document's text
    end: int
    rows: list[Block] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # of the rows among the document's blocks

    @cached_property
    def columns(self) -> list[Column]:
        names = self.header.text.split(CELL_SEPARATOR)
        rows = [without_struck(row.text).split(CELL_SEPARATOR) for row in self.rows]
        cells = [[cell.strip() for cell in column] for column in itertools.zip_longest(*rows, fillvalue="")]
        held = [(names[at].strip() if at < len(names) else "", own) for at, own in enumerate(cells) if any(own)]
        named = [name or ("name" if not at else f"column {at + 1}") for at, (name, _) in enumerate(held)]
        return typed_columns(named, [own for _, own in held])

    @cached_property
    def identifiers(self) -> dict[str, Column]:
        """The columns under the names that a plan has for them."""
        named: dict[str, Column] = {}
        for column in self.columns:
            words = re.findall(r"[^\W_]+", plain_latin(column.name).lower().replace("%", " percent")) or ["column"]
            short = "_".join(words if len(words) <= 2 * _NAME_WORDS else words[:_NAME_WORDS] + words[-_NAME_WORDS:])
            short = f"_{short}" if short[0].isdigit() else short
            named[f"{short}_{len(named) + 1}" if short in named else short] = column
        return named

    @cached_property
    def totals(self) -> set[int]:
        return total_rows(self.columns, len(self.rows))

    @cached_property
    def data(self) -> list[int]:
        """The rows that are no totals, notes, headings inside the table or repeats of its header."""
        filled = zip(*(map(bool, column.cells) for column in self.columns), strict=True)
        needed = 2 if len(self.columns) > 2 else 1
        return [
            at
            for at, cells in enumerate(filled)
            if at not in self.totals
            and self.rows[at].text != self.header.text
            and (sum(cells) >= needed or (any(cells) and self.columns[0].type is not Type.TEXT and self._is_typed(at)))
        ]

    @cached_property
    def label(self) -> Column:
        """The column by which a person would name a row."""
        naming = [each for each in self.columns if each.type is not Type.NUMBER]
        distinct = (each for each in naming if len(each.values) >= _MOSTLY_DISTINCT * len(self.data))
        return next(distinct, max([self.columns[0], *naming], key=lambda each: len(each.values)))

    @cached_property
    def has_repeats(self) -> bool:
        """Most things have one row, and some have more."""
        return _MOSTLY_DISTINCT * len(self.data) <= len(self.label.values) < len(self.data)

    def _is_typed(self, row: int) -> bool:
        return self.columns[0].cells[row] in self.columns[0].values


def tables_in(blocks: Sequence[Block]) -> Iterator[Table]:
    table: Table | None = None
    heading, above, offset = "", "", 0
    for position, block in enumerate(blocks):
        if block.kind is Kind.COLUMNS and not (table and _goes_on(table, block, above)):
            yield from [table] if table and table.rows else []
            caption = " ".join(filter(None, dict.fromkeys([block.place.sheet, heading, above])))
            table = Table(block, caption[:_LONGEST_CAPTION], offset, offset)
        elif block.kind is Kind.ROW and table and (not above or _goes_on(table, block, above)):
            table.rows.append(block)
            table.positions.append(position)
            table.end = offset + len(block.text)
        elif block.kind is Kind.HEADING:
            heading = block.text
        above = "" if block.kind in (Kind.COLUMNS, Kind.ROW) and table and table.end >= offset else block.text
        above = "" if block.kind is Kind.COLUMNS else above
        offset += len(block.text) + 1
    yield from [table] if table and table.rows else []


def _goes_on(table: Table, block: Block, above: str) -> bool:
    """Whether the table goes on: on the next page, after a footnote or under its header again.

    A new caption makes it another table.
    """
    last = table.rows[-1].place.page if table.rows else None
    if last is None or block.place.page != last + 1:
        return False
    if block.kind is Kind.ROW:
        return block.text.count(CELL_SEPARATOR) == table.header.text.count(CELL_SEPARATOR)
    return block.text == table.header.text and (
        not above or above[:20] in table.caption or "continued" in above.lower()
    )
