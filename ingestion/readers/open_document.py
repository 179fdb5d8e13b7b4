"""ODT and ODP. What anydoc would lose or splice into a sentence is written out in their XML first."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator

from lxml import etree

from core.documents import Block
from core.errors import UnreadableError
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.html_tree import Element
from ingestion.readers.lines import letterhead
from ingestion.readers.marks import COMMENTS_LEFT_OUT, check_box, is_too_small
from ingestion.readers.office_html import HIDE, RAISE, RESET, office_blocks
from ingestion.readers.picture_text import picture_lines
from ingestion.readers.slides import Shape, slide_blocks
from ingestion.readers.zipped_xml import parse_xml

_STYLE, _TEXT, _DRAW = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("style", "text", "drawing")
)
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1, "pc": 12, "px": 0.75}


def open_document_blocks(data: bytes, context: Context) -> list[Block] | None:
    """None if it is neither a text nor a presentation."""
    with open_archive(data, context, "OpenDocument file") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
        raise UnreadableError("It is locked with a password. Save a copy without one.")
    root, styles = (parse_xml(parts.get(name, b"<absent/>")) for name in ("content.xml", "styles.xml"))
    if (body := root.find("{*}body/*")) is None or not body.tag.endswith(("}text", "}presentation")):
        return None
    _write_out_forms(root)
    _write_out_drawings(body, parts, context)
    if next(body.iter("{*}annotation"), None) is not None:
        context.warn(COMMENTS_LEFT_OUT)
    etree.strip_elements(body, "{*}annotation", with_tail=False)
    _mark(root, styles)
    parts = {name: part for name, part in parts.items() if name.endswith(("mimetype", ".xml"))}
    if body.tag.endswith("}presentation"):
        return list(_slides(parts, body, context))
    blocks = office_blocks(_packed(parts, root), "odt", context)
    margins = [each for each in styles.iterfind(".//{*}master-page/*") if _get(each, "display") != "false"]
    body[:] = [paragraph for margin in margins for paragraph in margin]
    return blocks + letterhead(block.text for block in office_blocks(_packed(parts, root), "odt", context))


def _slides(parts: dict[str, bytes], body: Element, context: Context) -> Iterator[Block]:
    root, pages = body.getroottree().getroot(), body.findall("{*}page")
    if len(pages) > context.max_pages:
        raise UnreadableError(f"It has more than {context.max_pages} slides. Split it, or raise ingest.max_pages.")

    def blocks_of(drawing: Element) -> list[Block]:
        """anydoc does not tell where one shape's text ends, so it is given one at a time."""
        if not "".join(map(str, drawing.itertext())).strip():
            return []
        body[0][:] = [drawing]
        return office_blocks(_packed(parts, root), "odp", context)

    for number, page in enumerate(pages, 1):
        etree.strip_tags(page, f"{_DRAW}g", f"{_DRAW}a")
        drawings = [each for each in page.iterfind("*") if each.tag.startswith(_DRAW)]
        notes = [each for each in page.iterfind("{*}notes/{*}frame") if _get(each, "class") != "page-number"]
        body[:] = [page]
        shapes = [_shape(each, blocks_of(each)) for each in drawings]
        yield from slide_blocks(number, shapes, [block.text for each in notes for block in blocks_of(each)])
        context.keep_alive()


def _shape(drawing: Element, blocks: list[Block]) -> Shape:
    left, top, width, height = (_points(_get(drawing, side)) for side in ("x", "y", "width", "height"))
    return Shape(left, top, width, height, blocks)


def _write_out_drawings(body: Element, parts: dict[str, bytes], context: Context) -> None:
    """Shapes, charts and pictures become boxes of text."""
    for drawing in list(body.iter(f"{_DRAW}*")):
        if drawing.tag == f"{_DRAW}frame":
            content = [paragraph for inner in list(drawing)[:1] for paragraph in _content(inner, parts, context)]
        elif drawing.tag not in (f"{_DRAW}text-box", f"{_DRAW}image", f"{_DRAW}page"):
            content = [each for each in drawing.iterfind("*") if each.tag.startswith(_TEXT)]
        else:
            continue
        if content:
            drawing.tag, drawing.text = f"{_DRAW}frame", None
            drawing[:] = [box := etree.Element(f"{_DRAW}text-box")]
            box.extend(content)


def _content(inner: Element, parts: dict[str, bytes], context: Context) -> list[Element]:
    path = posixpath.normpath(_get(inner, "href"))
    if inner.tag == f"{_DRAW}image":
        return [_paragraph(line) for line in picture_lines(parts.get(path, b""), context)]
    if inner.tag == f"{_DRAW}object" and f"{path}/content.xml" in parts:
        embedded = parse_xml(parts[f"{path}/content.xml"])
        etree.strip_elements(embedded, f"{_DRAW}g")  # the ranges that a chart's data came from
        return [*embedded.iterfind(".//{*}title/{*}p"), *embedded.iterfind("{*}body//{*}table")]
    if inner.tag == f"{_DRAW}object-ole":
        context.warn("The files embedded in it were not read. Save it as PDF to include what they show.")
    return []


def _write_out_forms(root: Element) -> None:
    controls = {_get(each, "id"): each for form in root.iter("{*}form") for each in form.iterfind("*")}
    for field in list(root.iter(f"{_DRAW}control", "{*}fieldmark", "{*}fieldmark-start")):
        control = controls.get(_get(field, "control"))
        shown = _field_text(field) if control is None else _control_text(control)
        in_text = next(field.iterancestors(f"{_TEXT}p", f"{_TEXT}h"), None) is not None
        field[:] = []
        field.tag, field.text = f"{_TEXT}span" if in_text else f"{_TEXT}p", shown


def _field_text(field: Element) -> str:
    """Of a field that came from Word."""
    settings = [(_get(each, "name"), _get(each, "value")) for each in field.iterfind("{*}param")]
    if _get(field, "type").endswith("CHECKBOX"):
        return check_box(("Checkbox_Checked", "true") in settings) + " "
    entries, chosen = [value for name, value in settings if name == "Dropdown_ListEntry"], dict(settings)
    return "".join(entries[int(chosen.get("Dropdown_Selected", 0)) :][:1])


def _control_text(control: Element) -> str:
    if control.tag.endswith(("}checkbox", "}radio")):
        is_ticked = _get(control, "current-state") == "checked" or _get(control, "current-selected") == "true"
        return f" {check_box(is_ticked)} {_get(control, 'label')} "
    chosen = [_get(each, "label") for each in control.iterfind("{*}option") if _get(each, "current-selected") == "true"]
    return "" if control.tag.endswith("}password") else f" {', '.join(chosen) or _get(control, 'current-value')} "


def _mark(root: Element, styles: Element) -> None:
    marks = {}
    for properties in (*styles.iter(f"{_STYLE}text-properties"), *root.iter(f"{_STYLE}text-properties")):
        name = next(properties.iterancestors()).get(f"{_STYLE}name")
        if _get(properties, "display") == "none" or is_too_small(_points(_get(properties, "font-size")) or 10):
            marks[name] = HIDE
        elif re.match("super|[1-9]", _get(properties, "text-position")):
            marks[name] = RAISE
    for element in list(root.iter(f"{_TEXT}span", f"{_TEXT}p", f"{_TEXT}section")):
        if element.tag == f"{_TEXT}section" and _get(element, "display") == "none":
            element.clear()
        elif mark := marks.get(element.get(f"{_TEXT}style-name", "")):
            element.text = mark + (element.text or "")
            etree.SubElement(element, f"{_TEXT}span").text = RESET


def _paragraph(text: str) -> Element:
    paragraph = etree.Element(f"{_TEXT}p")
    paragraph.text = text
    return paragraph


def _get(element: Element, name: str) -> str:
    """An attribute, in whichever namespace."""
    return next((str(value) for key, value in element.items() if str(key).endswith("}" + name)), "")


def _points(length: str) -> float:
    found = re.fullmatch(r"(-?[\d.]+)([a-z]{2})", length)
    return float(found[1]) * _POINTS.get(found[2], 0) if found else 0


def _packed(parts: dict[str, bytes], root: Element) -> bytes:
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
        for name, content in (parts | {"content.xml": etree.tostring(root, encoding="utf-8")}).items():
            archive.writestr(name, content)
    return copy.getvalue()
