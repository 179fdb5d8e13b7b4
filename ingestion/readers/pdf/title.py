"""A PDF's title. Its metadata often holds a file name or a template's title, so the page must agree."""

import codecs
import html
import re
from collections.abc import Iterator
from itertools import takewhile

from core.documents import Block, Kind

_XMP_TITLE = re.compile(r"<dc:title>.*?<rdf:li[^>]*>([^<]*)<", re.DOTALL)
_INFO = re.compile(rb"/Info\s+(\d+)\s+(\d+)\s+R")
_INFO_TITLE = re.compile(rb"/Title\s*(?:\(((?:\\.|[^\\)])*)\)|<((?:[0-9A-Fa-f]{2})*)>)", re.DOTALL)
_SECTION = re.compile(r"\d+[. ]|(?:table of )?contents$|introduction$|abstract$|(?:chapter|part) ", re.I)


def find_title(data: bytes, xmp: str, blocks: list[Block]) -> str:
    first_page = list(takewhile(lambda block: block.place.page == 1, blocks))
    shown = _letters(" ".join(block.text for block in first_page))
    for stated in _stated_titles(data, xmp):
        if len(stated.split()) > 1 and len(_letters(stated)) > 5 and _letters(stated) in shown:
            return stated
    # Failing that, an opening heading in type larger than any other.
    largest = [block for block in blocks if block.kind is Kind.HEADING and block.level == 1]
    if len(largest) == 1 and largest[0] in first_page[:3] and not _SECTION.match(largest[0].text):
        return largest[0].text
    return ""


def _stated_titles(data: bytes, xmp: str) -> Iterator[str]:
    if match := _XMP_TITLE.search(xmp):
        yield html.unescape(match[1])
    # liteparse does not give the Info dictionary's title. Where it is not compressed, it is easy to find.
    reference = _INFO.match(data, max(data.rfind(b"/Info "), 0))
    start = max(data.rfind(end + b"%b %b obj" % reference.groups()) for end in (b"\n", b"\r")) if reference else -1
    if start >= 0 and (title := _INFO_TITLE.search(data, start, data.find(b"endobj", start))):
        raw = bytes.fromhex(title[2].decode()) if title[2] else _unescape(title[1] or b"")
        yield raw.decode("utf-16" if raw.startswith(codecs.BOM_UTF16_BE) else "latin-1", errors="replace")


def _unescape(string: bytes) -> bytes:
    return re.sub(rb"\\(?:([0-7]{1,3})|(.))", lambda match: match[2] or bytes([int(match[1], 8) % 256]), string)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
