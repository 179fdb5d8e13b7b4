"""Workbooks in the XML of Excel 2003, which many programs still export."""

from collections.abc import Iterator
from contextlib import suppress

from core.documents import Stored
from ingestion.readers.grid import Look, Merge
from ingestion.readers.html_tree import Element, text_of
from ingestion.readers.number_formats import read_number
from ingestion.readers.workbook import Sheet

SPREADSHEET = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = {"Percent": "0.00%", "Fixed": "0.00", "Standard": "#,##0.00", "Scientific": "0.00E+00"}


def sheets(root: Element) -> Iterator[Sheet]:
    styles = {_get(style, "ID"): style for style in root.iter(f"{SPREADSHEET}Style")}
    for source in root.iter(f"{SPREADSHEET}Worksheet"):
        sheet = Sheet(_get(source, "Name"), "Hidden" in (source.findtext("{*}WorksheetOptions/{*}Visible") or ""))
        for first, last, column in _numbered(source, "{*}Table/{*}Column", "Span"):
            sheet.grid.hidden_columns += [range(first, last + 1)] * (_get(column, "Hidden") == "1")
        is_filtered = source.find("{*}AutoFilter/{*}AutoFilterColumn") is not None
        for number, _, row in _numbered(source, "{*}Table/{*}Row", "Span"):
            sheet.grid.hidden_rows += [number] * (_get(row, "Hidden") == "1" and not is_filtered)
            _add_row(row, number, sheet, styles)
        yield sheet


def _add_row(row: Element, number: int, sheet: Sheet, styles: dict[str, Element]) -> None:
    cells, stored, looks = [], {}, {}
    for left, right, cell in _numbered(row, "{*}Cell", "MergeAcross"):
        style = styles.get(_get(cell, "StyleID"), cell)
        text, value = _content(cell.find("{*}Data"), _get(style.find("{*}NumberFormat"), "Format"))
        cells.append((left, text))
        if value is not None:
            stored[left] = value
            sheet.blanked += [(number, left)] * bool(value and not text)
        looks[left] = Look(_get(style.find("{*}Font"), "Bold") == "1")
        sheet.comments += [(number, left, text_of(comment)) for comment in cell.iterfind("{*}Comment")]
        sheet.links += [(number, left, address) for address in [_get(cell, "HRef")] if address]
        if (below := int(_get(cell, "MergeDown") or 0)) or right > left:
            sheet.grid.merges.append(Merge(number, left, number + below, right))
    sheet.grid.add(number, cells, stored, looks)


def _content(data: Element | None, code: str) -> tuple[str, Stored | None]:
    text, kind = "" if data is None else text_of(data), _get(data, "Type")
    if kind == "DateTime":
        moment = text.removesuffix(".000").removesuffix("T00:00:00").removeprefix("1899-12-31T")
        return moment.replace("T", " "), None
    if kind == "Boolean":
        return "TRUE" if text == "1" else "FALSE", None
    with suppress(ValueError):
        if kind == "Number" and (code or not text.isdecimal()):
            return read_number(float(text), _NAMED_FORMATS.get(code, code if "0" in code or ";" in code else "General"))
    return text, None


def _numbered(parent: Element, path: str, span: str) -> Iterator[tuple[int, int, Element]]:
    """Each element's first and last position. One states its position only after a gap."""
    last = 0
    for element in parent.iterfind(path):
        first = int(_get(element, "Index") or last + 1)
        last = first + int(_get(element, span) or 0)
        yield first, last, element


def _get(element: Element | None, name: str) -> str:
    return "" if element is None else element.get(SPREADSHEET + name) or element.get(name, "")
