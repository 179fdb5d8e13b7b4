"""EPUB books, chapter by chapter in reading order."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from core.documents import Block, Parsed, Place
from core.errors import UnreadableError
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.html_furniture import hidden_elements, hidden_text
from ingestion.readers.html_tree import Element, parse_html, text_of
from ingestion.readers.html_walker import walk
from ingestion.readers.zipped_xml import parse_xml


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "EPUB book") as archive:
        names = set(archive.namelist())
        package_path = next((item.get("full-path", "") for item in _listed(archive, "container", "rootfile")), "")
        if package_path not in names:
            raise UnreadableError("It is no EPUB book, whatever its name says. Give it the right extension.")
        package = parse_xml(archive.read(package_path), recover=True)
        paths = _spine(package, posixpath.dirname(package_path))
        # Books without DRM may still list their fonts here.
        encrypted = {unquote(item.get("URI", "")) for item in _listed(archive, "encryption", "CipherReference")}
        if encrypted.intersection(paths):
            raise UnreadableError("It is locked with DRM. Get a copy without DRM from its publisher.")
        blocks: list[Block] = []
        warnings = []
        for path in paths:
            try:
                chapter = _chapter(archive, path, context)
            except (KeyError, UnreadableError, zipfile.BadZipFile):
                warnings.append(f"Its part {path} is missing or damaged. Download the book again.")
                continue
            # Long chapters are split over files, so a file without a heading goes on with the last one.
            blocks += _placed(chapter, blocks[-1].place if blocks else Place(part=posixpath.basename(path)))
            context.keep_alive()
    authors = [text_of(author) for author in package.iter("{*}creator")]
    title = next(map(text_of, package.iter("{*}title")), "")
    return Parsed(blocks, title, {"author": authors} if authors else {}, warnings)


def _listed(archive: zipfile.ZipFile, file: str, tag: str) -> list[Element]:
    name = f"META-INF/{file}.xml"
    return list(parse_xml(archive.read(name)).iter(f"{{*}}{tag}")) if name in archive.namelist() else []


def _spine(package: Element, folder: str) -> list[str]:
    items = {item.get("id"): item for item in package.iter("{*}item")}
    ordered = [items[key] for link in package.iter("{*}itemref") if (key := link.get("idref")) in items]
    # Some books keep their notes out of the spine, reached by links alone.
    ordered += [item for item in items.values() if "html" in item.get("media-type", "")]
    return list(dict.fromkeys(_resolve(folder, item.get("href", "")) for item in ordered))


def _resolve(folder: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(folder, unquote(link.partition("#")[0]))).lstrip("/")


def _placed(blocks: list[Block], place: Place) -> Iterator[Block]:
    """One file may hold several chapters, so each block's is named by the highest heading above it."""
    highest = 6 if blocks and blocks[0].level else 2
    for block in blocks:
        if 0 < block.level <= highest:
            # The level below a book's or a part's title still names chapters.
            place, highest = Place(part=block.text[:100]), max(block.level, 2)
        yield replace(block, place=place)


def _chapter(archive: zipfile.ZipFile, path: str, context: Context) -> list[Block]:
    root = parse_html(decode(archive.read(path), context))
    for link in list(root.iterfind(".//link[@rel='stylesheet']")):  # which may strike text out
        with suppress(KeyError):
            sheet = archive.read(_resolve(posixpath.dirname(path), link.get("href", "")))
            link.tag, link.text = "style", re.sub(r"[^ -~]", " ", sheet.decode("latin-1"))
    # The printed book's page numbers stand in the middle of sentences.
    page_numbers = {
        span
        for span in root.iter("span", "a")
        if ("pagebreak" in span.get("epub:type", "") or span.get("class") == "pagenum") and len(text_of(span)) < 12
    }
    context.withhold(hidden_text(root))
    return walk(root, hidden_elements(root) | page_numbers | set(root.iter("nav")))
