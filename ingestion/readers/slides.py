"""The order in which a slide's shapes are read, whatever the format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from core.documents import Block, Kind, Place
from ingestion.readers.merged_cells import Cell, Row, table_blocks

_OVERLAP = 0.3  # of a shape's side; boxes are drawn larger than their text
_NARROW = 0.6  # of the width of the text beside it, for a label


@dataclass
class Shape:
    left: float
    top: float
    width: float
    height: float
    blocks: list[Block]


def slide_blocks(number: int, shapes: Sequence[Shape], notes: Sequence[str] = ()) -> list[Block]:
    """The title, the shapes, and the speaker's notes."""
    filled = [shape for shape in shapes if shape.blocks]
    blocks = [block for shape in filled if shape.blocks[0].level for block in shape.blocks]
    is_untitled = not blocks and number > 1
    blocks += _in_order([shape for shape in filled if not shape.blocks[0].level])
    if notes:
        blocks.append(Block(Kind.PARAGRAPH, "Speaker notes: " + "\n".join(notes)))
    if blocks and is_untitled:  # or its text would be filed under the title of the slide before
        blocks.insert(0, Block(Kind.HEADING, f"Slide {number}", level=1))
    return [replace(block, place=Place(page=number)) for block in blocks]


def as_table(rows: Sequence[Sequence[Shape]]) -> list[Block]:
    cells = ([Cell(" ".join(block.text for block in shape.blocks)) for shape in row] for row in rows)
    return list(table_blocks([Row(row, Place()) for row in cells]))


def _in_order(shapes: list[Shape]) -> Iterator[Block]:
    """From the top down, except that shapes which stand in columns are read a column at a time."""
    for rows in _sections(_parted(shapes, is_down=True)):
        members = [shape for row in rows for shape in row]
        columns = _parted(members, is_down=False)
        if len(columns) == 1 or _are_labelled(rows, columns):
            yield from (block for row in rows for block in _across(row))
        elif _is_grid(rows, columns):
            yield from as_table([sorted(row, key=lambda shape: shape.left) for row in rows])
        else:
            yield from (block for column in columns for block in _in_order(column))


def _across(row: list[Shape]) -> Iterator[Block]:
    columns = _parted(row, is_down=False)
    return (
        block for column in columns for shape in sorted(column, key=lambda each: each.top) for block in shape.blocks
    )


def _sections(rows: list[list[Shape]]) -> Iterator[list[list[Shape]]]:
    """Runs of rows that keep to the same columns."""
    section: list[list[Shape]] = []
    for row in rows:
        above = [shape for each in section for shape in each]
        count = len(_parted(above, is_down=False))
        if section and (count < 2 or len(_parted(above + row, is_down=False)) != count):
            yield section
            section = []
        section.append(row)
    if section:
        yield section


def _parted(shapes: list[Shape], *, is_down: bool) -> list[list[Shape]]:
    """The groups that a clear strip parts: rows from the top down, or else columns from the left."""

    def extent(shape: Shape) -> tuple[float, float]:
        start, length = (shape.top, shape.height) if is_down else (shape.left, shape.width)
        return start, start + (1 - _OVERLAP) * length

    numbered, number, reach = [], 0, float("-inf")
    for shape in sorted(shapes, key=extent):
        start, end = extent(shape)
        number, reach = number + (start >= reach), max(reach, end)
        numbered.append((number, shape))
    return [[shape for _, shape in group] for _, group in groupby(numbered, key=lambda pair: pair[0])]


def _are_labelled(rows: list[list[Shape]], columns: list[list[Shape]]) -> bool:
    """Whether each row is a narrow label, such as a step's number, with its text beside it."""
    widths = [max(shape.width for shape in column) for column in columns]
    return len(columns) == 2 and widths[0] < _NARROW * widths[1] and len(columns[0]) == len(columns[1]) == len(rows)


def _is_grid(rows: list[list[Shape]], columns: list[list[Shape]]) -> bool:
    """Single lines in many rows may be meant across or down, and a table says both."""
    is_full = all(len(row) == len(columns) for row in rows)
    return is_full and len(rows) > 2 and all(len(shape.blocks) == 1 for row in rows for shape in row)
