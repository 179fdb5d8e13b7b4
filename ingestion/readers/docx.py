"""Word documents, with tracked changes as if accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any

import mammoth
from lxml import etree
from pptx.chart.chart import Chart
from pptx.oxml import parse_xml as parse_drawing

from core.documents import Block, Parsed, Place
from core.errors import UnreadableError
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.docx_prepare import STYLE_MAP, prepare
from ingestion.readers.docx_styles import Styles
from ingestion.readers.html_tree import Element, parse_html, text_of
from ingestion.readers.html_walker import leading_heading, walk
from ingestion.readers.lines import letterhead
from ingestion.readers.marks import COMMENTS_LEFT_OUT
from ingestion.readers.picture_text import picture_html
from ingestion.readers.pptx_charts import chart_blocks
from ingestion.readers.zipped_xml import paragraph_texts, parse_xml

_BODY = re.compile(r"word/document\d*\.xml")
_NOTES = re.compile(r"word/(?:foot|end)notes\.xml")
_OUTSIDE_BODY = re.compile(r"word/(?:header|footer|diagrams/data)\d*\.xml")
_CHART = re.compile(r"word/charts/chart\d*\.xml")


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "Word document") as archive:
        names = archive.namelist()
        if not any(map(_BODY.fullmatch, names)):
            raise UnreadableError("It is no Word document, whatever its name says. Give it the right extension.")
        read_picture = cache(lambda picture: picture_html(picture, context))

        def attributes(image: Any) -> dict[str, str]:
            with image.open() as picture:
                return {"data-text": read_picture(picture.read())}

        converted = mammoth.convert_to_html(
            _prepared(archive, context),
            style_map=STYLE_MAP,
            include_embedded_style_map=False,
            external_file_access=False,
            convert_image=mammoth.images.img_element(attributes),
        )
        parts = (_part(archive, name) for name in sorted(filter(_OUTSIDE_BODY.fullmatch, names)))
        outside = [*_charts(archive, context), *letterhead(text for part in parts for text in paragraph_texts(part))]
        if len(_part(archive, "word/comments.xml")):
            context.warn(COMMENTS_LEFT_OUT)
        has_objects = any(b"OLEObject" in archive.read(name) for name in filter(_BODY.fullmatch, names))
    root = parse_html(converted.value)
    for image in list(root.iterfind(".//img[@data-text]")):
        image.extend(parse_html(image.get("data-text", "")).iter("p"))
    back_links = {link for link in root.iter("a") if re.match("#(?:foot|end)note-ref-", link.get("href", ""))}
    blocks = walk(root, back_links) + outside
    title = root.find(".//h1[@class='title']")
    unread = ["The files embedded in it"] * has_objects
    if any("w:altChunk" in message.message for message in converted.messages):
        unread.append("Parts inserted from other files")
    warnings = [f"{what} were not read. Save it as PDF to include what they show." for what in unread]
    return Parsed(blocks, leading_heading(blocks) if title is None else text_of(title), warnings=warnings)


def _charts(archive: zipfile.ZipFile, context: Context) -> Iterator[Block]:
    for name in sorted(filter(_CHART.fullmatch, archive.namelist())):
        try:
            chart = Chart(parse_drawing(archive.read(name)), None)  # type: ignore[no-untyped-call]
            yield from chart_blocks(chart, Place())
        except Exception:  # python-pptx raises all sorts for what it does not know
            context.warn("A chart was not read. Add its data as a table.")


def _prepared(archive: zipfile.ZipFile, context: Context) -> io.BytesIO:
    """A copy for mammoth."""
    styles = Styles(_part(archive, "word/styles.xml"), _part(archive, "word/numbering.xml"))
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name in sorted(set(archive.namelist())):
            if _BODY.fullmatch(name) or _NOTES.fullmatch(name):
                root = _part(archive, name)
                prepare(root, styles, context)
                target.writestr(name, etree.tostring(root, encoding="utf-8"))
                context.keep_alive()
            elif not name.startswith("word/embeddings/"):
                target.writestr(name, archive.read(name))
    return copy


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    return parse_xml(archive.read(name) if name in archive.namelist() else b"<absent/>")
