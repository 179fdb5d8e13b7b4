"""XLSX and XLSM.

The XML is read directly: openpyxl's streaming mode tells no merged cells and needs a second pass for formulas,
and its other mode holds gigabytes for a large sheet.
"""

import posixpath
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from zipfile import BadZipFile, ZipFile

from lxml import etree

from core.documents import Parsed, Stored
from core.errors import UnreadableError
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.grid import Grid, Look, Merge
from ingestion.readers.grid_regions import ROWS_PER_STEP
from ingestion.readers.marks import raised, struck
from ingestion.readers.number_formats import BUILT_IN_FORMATS, read_number
from ingestion.readers.workbook import Sheet, parse_sheets

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TRUE = ("1", "true")


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "Excel workbook") as archive:
        try:
            return parse_sheets(_Workbook(archive, context).sheets(), context)
        except (BadZipFile, zlib.error, etree.XMLSyntaxError, LookupError) as error:
            raise UnreadableError("It is damaged. Open it in a spreadsheet program and save a new copy.") from error


class _Workbook:
    def __init__(self, archive: ZipFile, context: Context) -> None:
        self._archive, self._context = archive, context
        self._names = {name.lower(): name for name in archive.namelist()}
        self._path = next(iter(self._related("", "officeDocument").values()), "")
        if not re.search(r"workbook[^/]*\.xml$", self._path, re.IGNORECASE):
            raise UnreadableError("It is no Excel workbook, whatever its name says. Give it the right extension.")
        self._root = self._tree(self._path)
        self._counts_from_1904 = self._has_flag("workbookPr", "date1904")
        self._is_uncalculated = self._has_flag("calcPr", "fullCalcOnLoad")
        styles = [self._tree(path) for path in self._related(self._path, "styles").values()]
        self._formats = [code for part in styles for code in _codes(part)]
        self._struck_styles = {style for part in styles for style in _struck_styles(part)}
        self._looks = {style: look for part in styles for style, look in _looks(part) if any(look)}
        self._strings = [
            _rich_text(item)
            for path in self._related(self._path, "sharedStrings").values()
            for item in self._stream(path, "{*}si")
        ]

    def sheets(self) -> Iterator[Sheet]:
        paths = self._related(self._path, "sheet")
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            sheet = Sheet(entry.get("name", ""), is_hidden=entry.get("state", "visible") != "visible")
            if (link := _link_id(entry)) in paths and not sheet.is_hidden:
                self._read_cells(paths[link], sheet)
                self._read_remarks(paths[link], sheet)
            yield sheet

    def _read_cells(self, path: str, sheet: Sheet) -> None:
        row, addresses = 0, {link.get("Id"): link.get("Target", "") for link in self._links(path, "hyperlink")}
        for element in self._stream(path, "{*}row", "{*}mergeCell", "{*}col", "{*}autoFilter", "{*}hyperlink"):
            if element.tag.endswith("}hyperlink"):
                address = addresses.get(_link_id(element), "")
                sheet.links.append((*_position(element.get("ref", "").partition(":")[0]), address))
                continue
            if not element.tag.endswith("}row"):
                _note_layout(element, sheet.grid)
                continue
            row, column, cells, stored, looks = int(element.get("r", row + 1)), 0, [], {}, {}
            if element.get("hidden") in _TRUE:
                sheet.grid.hidden_rows.append(row)
            for cell in element.iterchildren("{*}c"):
                name = cell.get("r")
                column = _column(name.rstrip("0123456789")) if name else column + 1
                if (content := self._content(cell)) is None:
                    sheet.unsaved_formulas.append((row, column))
                    continue
                text, value = (content, None) if isinstance(content, str) else content
                cells.append((column, struck(text) if cell.get("s") in self._struck_styles else text))
                if value is not None:
                    stored[column] = value
                    sheet.blanked += [(row, column)] * bool(value and not text)
                if look := self._looks.get(cell.get("s", "")):
                    looks[column] = look
            sheet.grid.add(row, cells, stored, looks)
        for table in map(self._tree, self._related(path, "/table").values()):
            if table.get("headerRowCount") != "0":
                sheet.grid.table_corners.append(_position(table.get("ref", "").partition(":")[0]))
            for element in table.iterfind("{*}autoFilter"):
                _note_layout(element, sheet.grid)

    def _content(self, cell: etree._Element) -> str | tuple[str, Stored | None] | None:
        """What it shows, and for a number what it stores. None for a formula that was never calculated."""
        kind, value, is_formula = cell.get("t", "n"), None, False
        for child in cell:
            if child.tag.endswith("}v"):
                value = child.text or ""
            elif child.tag.endswith("}is"):
                return _rich_text(child)
            elif child.tag.endswith("}f"):
                is_formula = True
        if not value:
            return None if is_formula and (value is None or kind != "str") else ""
        if is_formula and value == "0" and self._is_uncalculated:  # what libraries write in place of a result
            return None
        match kind:
            case "s":
                return self._strings[int(value)]
            case "b":
                return "TRUE" if value in _TRUE else "FALSE"
            case "n":
                style = int(cell.get("s", 0))
                code = self._formats[style] if style < len(self._formats) else "General"
                if code == "General" and value.isdecimal():  # an identifier may have more digits than a float
                    return value
                try:
                    return read_number(float(value), code, counts_from_1904=self._counts_from_1904)
                except ValueError:
                    return value
            case "d":
                return value.removesuffix("Z").replace("T", " ").removesuffix(" 00:00:00")
        return _unescaped(value)

    def _read_remarks(self, path: str, sheet: Sheet) -> None:
        for part in self._related(path, "comments").values():
            for comment in self._tree(part).iterfind(".//{*}comment"):
                text = "".join(map(_rich_text, comment.iterfind("{*}text")))
                sheet.comments.append((*_position(comment.get("ref", "A1")), text))
        for part in self._related(path, "drawing").values():
            for box in self._tree(part).iterfind(".//{*}txBody"):
                sheet.text_boxes.append("\n".join(map(_rich_text, box.iterfind("{*}p"))))

    def _has_flag(self, tag: str, flag: str) -> bool:
        return any(element.get(flag) in _TRUE for element in self._root.iterfind("{*}" + tag))

    def _related(self, path: str, kind: str) -> dict[str, str]:
        """The paths of the parts that `path` links to, by the link's id."""
        folder = posixpath.dirname(path)
        return {
            link.get("Id", ""): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in self._links(path, kind)
        }

    def _links(self, path: str, kind: str) -> list[etree._Element]:
        folder, name = posixpath.split(path)
        links = posixpath.join(folder, "_rels", f"{name}.rels")
        listed = self._tree(links) if links.lower() in self._names else ()
        return [link for link in listed if link.get("Type", "").endswith(kind)]

    def _tree(self, path: str) -> etree._Element:
        return etree.fromstring(self._archive.read(self._names[path.lower()]), etree.XMLParser(resolve_entities=False))

    def _stream(self, path: str, *tags: str) -> Iterator[etree._Element]:
        with self._archive.open(self._names[path.lower()]) as part:
            events = etree.iterparse(part, tag=tags, resolve_entities=False, remove_comments=True)
            for count, (_, element) in enumerate(events, 1):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
                if count % ROWS_PER_STEP == 0:
                    self._context.keep_alive()


def _note_layout(element: etree._Element, grid: Grid) -> None:
    first, _, last = element.get("ref", "").partition(":")
    area = Merge(*_position(first), *_position(last or first))
    if element.tag.endswith("}mergeCell"):
        grid.merges.append(area)
    elif element.get("hidden") in _TRUE:
        grid.hidden_columns.append(range(int(element.get("min", 0)), int(element.get("max", 0)) + 1))
    elif element.find("{*}filterColumn/*") is not None:
        grid.show_filtered(area.top, area.bottom)


def _link_id(element: etree._Element) -> str:
    return next((str(value) for key, value in element.items() if str(key).endswith("}id")), "")


def _codes(styles: etree._Element) -> list[str]:
    """The number format of each cell style."""
    codes = BUILT_IN_FORMATS | {
        int(entry.get("numFmtId", 0)): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return [codes.get(int(style.get("numFmtId", 0)), "General") for style in styles.iterfind("{*}cellXfs/{*}xf")]


def _struck_styles(styles: etree._Element) -> list[str]:
    fonts = _fonts_with(styles, "strike")
    return [
        str(number) for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if style.get("fontId") in fonts
    ]


def _looks(styles: etree._Element) -> Iterator[tuple[str, Look]]:
    bold = _fonts_with(styles, "b")
    for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        indent = sum(int(alignment.get("indent", 0)) for alignment in style.iterfind("{*}alignment"))
        yield str(number), Look(style.get("fontId") in bold, indent)


def _fonts_with(styles: etree._Element, tag: str) -> set[str]:
    return {str(number) for number, font in enumerate(styles.iterfind("{*}fonts/{*}font")) if _is_set(font, tag)}


def _is_set(font: etree._Element, tag: str) -> bool:
    return any(mark.get("val", "1") in _TRUE for mark in font.iterfind("{*}" + tag))


def _rich_text(element: etree._Element) -> str:
    """A cell's text without the phonetic guides that Japanese text carries beside its runs."""
    etree.strip_elements(element, "{*}rPh")
    text = ""
    for run in element.iter("{*}t", "{*}br"):
        words = "\n" if run.tag.endswith("br") else run.text or ""
        if (font := run.getprevious()) is not None:
            words = raised(words, text) if font.find("{*}vertAlign[@val='superscript']") is not None else words
            words = struck(words) if _is_set(font, "strike") else words
        text += words
    return _unescaped(text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def _position(name: str) -> tuple[int, int]:
    letters = name.rstrip("0123456789")
    return int(name[len(letters) :] or 0), _column(letters)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1]))
