"""Writes into RTF and OpenDocument text what anydoc would lose: which words are raised or hidden, and the slides."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress

import olefile
from lxml import etree

from core.errors import UnreadableError
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.html_tree import Element
from ingestion.readers.zipped_xml import parse_xml

RAISE, HIDE, RESET = "\uf8f0", "\uf8f1", "\uf8f2"  # private characters, which pass through anydoc as text

_RTF_TOKEN = re.compile(rb"\\([a-z]+)(-?\d+)? ?|\\.|[{}]", re.DOTALL)
_RTF_WITHOUT_TEXT = (b"fonttbl", b"stylesheet", b"listtable", b"listoverridetable", b"pict")
# Word's properties sprmCIss, sprmCFDStrike and sprmCFVanish, switched on.
_LOST_IN_DOC = {
    rb"\x48\x2a\x01": "raised figures (10⁶ as 106)",
    rb"\x53\x2a\x01": "what is struck out twice",
    rb"\x3c\x08[\x01\x81]": "what is hidden",
}
_STYLE, _TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("style", "text"))


def rtf(data: bytes, context: Context) -> bytes:
    marks: list[str | None] = [""]  # the one in force in each open group; None where a group holds no text

    def marked(token: re.Match[bytes]) -> bytes:
        before, word, is_on = marks[-1], token[1], token[2] != b"0"
        if token[0] == b"{":
            marks.append(before)
        elif token[0] == b"}":
            del marks[max(len(marks) - 1, 1) :]
        elif before is None or word in _RTF_WITHOUT_TEXT:
            marks[-1] = None
        elif word in (b"super", b"up") and before != HIDE:
            marks[-1] = RAISE if is_on else ""
        elif word == b"v":
            marks[-1] = HIDE if is_on else ""
        elif word == b"plain" or (word in (b"nosupersub", b"sub") and before == RAISE):
            marks[-1] = ""
        now = marks[-1]
        if before is None or now is None or len(marks) == 1 or (now == before and not (now and word == b"par")):
            return token[0]
        return token[0] + _as_rtf(RESET + now).encode()

    with suppress(UnicodeError):  # scripts write UTF-8 into it, which the format has no place for
        data = re.sub("[^\0-\x7f]+", lambda found: _as_rtf(found[0]), data.decode()).encode()
    prepared = _RTF_TOKEN.sub(marked, data) if b"\\bin" not in data else data
    if len(marks) > 1:
        context.warn("The file is cut short, so its end may be missing. Copy or download it again.")
    return prepared


def _as_rtf(text: str) -> str:
    units = (unit for (unit,) in struct.iter_unpack("<h", text.encode("utf-16-le")))
    return "{\\uc0" + "".join(f"\\u{unit}" for unit in units) + "}"


def note_losses(data: bytes, kind: str, context: Context) -> None:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        text = file.openstream("WordDocument").read() if kind == "doc" else b""
    if lost := [what for setting, what in _LOST_IN_DOC.items() if re.search(setting, text)]:
        context.warn(f"Some of it reads as ordinary text: {', '.join(lost)}. Save it as DOCX to keep the difference.")


def open_document(data: bytes, context: Context) -> tuple[str, Iterator[bytes]]:
    """Its format, and copies to parse: one of a text, and one for each slide of a presentation."""
    with open_archive(data, context, "OpenDocument file") as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if name.endswith(("mimetype", ".xml"))}
    if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
        raise UnreadableError("It is locked with a password. Save a copy without one.")
    root = parse_xml(parts.get("content.xml", b"<absent/>"))
    _mark(root, parse_xml(parts.get("styles.xml", b"<absent/>")))
    if (slides := root.find("{*}body/{*}presentation")) is not None:
        return "odp", _each_slide(parts, root, slides, context)
    return "odt" if root.find("{*}body/{*}text") is not None else "", iter([_packed(parts, root)])


def _each_slide(parts: dict[str, bytes], root: Element, slides: Element, context: Context) -> Iterator[bytes]:
    pages = slides.findall("{*}page")
    if len(pages) > context.max_pages:
        raise UnreadableError(f"It has more than {context.max_pages} slides. Split it, or raise ingest.max_pages.")
    for page in pages:
        slides[:] = [page]
        yield _packed(parts, root)


def _mark(root: Element, styles: Element) -> None:
    marks = {}
    for properties in (*styles.iter(f"{_STYLE}text-properties"), *root.iter(f"{_STYLE}text-properties")):
        name = next(properties.iterancestors()).get(f"{_STYLE}name")
        if properties.get(f"{_TEXT}display") == "none":
            marks[name] = HIDE
        elif re.match("super|[1-9]", properties.get(f"{_STYLE}text-position", "")):
            marks[name] = RAISE
    for element in root.iter(f"{_TEXT}span", f"{_TEXT}p"):
        if mark := marks.get(element.get(f"{_TEXT}style-name", "")):
            element.text = mark + (element.text or "")
            etree.SubElement(element, f"{_TEXT}span").text = RESET


def _packed(parts: dict[str, bytes], root: Element) -> bytes:
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
        for name, content in (parts | {"content.xml": etree.tostring(root, encoding="utf-8")}).items():
            archive.writestr(name, content)
    return copy.getvalue()
