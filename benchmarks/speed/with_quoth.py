"""Quoth with its defaults, but for the rerank, which the peers do not have."""

from itertools import groupby
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from benchmarks.speed.trial import Rows
from core.background import silent
from core.chunks import Chunk, Span
from core.documents import Kind, Place
from core.settings import Settings
from core.storage.documents import Document
from ingestion.embed import embed_pending
from ingestion.job import Job
from ingestion.recipes import wanted_recipe
from quoth import Quoth

_AT_ONCE = 1000  # chunks


class Trial:
    def __init__(self, folder: Path) -> None:
        self.quoth = Quoth(Settings(home=folder))
        home = self.quoth.home
        home.models.encoder(*wanted_recipe(home, None).model).embed_query("")  # the peers have loaded theirs too

    def ingest(self, corpus: Path) -> None:
        self.quoth.ingest(corpus / "files")

    def fill(self, rows: Rows, vectors: Any) -> None:
        """In a job's order: every chunk by keyword, and then the vectors, from a stand-in for the encoder."""
        home = self.quoth.home
        collection = Job(home, self.quoth.name).collection()
        for start in range(0, len(rows), _AT_ONCE):
            with home.catalog.write():
                numbered = enumerate(rows[start : start + _AT_ONCE], start)
                for source, group in groupby(numbered, key=lambda row: row[1][0]):
                    made = [_chunk(text, at) for at, (_, text) in group]
                    location = f"text:{made[0].start}"
                    collection.store([(Document(location, location, source), [], made)])
            collection.index.catch_up(building=True)
        known = {text: at for at, (_, text) in enumerate(rows)}
        stand_in = SimpleNamespace(at_once=_AT_ONCE, embed_documents=lambda texts: vectors[[*map(known.get, texts)]])
        with patch.object(home.models, "encoder", lambda *_: stand_in):
            embed_pending(home, collection.generation, silent)
        self.quoth.close()

    def open(self) -> None:
        """Its index opens with the first search."""

    def search(self, query: str) -> list[str]:
        return [hit.passage.source.removeprefix("files/") for hit in self.quoth.search(query, rerank=False).hits]


def _chunk(text: str, start: int) -> Chunk:
    return Chunk(text, start, (Span(0, len(text), Kind.PARAGRAPH, Place()),))
