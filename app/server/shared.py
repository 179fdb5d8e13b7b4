"""What every visitor's page and the API share: one Quoth, and the work that goes on behind the pages."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from app.server.tasks import Tasks
from ingestion.indexer import Indexer
from quoth import Quoth


@dataclass(frozen=True)
class Served:
    quoth: Quoth
    settings_file: Path
    indexer: Indexer
    answers: Tasks = field(default_factory=Tasks)  # by exchange
    measurements: Tasks = field(default_factory=Tasks)  # by collection
    stopping: threading.Event = field(default_factory=threading.Event)


_served: list[Served] = []


def serve_from(quoth: Quoth, settings_file: Path) -> Served:
    _served[:] = [Served(quoth, settings_file, Indexer(quoth.home, quoth.name))]
    return served()


def served() -> Served:
    return _served[0]
