"""XLS, the format of Excel before 2007."""

import io
from collections.abc import Iterator

import xlrd

from core.documents import Parsed, Stored
from core.errors import UnreadableError
from ingestion.readers.archives import COMPOUND_FILE
from ingestion.readers.context import Context
from ingestion.readers.grid import ROWS_PER_STEP, Merge
from ingestion.readers.marks import struck
from ingestion.readers.number_formats import BUILT_IN_FORMATS, read_number
from ingestion.readers.workbook import Sheet, parse_sheets

_SIGNATURES = (COMPOUND_FILE, b"\x09")  # a compound file, or the bare records of the oldest versions
_REGIONAL_DATES = (14, 22)


def read(data: bytes, context: Context) -> Parsed:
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
    return parse_sheets(_sheets(book, context), context)


def _sheets(book: xlrd.Book, context: Context) -> Iterator[Sheet]:
    codes = BUILT_IN_FORMATS | {
        key: entry.format_str
        for key, entry in book.format_map.items()
        if entry.format_str and key not in _REGIONAL_DATES
    }
    formats = {index: codes.get(style.format_key, "General") for index, style in enumerate(book.xf_list)}
    struck_fonts = {font.font_index for font in book.font_list if font.struck_out}
    struck_styles = {index for index, style in enumerate(book.xf_list) if style.font_index in struck_fonts}
    for source in book.sheets():
        sheet = Sheet(source.name, is_hidden=bool(source.visibility))
        for index in range(0 if sheet.is_hidden else source.nrows):
            cells = [_content(cell, formats.get(cell.xf_index or 0, "General"), book) for cell in source.row(index)]
            pairs = zip(cells, source.row(index), strict=True)
            texts = (struck(text) if cell.xf_index in struck_styles else text for (text, _), cell in pairs)
            stored = {column: value for column, (_, value) in enumerate(cells, 1) if value is not None}
            sheet.grid.add(index + 1, enumerate(texts, 1), stored)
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
        yield sheet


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
