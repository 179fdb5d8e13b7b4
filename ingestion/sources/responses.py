"""What a web server's response says: the document, how to ask for it next time, and whether it is a stand-in."""

import codecs
import json
import mimetypes
import re
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from email.utils import parsedate_to_datetime
from pathlib import PurePosixPath

import httpx2
import webencodings  # type: ignore[import-untyped]

from core.errors import UnreadableError
from core.redaction import public_address
from core.storage.documents import Document
from ingestion.readers.formats import is_supported
from ingestion.readers.html_tree import Element, parse_html
from ingestion.sources.locations import file_type
from ingestion.sources.source import Content

PAGE_TYPES = ("html", "htm", "xhtml")

_VAGUE_TYPES = ("", "application/octet-stream", "text/plain")  # servers say these of any file
_TEXT_TYPES = (*PAGE_TYPES, "txt", "text", "log", "md", "markdown", "rst", "csv", "tsv", "xml", "json")
_NOTICE_TYPES = (*PAGE_TYPES, "txt", "json", "xml")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PERMANENT = (httpx2.codes.MOVED_PERMANENTLY, httpx2.codes.PERMANENT_REDIRECT)
_SIGN_IN = re.compile(r"(?<![a-z])(?:log|sign)[-_]?(?:in|on)(?:\.\w+)?/?$", re.IGNORECASE)
_FORM_WORDS = 150  # a page with a password field and more words than these has content too
_CLOCK_TICK_SECONDS = 2
_TRUSTED_SECONDS = 24 * 3600  # a date can be wrong or go back, so it spares a download for no longer


class UnsupportedError(UnreadableError):
    """The address holds something other than a page or a document."""


@dataclass(frozen=True)
class Visit:
    """The last request for a page, which is its document's stamp."""

    conditions: dict[str, str] = field(default_factory=dict)  # the headers that ask whether it has changed
    landing: str = ""  # where its redirects ended
    lastmod: str = ""
    moment: float = 0.0
    were_links_noted: bool = False

    @classmethod
    def from_stamp(cls, stamp: str) -> "Visit":
        with suppress(TypeError, ValueError):
            return cls(**json.loads(stamp))
        return cls()

    @property
    def is_recent(self) -> bool:
        return 0 <= time.time() - self.moment < _TRUSTED_SECONDS

    def headers_for(self, address: str, url: httpx2.URL) -> dict[str, str]:
        """Only the page itself is asked whether it has changed, and not whatever its address has come to lead to."""
        if public_address(str(url)) != (self.landing or public_address(address)):
            return {}
        return {name: value for name, value in self.conditions.items() if name == "If-None-Match" or self.is_recent}

    @property
    def stamp(self) -> str:
        return json.dumps(asdict(self))


def name_of(response: httpx2.Response) -> str:
    """A name whose extension tells the format. Raises `UnsupportedError`."""
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    path = PurePosixPath(response.url.path)
    by_type = f"{path.stem or 'page'}{mimetypes.guess_extension(kind) or ''}"
    if name := next(filter(is_supported, (path.name, by_type) if kind in _VAGUE_TYPES else (by_type, path.name)), None):
        return name
    raise UnsupportedError(
        f"It is {kind or 'of no stated type'}, which Quoth does not read. Name a page or a document."
    )


def content_of(response: httpx2.Response, body: bytes, old: Document | None, lastmod: str = "") -> Content:
    """`old` is the stored version, if that has text."""
    name, landing = name_of(response), public_address(str(response.url)) if response.history else ""
    conditions = _conditions(response.headers)
    visit = Visit(conditions, landing, lastmod, time.time() if conditions or lastmod else 0)
    if file_type(name) in _TEXT_TYPES:
        body = _as_declared(body, response.charset_encoding)
    learnt = {"file_type": file_type(name), "stamp": visit.stamp}
    is_lent = _is_detour(response) and not is_permanent(response)
    doubt = _doubt(response, file_type(name), body, old) if file_type(name) in _NOTICE_TYPES else ""
    return Content(name, body, learnt, doubt=doubt, may_be_stand_in=bool(old) or is_lent)


def tree_of(body: bytes) -> Element:
    """Good enough for a page's links and forms, whatever its encoding."""
    return parse_html(body.decode(errors="replace"))


def _conditions(headers: httpx2.Headers) -> dict[str, str]:
    conditions = {"If-None-Match": headers["etag"]} if "etag" in headers else {}
    with suppress(KeyError, ValueError):
        age = (
            parsedate_to_datetime(headers["date"]).timestamp()
            - parsedate_to_datetime(headers["last-modified"]).timestamp()
        )
        if age >= _CLOCK_TICK_SECONDS:  # or it could change again within the same second
            conditions["If-Modified-Since"] = headers["last-modified"]
    return conditions


def _as_declared(body: bytes, charset: str | None) -> bytes:
    """In UTF-8 with its mark, by the header's charset as browsers read it. Servers also say Latin-1 of UTF-8."""
    encoding = webencodings.lookup(charset or "")
    if not encoding or encoding.name == "utf-8" or body.startswith(_MARKS):
        return body
    with suppress(UnicodeError):
        if not body.decode().isascii():
            return body
    with suppress(UnicodeError):  # the header is untrue, and the reader will judge
        return str(encoding.codec_info.decode(body)[0]).encode("utf-8-sig")
    return body


def _doubt(response: httpx2.Response, kind: str, body: bytes, old: Document | None) -> str:
    landing = public_address(str(response.url))
    is_new_detour = _is_detour(response) and not (
        old and Visit.from_stamp(old.stamp).landing.partition("?")[0] == landing.partition("?")[0]
    )
    if (old or is_new_detour) and (_asks_for_password(body) or (is_new_detour and _SIGN_IN.search(response.url.path))):
        return "It leads to a sign-in. Check the site, and the user and password in the address."
    if old and is_new_detour and not (is_permanent(response) and _page_name(response.url)):
        return f"It now leads to {landing}, which says something else. If that is for good, use `quoth remove`."
    if old and old.file_type not in (kind, *PAGE_TYPES) and (kind != "txt" or old.file_type not in _TEXT_TYPES):
        return f"It now gives a page in place of its {old.file_type} file. If that is for good, use `quoth remove`."
    return ""


def _is_detour(response: httpx2.Response) -> bool:
    """Whether it was redirected to a page of another name, and not just to another spelling of its address."""
    return bool(response.history) and _page_name(response.history[0].url) != _page_name(response.url)


def is_permanent(response: httpx2.Response) -> bool:
    return all(each.status_code in _PERMANENT for each in response.history)


def _page_name(url: httpx2.URL) -> str:
    path = PurePosixPath(url.path.lower())
    return path.parent.stem if path.stem == "index" else path.stem


def _asks_for_password(body: bytes) -> bool:
    if b"password" not in body.lower():
        return False
    tree = tree_of(body)
    shown = tree.xpath("//body//text()[not(ancestor::script or ancestor::style)]")
    has_field = any(each.get("type", "").lower() == "password" for each in tree.iter("input"))
    return has_field and len(" ".join(map(str, shown)).split()) < _FORM_WORDS  # type: ignore[arg-type]
