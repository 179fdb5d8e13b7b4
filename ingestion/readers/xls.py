"""XLS, the format of Excel before 2007."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import olefile
import xlrd

from core.documents import Parsed, Stored
from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.archives import COMPOUND_FILE
from ingestion.readers.context import Context
from ingestion.readers.grid import Look, Merge
from ingestion.readers.grid_regions import ROWS_PER_STEP
from ingestion.readers.marks import raised, struck
from ingestion.readers.number_formats import BUILT_IN_FORMATS, read_number
from ingestion.readers.workbook import Sheet, parse_sheets

_SIGNATURES = (COMPOUND_FILE, b"\x09")  # a compound file, or the bare records of the oldest versions
_REGIONAL_DATES = (14, 22)
_SHEET, _OBJECT, _TEXT, _CONTINUE, _FILTERED = 0x85, 0x5D, 0x1B6, 0x3C, 0x9B  # MS-XLS records
_COMMENT = 0x19  # a type of object


@dataclass
class _Extras:
    """What xlrd does not tell of a sheet."""

    text_boxes: list[str] = field(default_factory=list)
    is_filtered: bool = False


def read(data: bytes, context: Context) -> Parsed:
    if b"urn:schemas-microsoft-com:office:spreadsheet" in data[:2000] and b"<html" not in data[:2000].lower():
        return formats.read("file.xml", data, context)  # what many programs export under this extension
    if not data.startswith(_SIGNATURES):
        raise UnreadableError("It is no XLS workbook, whatever its name says. Open it in Excel and save it as XLSX.")
    try:
        # Without a log of its own, xlrd prints its remarks to standard output.
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except MemoryError:
        raise
    except Exception as error:  # xlrd has no one type for damage
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError("It is locked with a password. Save a copy without one.") from error
        raise UnreadableError("It is damaged or no XLS workbook. Open it in Excel and save it as XLSX.") from error
    return parse_sheets(_sheets(book, _extras(data) if book.biff_version >= 80 else {}, context), context)


def _sheets(book: xlrd.Book, extras: dict[str, _Extras], context: Context) -> Iterator[Sheet]:
    codes = BUILT_IN_FORMATS | {
        key: entry.format_str
        for key, entry in book.format_map.items()
        if entry.format_str and key not in _REGIONAL_DATES
    }
    for number, source in enumerate(book.sheets()):
        sheet = Sheet(source.name, is_hidden=bool(source.visibility))
        for index in range(0 if sheet.is_hidden else source.nrows):
            cells, stored, looks = [], {}, {}
            for column, cell in enumerate(source.row(index), 1):
                style = book.xf_list[cell.xf_index or 0]
                text, value = _content(cell, codes.get(style.format_key, "General"), book)
                runs = [(0, style.font_index), *source.rich_text_runlist_map.get((index, column - 1), ())]
                cells.append((column, _marked(text, runs, book)))
                if value is not None:
                    stored[column] = value
                    sheet.blanked += [(index + 1, column)] * bool(value and not text)
                indent = style.alignment.indent_level if style.alignment else 0
                looks[column] = Look(_font(book, style.font_index).weight > 500, indent)
            sheet.grid.add(index + 1, cells, stored, looks)
            if index % ROWS_PER_STEP == 0:
                context.keep_alive()
        sheet.grid.merges = [
            Merge(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells
        ]
        sheet.grid.hidden_rows = [index + 1 for index, row in source.rowinfo_map.items() if row.hidden]
        sheet.grid.hidden_columns = [
            range(at + 1, at + 2) for at, column in source.colinfo_map.items() if column.hidden
        ]
        sheet.comments = [(row + 1, column + 1, note.text) for (row, column), note in source.cell_note_map.items()]
        sheet.links = [
            ((link.frowx or 0) + 1, (link.fcolx or 0) + 1, str(link.url_or_path))
            for link in source.hyperlink_list
            if link.type == "url"
        ]
        extra = extras.get(source.name, _Extras())
        sheet.text_boxes = extra.text_boxes
        for name in book.name_map.get("_filterdatabase", ()) if extra.is_filtered else ():
            with suppress(xlrd.biffh.XLRDError):
                if name.scope == number:
                    _, top, bottom, _, _ = name.area2d()
                    sheet.grid.show_filtered(top + 1, bottom)
        yield sheet


def _font(book: xlrd.Book, index: int) -> xlrd.formatting.Font:
    return book.font_list[index if index < len(book.font_list) else 0]


def _marked(text: str, runs: list[tuple[int, int]], book: xlrd.Book) -> str:
    """`runs` are the offsets at which a font starts, with its index."""
    marked = ""
    for (start, index), (end, _) in pairwise([*runs, (len(text), 0)]):
        font, words = _font(book, index), text[start:end]
        words = raised(words, marked) if font.escapement == 1 else words
        marked += struck(words) if font.struck_out else words
    return marked


def _extras(data: bytes) -> dict[str, _Extras]:
    """By the sheet's name."""
    with suppress(OSError), olefile.OleFileIO(io.BytesIO(data)) as file:
        data = file.openstream("Workbook").read()
    starts: dict[int, _Extras] = {}
    named: dict[str, _Extras] = {}
    sheet, position, missing, is_comment = _Extras(), 0, 0, False
    while position + 4 <= len(data):
        sheet = starts.get(position, sheet)
        kind, size = struct.unpack_from("<HH", data, position)
        record = data[position + 4 : (position := position + 4 + size)]
        if kind == _SHEET:
            named[_string(record[7:])] = starts[int.from_bytes(record[:4], "little")] = _Extras()
        elif kind == _FILTERED:
            sheet.is_filtered = True
        elif kind == _OBJECT:
            is_comment = record[4:5] == bytes([_COMMENT])
        elif kind == _TEXT and not is_comment:
            missing = int.from_bytes(record[10:12], "little")
            sheet.text_boxes.append("")
        elif kind == _CONTINUE and missing > 0 and record:
            sheet.text_boxes[-1] += (text := _string(record)[:missing])
            missing -= len(text)
    return named


def _string(record: bytes) -> str:
    """Its first byte tells whether a character takes two bytes."""
    return record[1:].decode("utf-16-le" if record[0] & 1 else "latin-1", "replace")


def _content(cell: xlrd.sheet.Cell, code: str, book: xlrd.Book) -> tuple[str, Stored | None]:
    """What it shows, and for a number what it stores."""
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            return read_number(float(cell.value), code, counts_from_1904=bool(book.datemode))
        case xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE", None
        case xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(int(cell.value), "#N/A"), None
    return str(cell.value), None
