"""Reads sitemaps as sitemaps.org sets them out: XML or one address a line, packed or not, under any name."""

import gzip
import io
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from lxml import etree

from core.errors import UnreadableError

_LARGEST = 52_428_800  # bytes, unpacked
_OPENING = re.compile(rb"(?:<\?[^>]*>\s*|<!--(?:(?!-->).)*-->\s*)*<(?:\w+:)?(?:urlset|sitemapindex)\b", re.DOTALL)
_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_HOUR = 3600


@dataclass(frozen=True)
class Lastmod:
    text: str = ""
    moment: float = 0.0
    latest: float = 0.0  # that it may mean, where it has no time of day or no zone


@dataclass(frozen=True)
class Sitemap:
    entries: list[tuple[str, Lastmod]]
    is_index: bool = False  # of other sitemaps


def is_sitemap(data: bytes, host: str) -> bool:
    """Also of one that is cut short. A list of other hosts' addresses is a document."""
    with suppress(UnreadableError):
        own = re.compile(rf"https?://(?:www\.)?{re.escape(host.removeprefix('www.'))}(?![\w.-])", re.IGNORECASE)
        return bool(_OPENING.match(data := _unpacked(data))) or any(map(own.match, _lines(data)))
    return False


def parse_sitemap(data: bytes) -> Sitemap:
    if lines := _lines(data := _unpacked(data)):
        return Sitemap([(line, Lastmod()) for line in lines])
    with suppress(etree.XMLSyntaxError):
        tree = etree.fromstring(data, etree.XMLParser(resolve_entities=False))
        if (kind := etree.QName(tree).localname) in ("urlset", "sitemapindex"):
            found = ((each.findtext("{*}loc", ""), each.findtext("{*}lastmod", "")) for each in tree.iterfind("*"))
            entries = [(address.strip(), _lastmod(told.strip())) for address, told in found if address.strip()]
            return Sitemap(entries, kind == "sitemapindex")
    raise UnreadableError("It is not a whole sitemap. Check the address.")


def _unpacked(data: bytes) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_LARGEST + 1)
        except (OSError, EOFError, zlib.error):
            return b""
    if len(data) > _LARGEST:
        raise UnreadableError("It is larger than the 50 MB that a sitemap may have. Split it.")
    return data.removeprefix(b"\xef\xbb\xbf").lstrip()


def _lines(data: bytes) -> list[str]:
    """The addresses of a sitemap in plain text. None if it holds anything else."""
    words = data.decode(errors="replace").split() if data[:4].lower() == b"http" else []
    return words if all(map(_ADDRESS.fullmatch, words)) else []


def _lastmod(text: str) -> Lastmod:
    try:
        told = datetime.fromisoformat(text)
        moment = told.replace(tzinfo=told.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return Lastmod()
    return Lastmod(text, moment, moment + (60 if told.tzinfo else 12 * _HOUR if ":" in text else 36 * _HOUR))
