"""OpenDocument spreadsheets, which store each cell's text as it was displayed."""

import math
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from zipfile import BadZipFile

from lxml import etree

from core.documents import Parsed, Stored
from core.errors import UnreadableError
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.grid import Look, Merge
from ingestion.readers.grid_regions import ROWS_PER_STEP
from ingestion.readers.marks import raised, struck
from ingestion.readers.workbook import Sheet, parse_sheets

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_PARAGRAPHS = (f"{_TEXT}p", f"{_TEXT}h")
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": " ", f"{_TEXT}line-break": "\n"}
_VALUES = [f"{_OFFICE}{name}" for name in ("string-value", "value", "date-value", "time-value", "boolean-value")]
_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_BYTES_PER_CELL = 50  # about what a repeated cell would take if it were written out


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "OpenDocument spreadsheet") as archive:
        names = archive.namelist()
        try:
            if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
                raise UnreadableError("It is locked with a password. Save a copy without one.")
            if "content.xml" not in names or ("mimetype" in names and b"spreadsheet" not in archive.read("mimetype")):
                raise UnreadableError(
                    "It is no OpenDocument spreadsheet, whatever its name says. Give it the right extension."
                )
            with archive.open("content.xml") as content:
                return parse_sheets(_sheets(content, context), context)
        except (BadZipFile, zlib.error, etree.XMLSyntaxError) as error:
            raise UnreadableError("It is damaged. Open it in a spreadsheet program and save a new copy.") from error


def _sheets(content: IO[bytes], context: Context) -> Iterator[Sheet]:
    hidden_styles, marks, looks = set(), dict[str, str](), dict[str, Look]()
    sheet, row, column, room = Sheet(""), 1, 1, context.max_unpacked_bytes
    tags: tuple[str, ...] = (f"{_STYLE}table-properties", f"{_TABLE}table", f"{_TABLE}table-row", f"{_TABLE}shapes")
    tags += (f"{_TABLE}table-column", f"{_STYLE}text-properties", f"{_STYLE}style")
    for count, (_, element) in enumerate(etree.iterparse(content, tag=tags, resolve_entities=False), 1):
        if element.tag == f"{_TABLE}table-row":
            cells, stored, styles = _cells(element, row, sheet, room, marks)
            own = {at: looks[style] for at, style in styles.items() if style in looks}
            repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            room -= repeats * sum(len(text) + _BYTES_PER_CELL for _, text in cells)
            _check_room(room)
            for number in range(row, row + repeats) if cells else ():
                sheet.grid.add(number, cells, stored, own)
                sheet.grid.hidden_rows += [number] * _is_hidden(element)
            row += repeats
            element.clear()
        elif element.tag == f"{_TABLE}table-column":
            columns = range(column, column := column + int(element.get(f"{_TABLE}number-columns-repeated", 1)))
            sheet.grid.hidden_columns += [columns] * _is_hidden(element)
        elif element.tag == f"{_STYLE}text-properties":
            if element.get(f"{_STYLE}text-line-through-style", "none") != "none":
                marks[element.getparent().get(f"{_STYLE}name")] = "struck"
            elif re.match("super|[1-9]", element.get(f"{_STYLE}text-position", "")):
                marks[element.getparent().get(f"{_STYLE}name")] = "raised"
        elif element.tag == f"{_STYLE}style":
            looks[element.get(f"{_STYLE}name")] = _look(element)
        elif element.tag == f"{_TABLE}table":
            sheet.name = element.get(f"{_TABLE}name", "")
            sheet.is_hidden = element.get(f"{_TABLE}style-name") in hidden_styles
            element.clear()
            yield sheet
            sheet, row, column = Sheet(""), 1, 1
        elif element.tag == f"{_TABLE}shapes":
            sheet.text_boxes += map(_text_inside, element)
        elif element.get(f"{_TABLE}display") == "false":
            hidden_styles.add(element.getparent().get(f"{_STYLE}name"))
        if count % ROWS_PER_STEP == 0:
            context.keep_alive()


def _look(style: etree._Element) -> Look:
    settings = {etree.QName(name).localname: str(value) for part in style for name, value in part.items()}
    indent = re.match(r"[\d.]*", settings.get("margin-left", ""))
    return Look(settings.get("font-weight") == "bold", round(100 * float(indent[0] or 0)) if indent else 0)


def _is_hidden(element: etree._Element) -> bool:
    """Not by a filter, which is only a way of looking at a table."""
    return element.get(f"{_TABLE}visibility") == "collapse"


def _cells(
    element: etree._Element, row: int, sheet: Sheet, room: int, marks: dict[str, str]
) -> tuple[list[tuple[int, str]], dict[int, Stored], dict[int, str]]:
    """The row's texts, values and styles by column. Its merges, remarks and unsaved formulas are noted on the sheet."""
    cells: list[tuple[int, str]] = []
    stored: dict[int, Stored] = {}
    styles: dict[int, str] = {}
    column = 1
    for cell in element:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if cell.tag == f"{_TABLE}table-cell":  # not one that a merge covers
            paragraphs = []
            for child in cell:
                if child.tag in _PARAGRAPHS:
                    paragraphs.append(_text(child, marks))
                elif child.tag == f"{_OFFICE}annotation":
                    sheet.comments.append((row, column, _text_inside(child)))
                else:
                    sheet.text_boxes.append(_text_inside(child))
            if paragraphs == [""] and cell.get(f"{_OFFICE}value", "0") != "0":
                sheet.blanked.append((row, column))
            if text := "\n".join(paragraphs) if paragraphs else next(filter(None, map(cell.get, _VALUES)), ""):
                text = struck(text) if marks.get(cell.get(f"{_TABLE}style-name", "")) == "struck" else text
                _check_room(room - (len(cells) + repeats) * _BYTES_PER_CELL)
                cells += [(column + offset, text) for offset in range(repeats)]
                styles |= dict.fromkeys(range(column, column + repeats), cell.get(f"{_TABLE}style-name", ""))
                sheet.links += [(row, column, link.get(_ADDRESS, "")) for link in cell.iterfind(f"{_TEXT}p/{_TEXT}a")]
                if (value := _stored(cell, text)) is not None:
                    stored |= dict.fromkeys(range(column, column + repeats), value)
            elif cell.get(f"{_TABLE}formula") and not paragraphs and not cell.get(f"{_OFFICE}value-type"):
                sheet.unsaved_formulas.append((row, column))
            height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            width = int(cell.get(f"{_TABLE}number-columns-spanned", 1))
            if height * width > 1:
                sheet.grid.merges.append(Merge(row, column, row + height - 1, column + width - 1))
        column += repeats
    return cells, stored, styles


def _stored(cell: etree._Element, shown: str) -> Stored | None:
    if (number := cell.get(f"{_OFFICE}value")) is None:
        return cell.get(f"{_OFFICE}date-value") or cell.get(f"{_OFFICE}time-value")
    with suppress(ValueError):
        if number != shown or not shown.isdecimal():
            return float(number) if math.isfinite(float(number)) and any(map(str.isdigit, shown)) else None
    return None


def _check_room(room: int) -> None:
    if room < 0:
        raise UnreadableError(
            "Its repeated cells unpack to too much. Split it, or raise ingest.max_unpacked_megabytes."
        )


def _text_inside(element: etree._Element) -> str:
    return "\n".join(_text(paragraph, {}) for paragraph in element.iter(*_PARAGRAPHS))


def _text(element: etree._Element, marks: dict[str, str]) -> str:
    text = element.text or ""
    for child in element:
        words, mark = _SPACES.get(child.tag) or _text(child, marks), marks.get(child.get(f"{_TEXT}style-name", ""))
        text += (struck(words) if mark == "struck" else raised(words, text) if mark else words) + (child.tail or "")
    return text
