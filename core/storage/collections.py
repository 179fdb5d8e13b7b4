"""Collections: each is looked up once, and then gives its documents, chunks and index."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from sqlalchemy import delete, select, update

from core.chunks import Chunk
from core.documents import Block
from core.errors import QuothError
from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import changes, chunks, collections, documents, generations
from core.storage.documents import Document, Documents
from core.storage.generations import Generation, Recipe, RetiredError
from core.storage.index.index import Index
from core.storage.index.indexes import Indexes
from core.storage.sources import Sources

_ANSWERING = generations.c.id == collections.c.generation_id
_EVERY = select(collections, generations.c.recipe).join(generations, _ANSWERING).order_by(collections.c.name)


@dataclass(frozen=True)
class CollectionStatus:
    name: str
    documents: int
    stale: int
    failed: int
    chunks: int
    dense_pending: int
    encoder: str
    chunk_tokens: int
    tuned: dict[str, Any]


@dataclass(frozen=True)
class Collection:
    id: int
    name: str
    generation: Generation  # the one that answers
    documents: Documents
    sources: Sources
    languages: list[str]
    tuned: dict[str, Any]
    created: float | None
    _owner: "Collections" = field(repr=False)

    @property
    def index(self) -> Index[Any]:
        return self._owner.indexes.open(self.generation)

    @property
    def _catalog(self) -> Catalog:
        return self._owner.catalog

    def latest(self) -> "Collection":
        """The collection of this name as it is now, for whoever has met a `RetiredError`."""
        return self._owner.get(self.name)

    def optimize(self) -> None:
        self.index.optimize()

    def listing(self) -> list[tuple[Document, int]]:
        """Each document with its number of chunks."""
        with self._catalog.read():
            counts = _chunk_counts(self.generation, self.documents.revision())
            return [(each, counts.get(each.id, 0)) for each in self.documents.every()]

    def status(self) -> CollectionStatus:
        generation, recipe = self.generation, self.generation.recipe
        with self._catalog.read():
            states = Counter(document.state for document in self.documents.every())
            sizes = generation.count(), generation.count(only_pending=True)
        held = states["indexed"] + states["stale"], states["stale"], states["failed"]
        return CollectionStatus(self.name, *held, *sizes, recipe.encoder, recipe.chunk_tokens, self.tuned)

    def store(self, read: Sequence[tuple[Document, list[Block], Sequence[Chunk]]]) -> int:
        """Replaces earlier versions in one transaction, and says how many had text. Raises `RetiredError`."""
        with self._catalog.write():
            if not (now := self._owner.find(self.name)) or now.generation != self.generation:
                raise RetiredError
            if languages := {document.language for document, _, _ in read}.difference(now.languages):
                self._amend(languages=sorted([*now.languages, *languages]))
            vectors = self.generation.known_vectors([chunk for _, _, new in read for chunk in new])
            ids, replaced = self.documents.put([(document, blocks) for document, blocks, _ in read])
            self.generation.add(dict(zip(ids, (new for _, _, new in read), strict=True)), vectors)
        return sum(bool(old.characters) for old in replaced)

    def store_failure(self, document: Document, reason: str, *, keep_text: bool) -> None:
        """Records why a file cannot be read. With `keep_text`, its last good version still answers."""
        with self._catalog.write():
            if keep_text and (old := self.documents.at(document.location)):
                self.documents.amend([old.id], error=reason, stamp=document.stamp)
            else:
                self.documents.put([(replace(document, error=reason, digest=""), [])])

    def save_tuned(self, tuned: dict[str, Any]) -> None:
        self._amend(tuned=tuned)

    def begin_generation(self, recipe: Recipe) -> Generation:
        """A generation that does not answer yet. One with this recipe that was left unfinished is resumed."""
        waiting = select(generations).join(collections, generations.c.collection_id == collections.c.id)
        with self._catalog.write():
            rows = self._catalog.rows(waiting.where(collections.c.id == self.id, ~_ANSWERING))
            begun = next((row.id for row in rows if Recipe(**row.recipe) == recipe), None)
            begun = begun or self._catalog.add(generations, collection_id=self.id, recipe=asdict(recipe))
        return Generation(self._catalog, begun, recipe)

    def replace_generation(self, new: Generation) -> list[Document]:
        """Lets it answer if it has chunks of every document. Otherwise returns the documents that it lacks."""
        with self._catalog.write():
            if not (lacking := self.documents.without_chunks(new.id)):
                self._keep_only(new.id)
        return lacking

    def drop(self) -> None:
        with self._catalog.write() as connection:
            self._keep_only(None)
            connection.execute(delete(documents).filter_by(collection_id=self.id))
            connection.execute(delete(collections).filter_by(id=self.id))

    def _keep_only(self, generation_id: int | None) -> None:
        self._amend(generation_id=generation_id)
        others = select(generations.c.id).filter_by(collection_id=self.id).where(generations.c.id != generation_id)
        retired = [row.id for row in self._catalog.rows(others)]
        for column in (changes.c.generation_id, chunks.c.generation_id, generations.c.id):
            self._catalog.change(delete(column.table).where(column.in_(retired)))

    def _amend(self, **values: Any) -> None:
        self._catalog.change(update(collections).filter_by(id=self.id).values(**values))


@lru_cache(maxsize=4)
def _chunk_counts(generation: Generation, revision: object) -> dict[int, int]:
    return generation.count_by_document()


@dataclass(frozen=True)
class Collections:
    catalog: Catalog
    indexes: Indexes

    def every(self) -> list[Collection]:
        catalog = self.catalog
        return [
            Collection(
                row.id,
                row.name,
                Generation(catalog, row.generation_id, Recipe(**row.recipe)),
                Documents(catalog, row.id),
                Sources(catalog, row.id),
                row.languages,
                row.tuned,
                row.created,
                self,
            )
            for row in catalog.rows(_EVERY)
        ]

    def find(self, name: str) -> Collection | None:
        return next((each for each in self.every() if each.name == name), None)

    def get(self, name: str) -> Collection:
        if not (found := self.find(name)):  # the others go unnamed, since a token may not reach them
            raise QuothError(f"The collection '{name}' has no documents. Run `quoth ingest PATH`, or `quoth status`.")
        return found

    def find_or_create(self, name: str, choose_recipe: Callable[[], Recipe]) -> Collection:
        if found := self.find(name):
            return found
        recipe = asdict(choose_recipe())  # before the transaction, since it may download a model
        with self.catalog.write():
            if not self.find(name):
                created = self.catalog.add(collections, name=name, languages=[], tuned={}, created=time.time())
                first = self.catalog.add(generations, collection_id=created, recipe=recipe)
                self.catalog.change(update(collections).filter_by(id=created).values(generation_id=first))
            return self.get(name)
