"""PPT, the format of PowerPoint before 2007. Its records are read for what no library tells: places and numbering."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import olefile

from core.documents import Block, Kind, Place
from ingestion.readers.binary_office import node_blocks, sections, with_markers
from ingestion.readers.context import Context
from ingestion.readers.numerals import numeral
from ingestion.readers.slides import Shape, as_table, slide_blocks

# Types of record, from MS-PPT and MS-ODRAW.
_SLIDE, _WIDE_TEXT, _TEXT, _NUMBERING, _TAG_DATA = 1006, 4000, 4008, 4012, 5003
_GROUP, _SHAPE, _CHILD_ANCHOR, _ANCHOR, _MORE_OPTIONS = 0xF003, 0xF004, 0xF00F, 0xF010, 0xF122
_IS_TABLE = b"\x9f\x03"  # an option of a group
_NUMERALS = {0: "a", 1: "A", 4: "i", 5: "i", 6: "i", 7: "I", 8: "a", 9: "a", 10: "A", 11: "A", 14: "I", 15: "I"}


@dataclass
class _Box:
    shape: Shape
    lines: list[str] = field(default_factory=list)
    numbering: tuple[str, int] | None = None  # its style and first number
    table: int = 0  # the one on its slide of which it is a cell


def ppt_blocks(data: bytes, context: Context) -> Iterator[Block]:
    slides = sections(data, "ppt")
    blocks = [
        replace(block, place=Place(page=number))
        for number, slide in enumerate(slides, 1)
        for block in node_blocks(slide["elements"], context)
    ]
    pages = {page: list(own) for page, own in groupby(with_markers(blocks, data, "ppt"), lambda each: each.place.page)}
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        stream = file.openstream("PowerPoint Document").read()
    drawn = [list(_boxes(body)) for kind, body in _records(stream) if kind == _SLIDE]
    for number, slide in enumerate(slides, 1):
        own = pages.get(number, [])
        keys = {_key(block.text) for block in own}
        # The file may hold older versions of a slide, and in any order.
        boxes = max(reversed(drawn), key=lambda boxes: _likeness(boxes, keys), default=[])
        notes = [block.text for block in node_blocks(slide.get("speaker_notes"), context)]
        yield from slide_blocks(number, _shapes(own, boxes), notes)
        context.keep_alive()


def _likeness(boxes: list[_Box], keys: set[str]) -> int:
    return sum(1 if line in keys else -1 for box in boxes for line in box.lines)


def _shapes(blocks: list[Block], boxes: list[_Box]) -> list[Shape]:
    """Each box takes the blocks that have its words. What is left, such as the outline's text, comes first."""
    rest, shapes = list(blocks), list[Shape]()
    tables: dict[int, list[Shape]] = {}
    for box in boxes:
        shape = replace(box.shape, blocks=[])
        for line in box.lines:
            if (at := next((at for at, block in enumerate(rest) if _key(block.text) == line), None)) is not None:
                shape.blocks.append(rest.pop(at))
        if box.numbering:
            style, first = box.numbering
            items = [at for at, block in enumerate(shape.blocks) if block.kind is Kind.ITEM]
            for number, at in enumerate(items or range(len(shape.blocks)), first):
                shape.blocks[at] = Block(
                    Kind.ITEM, f"{numeral(number, style)}. {shape.blocks[at].text.removeprefix('- ')}"
                )
        (tables.setdefault(box.table, []) if box.table else shapes).append(shape)
    for cells in tables.values():
        cells = sorted((cell for cell in cells if cell.width and cell.height), key=lambda cell: (cell.top, cell.left))
        rows = [list(row) for _, row in groupby(cells, key=lambda cell: cell.top)]
        shapes += [replace(cell, blocks=as_table(rows)) for cell in cells[:1]]
    return [*(Shape(0, at - len(rest) - 1e6, 1e6, 1, [block]) for at, block in enumerate(rest)), *shapes]


def _boxes(container: bytes, table: int = 0) -> Iterator[_Box]:
    for position, (kind, body) in enumerate(_records(container), 1):
        if kind == _SHAPE:
            if box := _box(dict(_atoms(body)), table):
                yield box
        elif kind == _GROUP:
            own = dict(_atoms(next((first for _, first in _records(body)), b"")))
            yield from _boxes(body, position if own.get(_MORE_OPTIONS, b"").startswith(_IS_TABLE) else table)
        elif kind in (1036, 0xF002):  # a slide's drawing
            yield from _boxes(body)


def _box(atoms: dict[int, bytes], table: int) -> _Box | None:
    if len(anchor := atoms.get(_CHILD_ANCHOR) or atoms.get(_ANCHOR, b"")) == 16:
        left, top, right, bottom = struct.unpack("<4i", anchor)
    elif len(anchor) == 8:
        top, left, right, bottom = struct.unpack("<4h", anchor)
    else:
        return None
    if table and _MORE_OPTIONS in atoms and _CHILD_ANCHOR not in atoms:
        return None  # the table's own frame
    text = atoms.get(_WIDE_TEXT, b"").decode("utf-16-le", "replace") or atoms.get(_TEXT, b"").decode("latin-1")
    lines = [_key(line) for line in text.split("\r") if line.strip()]
    return _Box(Shape(left, top, right - left, bottom - top, []), lines, _numbering(atoms.get(_NUMBERING, b"")), table)


def _numbering(styles: bytes) -> tuple[str, int] | None:
    """From the first TextPFException9, whose mask tells which of a picture, a switch and a scheme follow."""
    values = io.BytesIO(styles)
    mask = int.from_bytes(values.read(4), "little")
    _, is_on, scheme, first = (
        int.from_bytes(values.read(2), "little") if mask >> bit & 1 else None for bit in (23, 25, 24, 24)
    )
    return (_NUMERALS.get(3 if scheme is None else scheme, "1"), first or 1) if is_on else None


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position + 8 <= len(data):
        kind, size = struct.unpack_from("<2xHI", data, position)
        yield kind, data[position + 8 : (position := position + 8 + size)]


def _atoms(data: bytes) -> Iterator[tuple[int, bytes]]:
    for kind, body in _records(data):
        # A shape's text, its own data, and the tags in that.
        yield from _atoms(body) if kind in (0xF00D, 0xF011, 5000, 5002, _TAG_DATA) else [(kind, body)]


def _key(text: str) -> str:
    """The words without the marks and addresses that reading adds."""
    return "".join(filter(str.isalnum, text.partition(" (")[0].replace("[struck out:", "")))[:30]
