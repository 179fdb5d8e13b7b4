"""A web address that the user has named: one page or document, or a sitemap, which stands for its site."""

import re
import time
from dataclasses import dataclass
from functools import partial

from core.errors import LeftOutError
from core.redaction import address_identity, address_source, former_identity
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from ingestion.sources.responses import content_of, name_of
from ingestion.sources.sitemaps import is_sitemap
from ingestion.sources.sites import SITEMAP, Site
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored
from ingestion.sources.web_client import WebClient, body_of, require_success

_NAMED_SITEMAP = re.compile(r"https?://[^/]+/[^?#]*sitemap[^?#]*\.xml(?:\.gz)?(?:[?#].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class WebAddress:
    address: str
    meta: Meta
    follows_links: bool = False

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        at, former = address_identity(self.address), former_identity(self.address)
        is_known_sitemap = SITEMAP + at in stored.targets or bool(_NAMED_SITEMAP.fullmatch(self.address))
        if is_known_sitemap or self.follows_links:
            return Site(self.address, self.meta, is_known_sitemap, self.follows_links).plan(stored, settings)
        old, earlier = stored.documents.get(at), stored.documents.get(former) if former != at else None
        meta = stored.inherited(former if earlier and not old else at, at, self.meta)
        document = Document(at, at, address_source(self.address), modified=time.time(), meta=meta)
        sitemaps: list[str] = []
        fetch = partial(self._fetch, old, sitemaps, settings.ingest)
        plan = Plan({at: Candidate(document, old, fetch, supersedes=earlier)})
        plan.sequels.append(lambda: Site(self.address, self.meta, True).plan(stored, settings) if sitemaps else Plan())
        return plan

    def _fetch(self, old: Document | None, sitemaps: list[str], settings: IngestSettings) -> Content:
        with WebClient(self.address, settings).get(self.address) as response:
            require_success(response)
            if response.headers.get("content-type", "").startswith(("audio/", "video/")):
                name_of(response)  # which refuses it before it is downloaded
            body = body_of(response, settings)
        if is_sitemap(body, response.url.host):
            sitemaps.append(self.address)
            raise LeftOutError
        return content_of(response, body, old if old and old.characters else None)
