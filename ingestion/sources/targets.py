"""Tells which kind of source each path or address names."""

from collections.abc import Sequence
from pathlib import Path

from ingestion.sources.folders import Folders
from ingestion.sources.source import Meta, Source
from ingestion.sources.web import Page, is_address


def sources_for(targets: Sequence[str | Path], meta: Meta) -> list[Source]:
    pages = [Page(str(target), meta) for target in targets if is_address(target)]
    return [*pages, Folders([target for target in targets if not is_address(target)], meta)]
