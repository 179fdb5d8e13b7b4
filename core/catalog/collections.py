"""Collections, and the generations that record how each was built."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from core.catalog.schema import changes, chunks, collections, documents, generations


@dataclass(frozen=True)
class Recipe:
    encoder: str
    revision: str
    dimension: int
    chunk_tokens: int
    analyzer: int
    average_length: float  # BM25's; a constant, so that no score depends on the order of ingestion


@dataclass(frozen=True)
class Generation:
    id: int
    recipe: Recipe


@dataclass(frozen=True)
class Collection:
    id: int
    name: str
    generation: Generation
    languages: list[str]
    tuned: dict[str, Any]


_ACTIVE = select(collections, generations.c.recipe).join(generations, generations.c.id == collections.c.generation_id)
_BY_NAME = _ACTIVE.order_by(collections.c.name)
_GENERATION_IDS = select(generations.c.id)


def every(connection: Connection) -> list[Collection]:
    return [
        Collection(row.id, row.name, Generation(row.generation_id, Recipe(**row.recipe)), row.languages, row.tuned)
        for row in connection.execute(_BY_NAME)
    ]


def find(connection: Connection, name: str) -> Collection | None:
    return next((collection for collection in every(connection) if collection.name == name), None)


def find_or_create(connection: Connection, name: str, recipe: Recipe) -> Collection:
    if found := find(connection, name):
        return found
    created = connection.execute(
        insert(collections).values(name=name, languages=[], tuned={}).returning(collections.c.id)
    )
    collection_id = created.scalar_one()
    generation = begin_generation(connection, collection_id, recipe)
    activate(connection, collection_id, generation.id)
    return Collection(collection_id, name, generation, [], {})


def amend(connection: Connection, collection_id: int, **values: Any) -> None:
    connection.execute(update(collections).where(collections.c.id == collection_id).values(**values))


def note_language(connection: Connection, collection: Collection, language: str) -> None:
    if language not in collection.languages:
        amend(connection, collection.id, languages=sorted([*collection.languages, language]))


def begin_generation(connection: Connection, collection_id: int, recipe: Recipe) -> Generation:
    """A generation that does not answer yet. One with this recipe that was left unfinished is resumed."""
    waiting = select(generations).where(
        generations.c.collection_id == collection_id,
        generations.c.id.not_in(_ACTIVE.with_only_columns(generations.c.id).correlate(None)),
    )
    for row in connection.execute(waiting).all():
        if Recipe(**row.recipe) == recipe:
            return Generation(row.id, recipe)
    added = insert(generations).values(collection_id=collection_id, recipe=asdict(recipe))
    return Generation(connection.execute(added.returning(generations.c.id)).scalar_one(), recipe)


def activate(connection: Connection, collection_id: int, generation_id: int | None) -> None:
    """Lets this generation answer, and deletes the collection's others."""
    amend(connection, collection_id, generation_id=generation_id)
    others = select(generations.c.id).where(
        generations.c.collection_id == collection_id, generations.c.id != generation_id
    )
    retired = connection.scalars(others).all()
    for column in (changes.c.generation_id, chunks.c.generation_id, generations.c.id):
        connection.execute(delete(column.table).where(column.in_(retired)))


def drop(connection: Connection, collection_id: int) -> None:
    activate(connection, collection_id, None)
    connection.execute(delete(documents).where(documents.c.collection_id == collection_id))
    connection.execute(delete(collections).where(collections.c.id == collection_id))


def generation_ids(connection: Connection) -> set[int]:
    return set(connection.scalars(_GENERATION_IDS))
