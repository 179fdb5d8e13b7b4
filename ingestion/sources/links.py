"""The pages under an address, as their links make them known."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

import httpx2

from core.errors import LeftOutError
from core.redaction import address_identity, public_address
from core.settings import IngestSettings
from core.storage.documents import Document
from ingestion.report import Note
from ingestion.sources.responses import PAGE_TYPES, Visit, tree_of
from ingestion.sources.site_pages import SitePages
from ingestion.sources.sitemaps import Lastmod
from ingestion.sources.source import Content, Meta, Plan, Stored

_OF_PAGES = (*PAGE_TYPES, "php", "asp", "aspx", "jsp")
_PRIVATE = (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN)
_NEEDS_SIGN_IN = "a page that needs a sign-in"


class LinkedPages(SitePages):
    """Each round of a sync reads the pages that those of the round before have linked to."""

    def __init__(self, address: str, meta: Meta, stored: Stored, settings: IngestSettings) -> None:
        super().__init__(address, meta, stored, settings)
        self._folders: set[str] = set()
        self._starts: set[str] = set()  # the pages that were named or listed
        self._asked: set[str] = set()
        self._found: dict[str, None] = {}
        self._owners: dict[str, str] = {}  # the first page with each digest, and at each address
        self._lock = threading.Lock()

    def add(self, plan: Plan, address: str, lastmod: Lastmod) -> None:
        self._starts.add(at := address_identity(address))
        self._asked.add(at)
        self._include(httpx2.URL(address))
        super().add(plan, address, Lastmod())

    def begin(self, plan: Plan, held: Iterable[Document]) -> None:
        """Links are no listing, so a stored page is asked for even if none leads to it any more."""
        for old in (each for each in held if each.characters):
            self._owners.setdefault(old.sha256, old.location)
            if "#" not in old.location and (self.root in self._starts or self._covers(httpx2.URL(old.source))):
                self._follow(plan, old.source)
        plan.sequels.append(self._next_round)

    def _next_round(self) -> Plan:
        plan, found, self._found = Plan(), self._found, {}
        for address in found:
            url = httpx2.URL(address)
            if self.crawler.is_own(url) and self._covers(url) and not plan.failed:
                self._follow(plan, address)
        if plan.failed:
            plan.syncs[self.root] = self._stored.sync(self.root, self._meta, plan.failed)
        elif plan.candidates:
            plan.sequels.append(self._next_round)
        return plan

    def _follow(self, plan: Plan, address: str) -> None:
        admitted = self.admitted(plan if address_identity(address) not in self._asked else Plan(), address)
        if (at := address_identity(admitted or address)) in self._asked:
            return
        if len(self._asked) >= (limit := self._settings.max_site_pages) and at not in self._stored.documents:
            remedy = "Name a part of it, or raise ingest.max_site_pages."
            plan.failed.append(
                Note(self.root, f"It has more than {limit:,} pages, so the rest were not read. {remedy}")
            )
            return
        self._asked.add(at)
        if admitted:
            super().add(plan, admitted, Lastmod())

    def _include(self, url: httpx2.URL) -> None:
        """All that is under this address, or beside it if it names a page's file."""
        path = PurePosixPath(url.path)
        names_a_file = path.suffix.lower()[1:] in _OF_PAGES and not url.path.endswith("/")
        self._folders.add(str(path.parent if names_a_file else path).rstrip("/"))

    def _covers(self, url: httpx2.URL) -> bool:
        steps = url.path.split("/")
        return any("/".join(steps[:depth]) in self._folders for depth in range(1, len(steps) + 1))

    def _last_visit(self, old: Document | None) -> Visit:
        """A page is downloaded for its links, unless a recent sync has followed them to their end."""
        visit, last = super()._last_visit(old), self._stored.syncs.get(self.root)
        has_ended = last and not last.error and visit.moment <= (last.succeeded or 0)
        is_done = visit.were_links_noted and visit.is_recent and has_ended
        return visit if is_done or (old and old.file_type not in PAGE_TYPES) else Visit()

    def _require_page(self, address: str, response: httpx2.Response, old: Document | None) -> None:
        if not old and address_identity(address) not in self._starts:
            if response.status_code in _PRIVATE:
                raise LeftOutError(_NEEDS_SIGN_IN)
            if not self._covers(response.url):
                raise LeftOutError("a link that leads out of the address")
        super()._require_page(address, response, old)

    def _received(self, address: str, landing: httpx2.URL, content: Content, old: Document | None) -> Content:
        at = address_identity(address)
        is_only_linked = not old and at not in self._starts
        if is_only_linked and content.doubt:
            raise LeftOutError(_NEEDS_SIGN_IN)
        links = list(_links(landing, content.data)) if content.learnt["file_type"] in PAGE_TYPES else []
        with self._lock:
            # Sites link to one page as `guide`, `guide/` and `guide/index.html`.
            owners = {self._owners.setdefault(mark, at) for mark in (content.digest, public_address(str(landing)))}
            if at == self.root and not content.doubt:
                self._include(landing)
            self._found |= dict.fromkeys(links)
        if is_only_linked and owners != {at}:
            raise LeftOutError
        stamp = replace(Visit.from_stamp(content.learnt["stamp"]), were_links_noted=True).stamp
        return replace(content, learnt=content.learnt | {"stamp": stamp})


def _links(url: httpx2.URL, body: bytes) -> Iterator[str]:
    tree = tree_of(body)
    if any("nofollow" in each.get("content", "").lower() for each in tree.iterfind(".//meta[@name='robots']")):
        return
    base = next((each.get("href", "") for each in tree.iterfind(".//base[@href]")), "")
    for link in tree.iter("a", "area", "frame"):
        if (target := link.get("href", link.get("src"))) and "nofollow" not in link.get("rel", "").lower():
            with suppress(httpx2.InvalidURL, ValueError):
                yield str(url.join(base).join(target.strip().partition("#")[0]))
