"""Tells which kind of source each path or address names."""

import re
from collections.abc import Sequence
from pathlib import Path

from ingestion.sources.folders import Folders
from ingestion.sources.source import Meta, Source
from ingestion.sources.stores import Store
from ingestion.sources.web import Page, is_web_address

_ADDRESS = re.compile(r"[a-z][a-z\d+.-]+://", re.IGNORECASE)
_SITEMAP = re.compile(r"https?://[^/]+/[^?#]*sitemap[^?#]*\.xml(?:\.gz)?(?:[?#].*)?", re.IGNORECASE)


def is_address(target: object) -> bool:
    return isinstance(target, str) and bool(_ADDRESS.match(target))


def is_polled(target: object) -> bool:
    """Stores and sites are. A single page is fetched only when it is named."""
    return is_address(target) and (not is_web_address(target) or bool(_SITEMAP.fullmatch(str(target))))


def sources_for(targets: Sequence[str | Path], meta: Meta) -> list[Source]:
    remote = [_remote(str(target), meta) for target in targets if is_address(target)]
    return [*remote, Folders([target for target in targets if not is_address(target)], meta)]


def _remote(address: str, meta: Meta) -> Source:
    if _SITEMAP.fullmatch(address):
        from ingestion.sources.sites import Site  # its libraries are slow to import

        return Site(address, meta)
    return Page(address, meta) if is_web_address(address) else Store(address, meta)
