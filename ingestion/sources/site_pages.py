"""The pages of one site in one sync: which need not be asked for, and what each answer means."""

import math
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import PurePosixPath

import httpx2

from core.errors import GoneError, LeftOutError, UnreachableError, UnreadableError
from core.redaction import address_identity, address_source, public_address
from core.settings import IngestSettings
from core.storage.documents import Document
from ingestion.digests import is_current
from ingestion.readers.credentials import LEFT_OUT, holds_credentials
from ingestion.report import Note
from ingestion.sources.crawler import Crawler
from ingestion.sources.ignore_rules import UNSUPPORTED, left_out
from ingestion.sources.responses import UnsupportedError, Visit, content_of, is_permanent, name_of
from ingestion.sources.sitemaps import Lastmod
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored, Unchanged
from ingestion.sources.web_client import body_of, require_success

_GONE = (httpx2.codes.NOT_FOUND, httpx2.codes.GONE)
_FAULTY = "The site does not give its pages as its sitemap describes them. Try again later."


class SitePages:
    def __init__(self, address: str, meta: Meta, stored: Stored, settings: IngestSettings) -> None:
        """Raises `UnreadableError` if robots.txt cannot be read."""
        self.crawler, self.root = Crawler(address, settings), address_identity(address)
        self._meta, self._stored, self._settings = meta, stored, settings
        self._spared: tuple[str, Document] | None = None  # a page that its lastmod keeps from being asked for

    def admitted(self, plan: Plan, address: str) -> str:
        """The address as it is asked for. Empty, with a note in the plan, if it may not be."""
        try:
            return str(self.crawler.admitted(address))
        except (LeftOutError, httpx2.InvalidURL, ValueError) as error:
            reason = str(error) if isinstance(error, LeftOutError) else "not an address"
            plan.skipped.append(Note(public_address(address), reason))
            return ""

    def add(self, plan: Plan, address: str, lastmod: Lastmod) -> None:
        old = self._stored.documents.get(at := address_identity(address))
        root = at if old and old.root == at else self.root
        if root != at and (reason := self._reason_to_skip(PurePosixPath(httpx2.URL(address).path))):
            plan.skipped.append(Note(public_address(address), reason))
            plan.gone |= {at: old} if old else {}
        else:
            plan.candidates[at] = self.candidate(address, root, lastmod)

    def candidate(self, address: str, root: str, lastmod: Lastmod) -> Candidate:
        old = self._stored.documents.get(at := address_identity(address))
        meta, visit = self._stored.inherited(at, self.root, self._meta), self._last_visit(old)
        modified = min(lastmod.moment or math.inf, time.time())
        document = Document(at, root, address_source(address), modified=modified, meta=meta)
        if old and lastmod.text and lastmod.text == visit.lastmod and lastmod.latest < visit.moment and visit.is_recent:
            document = replace(document, stamp=old.stamp, modified=old.modified)
            self._spared = address, old
        with_text = old if old and old.characters else None
        return Candidate(document, old, partial(self._fetch, address, with_text, lastmod), origin=self.root)

    def _reason_to_skip(self, path: PurePosixPath) -> str | None:
        reasons = (left_out(step, step != path, [], self._settings) for step in (path, *path.parents))
        return LEFT_OUT if holds_credentials(path.name, b"") else next(filter(None, reasons), None)

    def _last_visit(self, old: Document | None) -> Visit:
        """As far as it may spare a download."""
        return Visit.from_stamp(old.stamp) if old and is_current(old, self._settings) else Visit()

    def _fetch(self, address: str, old: Document | None, lastmod: Lastmod) -> Content | Unchanged:
        try:
            content = self._ask(address, old, lastmod)
        except GoneError:
            if old and not self._is_working:
                raise UnreachableError(_FAULTY) from None
            raise
        is_unannounced = old and lastmod.text and lastmod.text == self._last_visit(old).lastmod
        if isinstance(content, Content) and old and is_unannounced and content.digest != old.sha256:
            return content if content.doubt or self._is_working else replace(content, doubt=_FAULTY)
        return content

    @cached_property
    def _is_working(self) -> bool:
        """A page that is spared shows nothing of the site, so one is asked for when another's answer is a surprise."""
        if not self._spared:
            return True
        with suppress(UnreadableError):
            address, old = self._spared
            answer = self._ask(address, old, Lastmod())
            return isinstance(answer, Unchanged) or not (answer.doubt or answer.digest != old.sha256)
        return False

    def _ask(self, address: str, old: Document | None, lastmod: Lastmod) -> Content | Unchanged:
        visit = self._last_visit(old)
        with ExitStack() as request:
            try:
                response = request.enter_context(self.crawler.get(address, partial(visit.headers_for, address)))
            except LeftOutError as error:
                if old or address_identity(address) == self.root:  # it may be a sign-in, which says nothing of the page
                    raise UnreachableError(f"It leads to an address that is {error}. Check the site.") from None
                raise
            if old and visit.conditions and response.status_code == httpx2.codes.NOT_MODIFIED:
                seen = replace(visit, lastmod=lastmod.text, moment=time.time()) if lastmod.text else visit
                return Unchanged(seen.stamp)
            self._require_page(address, response, old)
            content = content_of(response, body_of(response, self._settings), old, lastmod.text)
        if old and old.sha256 == content.digest and not lastmod.moment:
            content.learnt["modified"] = old.modified
        return self._received(address, response.url, content, old)

    def _require_page(self, address: str, response: httpx2.Response, old: Document | None) -> None:
        is_named = address_identity(address) == self.root
        if response.status_code in _GONE and not is_named and (is_permanent(response) or not old):
            raise GoneError("a page that is gone")
        require_success(response)
        try:
            name_of(response)
        except UnsupportedError:
            if old or is_named:
                raise
            raise LeftOutError(UNSUPPORTED) from None

    def _received(self, address: str, landing: httpx2.URL, content: Content, old: Document | None) -> Content:
        return content
