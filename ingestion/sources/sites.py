"""A web site, as its sitemap lists it."""

import gzip
import io
import json
import time
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import httpx2
from lxml import etree

from core.errors import LeftOutError, UnreachableError, UnreadableError
from core.redaction import address_identity, public_address
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from ingestion.digests import is_current
from ingestion.report import Note
from ingestion.sources.crawler import ELSEWHERE, Crawler
from ingestion.sources.ignore_rules import UNSUPPORTED
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored
from ingestion.sources.web import UnsupportedError, body_of, content_of, require_success

_LARGEST_SITEMAP = 52_428_800  # bytes, unpacked, as sitemaps.org sets it
_MOST_SITEMAPS = 1000
_GONE = (httpx2.codes.NOT_FOUND, httpx2.codes.GONE)
_NOTHING_REMOVED = "Nothing was removed."


@dataclass(frozen=True)
class Site:
    address: str  # of its sitemap
    meta: Meta

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        plan, root = Plan(), public_address(self.address)
        try:
            crawler = Crawler(self.address, settings.ingest)
            for address in self._pages(crawler, plan, settings.ingest):
                old = stored.documents.get(at := address_identity(address))
                meta = stored.inherited(at, root, self.meta)
                document = Document(
                    at, at if old and old.root == at else root, public_address(address), modified=time.time(), meta=meta
                )
                plan.candidates[at] = Candidate(document, old, partial(_fetch, crawler, address, old, settings.ingest))
        except UnreadableError as error:
            plan.failed.append(Note(root, f"{_told(error)} {_NOTHING_REMOVED}"))
        is_all_foreign = all(note.reason == ELSEWHERE for note in plan.skipped)
        if not plan.failed and not plan.candidates and is_all_foreign:
            plan.failed.append(Note(root, f"It lists no page on its own host. Check the address. {_NOTHING_REMOVED}"))
        if not plan.failed:
            plan.gone = {
                at: old for at, old in stored.documents.items() if old.root == root and at not in plan.candidates
            }
        plan.syncs[root] = stored.sync(root, self.meta, plan.failed)
        return plan

    def _pages(self, crawler: Crawler, plan: Plan, settings: IngestSettings) -> list[str]:
        pages: dict[str, None] = {}
        waiting, seen = deque([self.address]), {self.address}
        while waiting:
            try:
                is_index, listed = _read_sitemap(crawler, address := waiting.popleft(), settings)
            except UnreadableError as error:
                plan.failed.append(Note(public_address(address), f"{_told(error)} {_NOTHING_REMOVED}"))
                continue
            for each in listed:
                try:
                    url = str(crawler.admitted(each))
                except (LeftOutError, httpx2.InvalidURL, ValueError) as error:
                    reason = str(error) if isinstance(error, LeftOutError) else "not an address"
                    plan.skipped.append(Note(public_address(each), reason))
                    continue
                if not is_index:
                    pages[url] = None
                elif url not in seen:
                    seen.add(url)
                    waiting.append(url)
            if len(pages) > settings.max_site_pages:
                remedy = "Name the sitemap of a part, or raise ingest.max_site_pages."
                raise UnreadableError(f"It lists more than {settings.max_site_pages:,} pages. {remedy}")
            if len(seen) > _MOST_SITEMAPS:
                raise UnreadableError(f"It lists more than {_MOST_SITEMAPS:,} sitemaps. Name one of them.")
        return list(pages)


def _told(error: UnreadableError) -> str:
    if isinstance(error, LeftOutError):
        return f"It is, or leads to, an address that is {error}. Name the address that a browser ends at."
    return str(error)


def _read_sitemap(crawler: Crawler, address: str, settings: IngestSettings) -> tuple[bool, list[str]]:
    """Whether it is an index of other sitemaps, and the addresses in it."""
    with crawler.get(address) as response:
        require_success(response)
        data = body_of(response, settings)
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_LARGEST_SITEMAP + 1) if data[:2] == b"\x1f\x8b" else data
        if len(data) > _LARGEST_SITEMAP:
            raise UnreadableError("It is larger than the 50 MB that a sitemap may have. Split it.")
        tree = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
    except (etree.XMLSyntaxError, OSError, EOFError, zlib.error):
        tree = None
    if tree is None or (kind := etree.QName(tree).localname) not in ("urlset", "sitemapindex"):
        raise UnreadableError("It is not a whole sitemap in XML. Check the address.")
    return kind == "sitemapindex", [text for each in tree.iterfind("*/{*}loc") if (text := (each.text or "").strip())]


@contextmanager
def _unless_stored(old: Document | None) -> Iterator[None]:
    """A page that now leads to another host may lead to a sign-in, which says nothing of the page."""
    try:
        yield
    except LeftOutError as error:
        if old and old.characters and str(error) == ELSEWHERE:
            raise UnreachableError("It now leads to another host. Check the site's sign-in and its sitemap.") from None
        raise


def _fetch(crawler: Crawler, address: str, old: Document | None, settings: IngestSettings) -> Content | None:
    is_usable = old and old.stamp and not old.error and is_current(old, settings)
    with _unless_stored(old), crawler.get(address, json.loads(old.stamp) if old and is_usable else None) as response:
        if response.status_code == httpx2.codes.NOT_MODIFIED and is_usable:
            return None
        if response.status_code in _GONE:
            raise LeftOutError("a page that is gone")
        try:
            content = content_of(response, settings)
        except UnsupportedError:
            raise LeftOutError(UNSUPPORTED) from None
    if old and old.sha256 == content.digest(settings):
        content.learnt["modified"] = old.modified
    return content
