"""What a question may look at: one collection, through the user's filters and search settings."""

from dataclasses import dataclass, replace
from typing import Any

from core.catalog import chunks, documents
from core.catalog.documents import Document
from core.chunks import Passage
from core.config import override
from core.settings import SearchSettings
from core.workspace import Workspace
from retrieval.filters import Filters
from retrieval.results import Hit, Results
from retrieval.search import LONGEST_QUESTION, relevance, search


@dataclass(frozen=True)
class Reach:
    workspace: Workspace
    collection: str
    settings: SearchSettings
    filters: Filters

    def search(self, query: str, k: int, **options: Any) -> Results:
        settings = override(self.settings, options | {"k": k})
        return search(self.workspace, self.collection, query[:LONGEST_QUESTION], settings, self.filters)

    def with_relevance(self, question: str, hits: list[Hit]) -> list[Hit]:
        scores = relevance(self.workspace, question, [hit.passage for hit in hits if hit.relevance is None])
        return [replace(hit, relevance=scores.get(hit.passage.id, hit.relevance)) for hit in hits]

    def documents(self) -> list[Document]:
        collection = self.workspace.collection(self.collection)
        with self.workspace.catalog.read() as connection:
            stored = documents.every(connection, collection.id)
        return [document for document in stored if document.characters and self.filters.admit(document)]

    def passages(self, document_id: int, around: Passage | None = None) -> list[Passage]:
        """A document's passages in order: all of them, or one with its neighbours."""
        generation = self.workspace.collection(self.collection).generation
        with self.workspace.catalog.read() as connection:
            return chunks.of_document(connection, generation.id, document_id, around.id if around else None)
