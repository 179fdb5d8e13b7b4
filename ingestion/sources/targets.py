"""Tells which kind of source each path or address names."""

import re
from collections.abc import Sequence
from pathlib import Path

from ingestion.sources.folders import Folders
from ingestion.sources.source import Meta, Source, Together
from ingestion.sources.stores import Store

_ADDRESS = re.compile(r"(?i:[a-z][a-z\d+.-]+)://|rclone:")


def is_address(target: object) -> bool:
    return isinstance(target, str) and bool(_ADDRESS.match(target))


def is_web_address(target: object) -> bool:
    return isinstance(target, str) and target.lower().startswith(("http://", "https://"))


def sources_for(targets: Sequence[str | Path], meta: Meta, follow_links: bool = False) -> list[Source]:
    """What is on this machine comes first, so that no server holds it up."""
    remote = [remote_source(str(target), meta, follow_links) for target in targets if is_address(target)]
    return [
        Folders([target for target in targets if not is_address(target)], meta),
        *([Together(remote)] if remote else []),
    ]


def remote_source(address: str, meta: Meta, follow_links: bool) -> Source:
    if not is_web_address(address):
        return Store(address, meta)
    from ingestion.sources.web import WebAddress  # its libraries are slow to import

    return WebAddress(address, meta, follow_links)
