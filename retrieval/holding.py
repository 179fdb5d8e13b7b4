"""Finds every document that holds a phrase, however many there are."""

from core.chunks import Passage
from core.storage.collections import Collection
from core.text import analyzer, bm25
from retrieval.phrases import holds_phrases

_FIRST_READ = 500  # chunks


def holding(collection: Collection, phrase: str, documents: list[int]) -> list[Passage]:
    """One passage of each. The index knows no positions, so chunks with the phrase's rarest word are read."""

    def matches(words: str, limit: int, among: list[int]) -> list[int]:
        terms = bm25.query_vector(analyzer.query_terms(words, collection.languages))
        with collection.index.current() as shard:
            return list(shard.keyword(terms, limit, among)) if among else []

    words = [word for word in phrase.split() if analyzer.document_terms(word)]
    rarest = min(words, key=lambda word: (len(matches(word, _FIRST_READ, documents)), -len(word)), default="")
    found: dict[int, Passage] = {}
    read: set[int] = set()
    limit = _FIRST_READ
    while True:
        ids = matches(rarest, limit, [document for document in documents if document not in found]) if rarest else []
        passages = collection.generation.passages([chunk for chunk in ids if chunk not in read])
        for passage in filter(None, map(passages.get, ids)):
            is_wanted = passage.document_id not in found and not passage.chunk.is_card
            if is_wanted and holds_phrases(passage.chunk.text, [phrase], passage.language):
                found[passage.document_id] = passage
        if len(ids) < limit:
            return list(found.values())
        read.update(ids)
        limit *= 2
