"""Quoth with its defaults, but for the rerank, which the peers do not have."""

from itertools import groupby
from pathlib import Path
from typing import Any

from benchmarks.speed.trial import Rows
from core.catalog import chunks, collections, documents
from core.catalog.documents import Document
from core.chunks import Chunk, Span
from core.documents import Kind, Place
from core.settings import Settings
from core.text.language import ENGLISH
from ingestion.recipes import wanted_recipe
from ingestion.writer import Writer
from quoth import Quoth

_STEP = 50_000  # chunks between builds of HNSW, as in an ingestion job


class Trial:
    def __init__(self, folder: Path) -> None:
        self.quoth = Quoth(Settings(home=folder))
        workspace = self.quoth.workspace
        workspace.encoder(wanted_recipe(workspace, None)).embed_query("")  # the peers have loaded theirs too

    def ingest(self, corpus: Path) -> None:
        self.quoth.ingest(corpus / "files")

    def fill(self, rows: Rows, vectors: Any) -> None:
        workspace = self.quoth.workspace
        collection = Writer(workspace, self.quoth.name).collection()
        for start in range(0, len(rows), _STEP):
            with workspace.catalog.write() as connection:
                collections.note_language(connection, collection, ENGLISH)
                numbered = enumerate(rows[start : start + _STEP], start)
                for source, group in groupby(numbered, key=lambda row: row[1][0]):
                    made = {at: _chunk(text, at) for at, (_, text) in group}
                    location = f"text:{min(made)}"
                    stored = documents.add(connection, collection.id, Document(location, location, source), [])
                    known = {chunk.digest: vectors[at].tobytes() for at, chunk in made.items()}
                    chunks.add(connection, collection.generation.id, stored.id, list(made.values()), known)
            workspace.index(collection.generation).optimize()
        self.quoth.close()

    def open(self) -> None:
        """Its index opens with the first search."""

    def search(self, query: str) -> list[str]:
        return [hit.passage.source.removeprefix("files/") for hit in self.quoth.search(query, rerank=False).hits]


def _chunk(text: str, start: int) -> Chunk:
    return Chunk(text, start, (Span(0, len(text), Kind.PARAGRAPH, Place()),))
