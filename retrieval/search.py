"""One search, from a question to ranked passages."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from core.chunks import Passage
from core.errors import QuothError, UsageError
from core.models.roles import Models
from core.settings import SearchSettings
from core.storage.collections import Collection
from core.storage.generations import RetiredError
from core.storage.index.shard import Scores
from core.text.words import counted
from retrieval.candidates import find_candidates, timed
from retrieval.filters import Filters
from retrieval.ranking import BLENDED, Candidates, blend, fuse, head
from retrieval.results import Hit, Placing, Results

LONGEST_QUESTION = 10_000  # characters
_SMALL_BACKLOG = 0.05  # the share of chunks that may lack a dense vector before hybrid search waits for them


def clean_question(question: str) -> str:
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is longer than {LONGEST_QUESTION:,} characters. Shorten it.")
    question = question.encode(errors="replace").decode().strip()  # a terminal can pass bytes that are no text
    if not question:
        raise UsageError("The question is empty. Type what you want to know.")
    return question


@dataclass
class Search:
    """One query. Run again with other settings, as tuning does, it repeats only the stages that those change."""

    collection: Collection
    models: Models
    query: str
    filters: Filters
    _found: dict[object, Candidates] = field(default_factory=dict)
    _passages: dict[int, Passage] = field(default_factory=dict)
    _logits: dict[tuple[str, int], float] = field(default_factory=dict)  # by the model's language and the chunk

    def run(self, settings: SearchSettings) -> Results:
        self.query = clean_question(self.query)
        try:
            return self._results(settings)
        except RetiredError:
            return Search(self.collection.latest(), self.models, self.query, self.filters).run(settings)

    @cached_property
    def _within(self) -> list[int] | None:
        return (
            [each.id for each in self.collection.documents.every() if self.filters.admit(each)]
            if self.filters
            else None
        )

    def _results(self, settings: SearchSettings) -> Results:
        generation = self.collection.generation
        if generation.is_empty():
            generation.log_end()  # it may have been retired
            raise QuothError(f"The collection '{self.collection.name}' has no documents. Run `quoth ingest PATH`.")
        pending = generation.count(only_pending=True)
        if self._within == []:
            return Results([], pending, "No document passes the filters.")
        notice, used = "", settings
        if pending and settings.mode != "keyword":
            notice = f"{counted(pending, 'chunk')} cannot be found by meaning until ingestion has finished."
            # The dense search would favour whatever came first.
            if settings.mode == "hybrid" and pending > _SMALL_BACKLOG * generation.count():
                used = settings.model_copy(update={"mode": "keyword", "alpha": 0.0})
                notice += " This search used keywords alone."

        milliseconds: dict[str, float] = {}
        if (kind := (used.mode, used.candidates, used.k, used.exact)) not in self._found:
            self._found[kind] = find_candidates(
                self.collection, self.models, self.query, used, self._within, milliseconds
            )
        with_cards, passages = self._found[kind], self._passages
        blends = settings.rerank and settings.mode == "hybrid"
        depth = max(settings.k, BLENDED * blends)
        with timed(milliseconds, "fusion"):
            found = with_cards.without_cards()
            final = fused = fuse(found, used)
            first = head(fuse(with_cards, used), found.positions, depth) if found != with_cards else {}
            cards = [key for key in first if found.positions[key].is_card]
        unread = [key for key in [*islice(fused, depth), *cards] if key not in passages]
        passages |= generation.passages(unread)
        if len(fused) < settings.k or not passages.keys() >= set(unread):
            generation.log_end()  # a reindex may have taken the others away
        crossed: Scores = {}

        def cross_encode(ids: Sequence[int]) -> Scores:
            crossed.update(self._relevance([passages[key] for key in ids if key in passages]))
            return crossed

        if blends and fused:
            with timed(milliseconds, "rerank"):
                final = blend(found, fused, used, cross_encode)
        keyword, dense, both = (_placings(ranking, passages) for ranking in (found.keyword, found.dense, fused))
        hits = (
            Hit(passages[key], score, keyword.get(key), dense.get(key), both[key], crossed.get(key))
            for key, score in final.items()
            if key in passages
        )
        of_tables = [Hit.unranked(passages[key]) for key in cards if key in passages]
        return Results(list(islice(hits, settings.k)), pending, notice, milliseconds, of_tables)

    def _relevance(self, passages: Sequence[Passage]) -> Scores:
        """The best passage comes first, and its language chooses the model."""
        language = passages[0].language if passages else ""
        if unread := {
            (language, each.id): each.chunk.model_text for each in passages if (language, each.id) not in self._logits
        }:
            self._logits |= zip(
                unread, self.models.reranker(language).score(self.query, [*unread.values()]), strict=True
            )
        return {each.id: self._logits[language, each.id] for each in passages}


def _placings(ranking: Scores, wanted: Container[int]) -> dict[int, Placing]:
    return {chunk: Placing(rank, score) for rank, (chunk, score) in enumerate(ranking.items(), 1) if chunk in wanted}
