"""What XLSX, XLS and ODS have in common: sheets, and what must be said about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from core.documents import Block, Kind, Parsed, Place
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.grid import Grid, grid_blocks
from ingestion.readers.listing import some_of


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    grid: Grid = field(default_factory=Grid)
    comments: list[tuple[int, int, str]] = field(default_factory=list)  # row, column, text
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
        if hidden := _hidden(sheet.grid):
            warnings.append(
                f'In sheet "{sheet.name}", what is hidden was left out: {hidden}. Unhide it to have it read.'
            )
        content = list(grid_blocks(sheet.grid, context, sheet.name))
        for row, column, text in sheet.comments:
            if row in sheet.grid.hidden_rows or sheet.grid.hides(column):
                continue
            place = Place(sheet=sheet.name, rows=(row, row))
            content.append(Block(Kind.PARAGRAPH, f"Comment on {_cell_name(row, column)}: {text}", place))
        content += [Block(Kind.PARAGRAPH, text, Place(sheet=sheet.name)) for text in sheet.text_boxes if text.strip()]
        if content:
            blocks += [Block(Kind.HEADING, sheet.name, Place(sheet=sheet.name), level=1), *content]
        context.keep_alive()
    if not blocks:
        raise UnreadableError(warnings[0] if warnings else "Its sheets are empty. Check that it is the right file.")
    return Parsed(blocks, warnings=warnings)


def _hidden(grid: Grid) -> str:
    """The hidden rows and columns that hold anything."""
    rows = sorted({row.number for row in grid.rows}.intersection(grid.hidden_rows))
    filled = {column for row in grid.rows for column in row.cells} if grid.hidden_columns else set()
    columns = [_cell_name("", column) for column in sorted(filter(grid.hides, filled))]
    return "; ".join(some_of(noun, places) for noun, places in (("row", rows), ("column", columns)) if places)


def _cell_name(row: int | str, column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"
