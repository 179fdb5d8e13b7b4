"""What a reader makes of a file: blocks of plain text, each with its place."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

QUOTED_START = "[quoted: "  # of each line that a message quotes of an earlier one
CELL_SEPARATOR = " | "

Stored = float | str  # a workbook's own value of a cell: a number, or a date or a length of time in ISO form


class Kind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"  # of a list; the text starts with its marker, "- ", "+ " or "3. "
    CODE = "code"
    COLUMNS = "columns"  # opens a table and names its columns; the ROW blocks after it belong to it
    ROW = "row"
    SUMMARY = "summary"  # Quoth's own description of a table, not words of the file


@dataclass(frozen=True, slots=True)
class Place:
    """Where text stands in its file. Numbers count from 1 and ranges include both ends."""

    page: int | None = None  # or slide
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom, in points
    sheet: str | None = None
    rows: tuple[int, int] | None = None
    lines: tuple[int, int] | None = None
    part: str | None = None  # a file inside the file: an attachment or a book's chapter

    def describe(self) -> str:
        """The place as a person would name it, such as "page 3" or "lines 10-14"."""
        named = [self.part, self.page and f"page {self.page}", self.sheet and f"sheet {self.sheet}"]
        for unit, span in (("row", self.rows), ("line", self.lines)):
            if span:
                named.append(f"{unit} {span[0]}" if span[0] == span[1] else f"{unit}s {span[0]}-{span[1]}")
        return ", ".join(str(name) for name in named if name)


@dataclass(frozen=True, slots=True)
class Block:
    """One heading, paragraph, list item, listing or table row, as its reader sees it: without markup."""

    kind: Kind
    text: str
    place: Place = Place()
    level: int = 0  # of a heading; 1 is the highest
    stored: tuple[tuple[int, Stored], ...] = ()  # of a row, by the cell's index, where the text may not say it all


@dataclass(frozen=True, slots=True)
class Parsed:
    blocks: list[Block]
    title: str = ""  # stated in the file, never made from its name, so that a rename changes no chunk
    fields: dict[str, list[str]] = field(default_factory=dict)  # to filter on
    warnings: list[str] = field(default_factory=list)  # parts that could not be read
    withheld: bool = False  # the file holds more than its blocks, such as a key or a hidden sheet


def join_cells(cells: Iterable[str]) -> str:
    """The text of a COLUMNS or ROW block: one line, with empty cells kept so that columns line up."""
    return CELL_SEPARATOR.join(_without_separator(" ".join(cell.split())) for cell in cells)


def _without_separator(cell: str) -> str:
    """A bar between spaces loses them. One that is the whole cell becomes its wide form."""
    if "|" not in cell:
        return cell
    return "｜" if cell == "|" else re.sub(r"(?:^| )\|(?: |$)", "|", cell)
