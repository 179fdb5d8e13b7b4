"""What XLSX, XLS and ODS have in common: sheets, and what must be said about them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from core.documents import Block, Kind, Parsed, Place
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.grid import Grid, grid_blocks
from ingestion.readers.listing import some_of
from ingestion.readers.marks import link_address

# Excel puts a notice for its older versions, which ends in this address in every language, before a threaded comment.
_NOTICE = re.compile(r"\A.*?go\.microsoft\.com/fwlink/\?linkid=870924\s*(?:\w+ ?:\s+)?", re.DOTALL)


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    grid: Grid = field(default_factory=Grid)
    comments: list[tuple[int, int, str]] = field(default_factory=list)  # row, column, text
    links: list[tuple[int, int, str]] = field(default_factory=list)  # row, column, address
    blanked: list[tuple[int, int]] = field(default_factory=list)  # row and column of what a format hides
    text_boxes: list[str] = field(default_factory=list)
    unsaved_formulas: list[tuple[int, int]] = field(default_factory=list)  # row, column


def parse_sheets(sheets: Iterable[Sheet], context: Context) -> Parsed:
    blocks, warnings = [], []
    for sheet in sheets:
        if sheet.is_hidden:
            warnings.append(f'The hidden sheet "{sheet.name}" was left out. Unhide it to have it read.')
            continue
        if sheet.unsaved_formulas:
            cells = some_of("cell", [_cell_name(*cell) for cell in sheet.unsaved_formulas])
            warnings.append(
                f'Formulas have no saved value in sheet "{sheet.name}", {cells}. '
                "Recalculate the file in a spreadsheet program and save it."
            )
        if hidden := _hidden(sheet):
            warnings.append(
                f'In sheet "{sheet.name}", what is hidden was left out: {hidden}. Unhide it to have it read.'
            )
        remarks = list(_remarks(sheet))
        content = [*grid_blocks(sheet.grid, context, sheet.name), *remarks]
        content += [Block(Kind.PARAGRAPH, text, Place(sheet=sheet.name)) for text in sheet.text_boxes if text.strip()]
        if content:
            blocks += [Block(Kind.HEADING, sheet.name, Place(sheet=sheet.name), level=1), *content]
        context.keep_alive()
    if not blocks:
        raise UnreadableError(warnings[0] if warnings else "Its sheets are empty. Check that it is the right file.")
    return Parsed(blocks, warnings=warnings)


def _remarks(sheet: Sheet) -> Iterator[Block]:
    """Comments and links stand apart from their cells, which keep their values. Each names its row."""
    rows = {row.number: row.cells for row in sheet.grid.rows} if sheet.comments or sheet.links else {}
    hidden = set(sheet.grid.hidden_rows)
    remarks = [(row, column, "Comment on", _NOTICE.sub("", text)) for row, column, text in sheet.comments]
    for row, column, target in sheet.links:
        if (text := rows.get(row, {}).get(column)) and (address := link_address(target, text)):
            label = next((text for at, text in rows[row].items() if not sheet.grid.hides(at)), text)
            remarks.append((row, column, "Link in", f"{', '.join(dict.fromkeys([label, text]))} ({address})"))
    for row, column, kind, text in remarks:
        if row not in hidden and not sheet.grid.hides(column):
            place = Place(sheet=sheet.name, rows=(row, row))
            yield Block(Kind.PARAGRAPH, f"{kind} {_cell_name(row, column)}: {' '.join(text.split())}", place)


def _hidden(sheet: Sheet) -> str:
    """The hidden rows, columns and cells that hold anything."""
    grid = sheet.grid
    rows = sorted({row.number for row in grid.rows}.intersection(grid.hidden_rows))
    filled = {column for row in grid.rows for column in row.cells} if grid.hidden_columns else set()
    columns = [_cell_name("", column) for column in sorted(filter(grid.hides, filled))]
    hidden: dict[str, Sequence[object]] = {
        "row": rows,
        "column": columns,
        "cell": [_cell_name(*cell) for cell in sheet.blanked],
    }
    return "; ".join(some_of(noun, places) for noun, places in hidden.items() if places)


def _cell_name(row: int | str, column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"
