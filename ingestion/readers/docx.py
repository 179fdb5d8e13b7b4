"""Word documents, with tracked changes as if accepted."""

import io
import re
import zipfile

import mammoth
from lxml import etree

from core.documents import Block, Kind, Parsed
from core.errors import UnreadableError
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.docx_prepare import STYLE_MAP, prepare
from ingestion.readers.docx_styles import Styles
from ingestion.readers.html_tree import Element, parse_html, text_of
from ingestion.readers.html_walker import leading_heading, walk
from ingestion.readers.pictures import note_pictures
from ingestion.readers.zipped_xml import paragraph_texts, parse_xml

_BODY = re.compile(r"word/document\d*\.xml")
_NOTES = re.compile(r"word/(?:foot|end)notes\.xml")
_OUTSIDE_BODY = re.compile(r"word/(?:header|footer|diagrams/data)\d*\.xml")
_PAGE_NUMBER = re.compile(r"\W*(?:page\W*)?\d*(?:\W*of\W*\d*)?\W*", re.I)
_UNREAD = {"word/charts/": "Its charts", "word/embeddings/": "The files embedded in it"}


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "Word document") as archive:
        names = archive.namelist()
        if not any(map(_BODY.fullmatch, names)):
            raise UnreadableError("It is no Word document, whatever its name says. Give it the right extension.")
        converted = mammoth.convert_to_html(
            _prepared(archive, context),
            style_map=STYLE_MAP,
            include_embedded_style_map=False,
            external_file_access=False,
            convert_image=mammoth.images.img_element(lambda image: {}),  # the description alone
        )
        note_pictures(archive, context)
        # Letterheads hold addresses and version numbers that the body does not.
        outside = dict.fromkeys(
            text
            for name in sorted(filter(_OUTSIDE_BODY.fullmatch, names))
            for text in paragraph_texts(_part(archive, name))
            if not _PAGE_NUMBER.fullmatch(text)
        )
    root = parse_html(converted.value)
    back_links = {link for link in root.iter("a") if re.match("#(?:foot|end)note-ref-", link.get("href", ""))}
    blocks = walk(root, back_links) + [Block(Kind.PARAGRAPH, text) for text in outside]
    title = root.find(".//h1[@class='title']")
    unread = [what for folder, what in _UNREAD.items() if any(name.startswith(folder) for name in names)]
    if any("w:altChunk" in message.message for message in converted.messages):
        unread.append("Parts inserted from other files")
    warnings = [f"{what} were not read. Save it as PDF to include what they show." for what in unread]
    return Parsed(blocks, leading_heading(blocks) if title is None else text_of(title), warnings=warnings)


def _prepared(archive: zipfile.ZipFile, context: Context) -> io.BytesIO:
    """A copy for mammoth, without the pictures."""
    styles = Styles(_part(archive, "word/styles.xml"), _part(archive, "word/numbering.xml"))
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name in sorted(set(archive.namelist())):
            if _BODY.fullmatch(name) or _NOTES.fullmatch(name):
                root = _part(archive, name)
                prepare(root, styles)
                target.writestr(name, etree.tostring(root, encoding="utf-8"))
                context.keep_alive()
            elif name.endswith((".xml", ".rels")):
                target.writestr(name, archive.read(name))
    return copy


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    return parse_xml(archive.read(name) if name in archive.namelist() else b"<absent/>")
