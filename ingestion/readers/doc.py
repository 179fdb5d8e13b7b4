"""DOC, the format of Word before 2007."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import olefile

from core.documents import Block
from ingestion.readers.binary_office import node_blocks, sections, with_markers
from ingestion.readers.context import Context
from ingestion.readers.lines import letterhead
from ingestion.readers.marks import check_box

# A form's field in the text, with one or with two bytes to a character.
_FIELD = re.compile(
    rb"\x13 *FORM(?:DROPDOWN|CHECKBOX) *\x01?\x14?\x15"
    rb"|\x13\0(?: \0)*F\0O\0R\0M\0(?:[A-Z]\0){8}(?: \0)*(?:\x01\0)?(?:\x14\0)?\x15\0"
)
_STAND_IN = re.compile(r"~F(\d+)F~+( ?)")
_FIELD_DATA = re.compile(rb"\x44\0.{62}\xff{4}", re.DOTALL)  # MS-DOC's NilPICFAndBinData, and the start of its FFData
_CHECK_BOX, _DROP_DOWN, _UNSET = 1, 2, 25


def doc_blocks(data: bytes, context: Context) -> list[Block]:
    data, choices = _with_stand_ins(data, context)
    parts = sections(data, "doc")
    body = node_blocks((node for part in parts for node in part["elements"]), context)
    margins = (nodes for part in parts for name, nodes in part.items() if name.endswith(("header", "footer")) and nodes)
    outside = letterhead(block.text for margin in margins for block in node_blocks(margin["content"], context))

    def shown(field: re.Match[str]) -> str:
        choice = choices[int(field[1])]
        return choice if choice.endswith(" ") else choice + field[2]

    return [
        replace(block, text=_STAND_IN.sub(shown, block.text)) if choices else block
        for block in (*with_markers(body, data, "doc"), *outside)
    ]


def _with_stand_ins(data: bytes, context: Context) -> tuple[bytes, list[str]]:
    """A copy in which each drop-down and check box is a numbered word, and what they show. No library reads them."""
    copy = io.BytesIO(data)
    with suppress(OSError, ValueError, IndexError, struct.error), olefile.OleFileIO(copy, write_mode=True) as file:
        text = file.openstream("WordDocument").read()
        choices = list(_choices(file.openstream("Data").read()))
        if choices and len(choices) == len(_FIELD.findall(text)):
            numbers = iter(range(len(choices)))
            file.write_stream("WordDocument", _FIELD.sub(lambda field: _stand_in(next(numbers), field[0]), text))
            return copy.getvalue(), choices
    if _FIELD.search(data):
        context.warn("Its check boxes and drop-down lists were not read. Save it as DOCX to have them read.")
    return data, []


def _stand_in(number: int, field: bytes) -> bytes:
    is_wide = field[1] == 0
    return f"~F{number}F".ljust(len(field) // (1 + is_wide), "~").encode("utf-16-le" if is_wide else "ascii")


def _choices(data: bytes) -> Iterator[str]:
    for found in _FIELD_DATA.finditer(data):
        field = io.BytesIO(data[found.end() : found.end() + 20_000])
        flags = _word(field)
        if (kind := flags & 3) not in (_CHECK_BOX, _DROP_DOWN):
            continue
        field.read(4)
        _string(field), field.read(2)  # its name
        default, state = _word(field), flags >> 2 & 31
        chosen = default if state == _UNSET else state
        if kind == _CHECK_BOX:
            yield check_box(bool(chosen)) + " "
            continue
        for _ in range(5):  # its format, two help texts and two macros
            _string(field), field.read(2)
        _, count, _ = _word(field), _word(field), _word(field)
        yield [*(_string(field) for _ in range(count)), ""][chosen]


def _word(field: io.BytesIO) -> int:
    return int(struct.unpack("<H", field.read(2))[0])


def _string(field: io.BytesIO) -> str:
    return field.read(2 * _word(field)).decode("utf-16-le", "replace")
