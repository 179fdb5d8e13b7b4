"""A web site, as its sitemap lists it or as its links make it known."""

from collections import deque
from dataclasses import dataclass
from typing import NoReturn

from core.errors import GoneError, LeftOutError, UnreadableError
from core.redaction import address_identity
from core.settings import IngestSettings, Settings
from ingestion.report import Note
from ingestion.sources.links import LinkedPages
from ingestion.sources.proof import is_bare, is_short
from ingestion.sources.site_pages import SitePages
from ingestion.sources.sitemaps import Lastmod, is_sitemap, parse_sitemap
from ingestion.sources.source import Candidate, Meta, Plan, Stored
from ingestion.sources.web_client import body_of, require_success

SITEMAP = "sitemap:"  # marks a target that was one, so that no page in its place is taken for a document

_MOST_SITEMAPS = 1000
_NOTHING_REMOVED = "Nothing was removed."
_BARE = "It lists no page on its own host, or one alone in place of all. Check the address, or use `quoth remove`."


@dataclass(frozen=True)
class Site:
    address: str
    meta: Meta
    has_sitemap: bool  # at that address, as far as is known without asking
    follows_links: bool = False

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        plan, root = Plan(), address_identity(self.address)
        held = {at: each for at, each in stored.documents.items() if each.root == root}
        try:
            pages = (LinkedPages if self.follows_links else SitePages)(self.address, self.meta, stored, settings.ingest)
            if self.has_sitemap or (root not in held and self._is_sitemap(pages)):
                plan.targets[SITEMAP + root] = root
                listed, has_gaps = self._listed(pages, plan, settings.ingest)
            else:
                listed, has_gaps = {str(pages.crawler.admitted(self.address)): Lastmod()}, False
        except UnreadableError as error:
            plan.failed.append(Note(root, _told(error)))
            listed, has_gaps = {}, False
        for address, lastmod in listed.items():
            pages.add(plan, address, lastmod)
        if not (plan.failed or root in plan.candidates) and is_bare(plan.candidates.values(), held.values()):
            plan.failed.append(Note(root, f"{_BARE} {_NOTHING_REMOVED}"))
            plan.candidates.clear()
        has_gaps |= is_short(plan.candidates.values(), held.values())
        if plan.candidates and isinstance(pages, LinkedPages):
            pages.begin(plan, held.values())
        for at, old in held.items():
            is_whole = "#" not in at  # or a part of its address was not stored
            if at in plan.candidates or at in plan.gone or (self.follows_links and old.characters and not is_whole):
                continue
            if plan.failed:
                plan.missing[at] = old
            elif has_gaps and is_whole and pages.admitted(Plan(), at):
                plan.unlisted[at] = pages.candidate(at, root, Lastmod())
            else:
                plan.unlisted[at] = Candidate(old, old, _gone, origin=root)
        plan.syncs[root] = stored.sync(root, self.meta, plan.failed)
        return plan

    def _is_sitemap(self, pages: SitePages) -> bool:
        with pages.crawler.get(self.address) as response:
            require_success(response)
            return is_sitemap(body_of(response, pages.crawler.settings), response.url.host)

    def _listed(self, pages: SitePages, plan: Plan, settings: IngestSettings) -> tuple[dict[str, Lastmod], bool]:
        """The pages, and whether a part of an index is empty, as one that has failed to be made is."""
        listed: dict[str, Lastmod] = {}
        waiting, seen, has_gaps = deque([self.address]), {self.address}, False
        while waiting:
            try:
                with pages.crawler.get(address := waiting.popleft()) as response:
                    require_success(response)
                    sitemap = parse_sitemap(body_of(response, settings))
            except UnreadableError as error:
                plan.failed.append(Note(address_identity(address), _told(error)))
                continue
            has_gaps |= not sitemap.entries
            for each, lastmod in sitemap.entries:
                if (url := pages.admitted(plan, each)) and not sitemap.is_index:
                    listed[url] = lastmod
                elif url and url not in seen:
                    seen.add(url)
                    waiting.append(url)
            if len(listed) > settings.max_site_pages:
                remedy = "Name the sitemap of a part, or raise ingest.max_site_pages."
                raise UnreadableError(f"It lists more than {settings.max_site_pages:,} pages. {remedy}")
            if len(seen) > _MOST_SITEMAPS:
                raise UnreadableError(f"It lists more than {_MOST_SITEMAPS:,} sitemaps. Name one of them.")
        return listed, has_gaps


def _gone() -> NoReturn:
    raise GoneError


def _told(error: UnreadableError) -> str:
    if isinstance(error, LeftOutError):
        remedy = "Name the address that a browser ends at."
        return f"It is, or leads to, an address that is {error}. {remedy} {_NOTHING_REMOVED}"
    return f"{error} {_NOTHING_REMOVED}"
