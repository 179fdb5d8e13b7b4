"""What a question may look at: one collection, through the user's filters and search settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from core.chunks import Passage
from core.config import override
from core.documents import Block
from core.models.encoder import Encoder
from core.models.roles import Models
from core.settings import SearchSettings
from core.storage.collections import Collection
from core.storage.documents import Document
from core.storage.generations import RetiredError
from core.text.analyzer import plain_latin
from core.text.language import ENGLISH
from retrieval.filters import Filters
from retrieval.holding import holding
from retrieval.results import Results
from retrieval.search import LONGEST_QUESTION, Search


@dataclass(frozen=True)
class SearchScope:
    collection: Collection
    models: Models
    settings: SearchSettings
    filters: Filters

    def search(self, query: str, k: int) -> Results:
        """Without the cross-encoder, since answering reads further down with it than a search does."""
        settings = override(self.settings, {"k": k, "rerank_weight": 0})
        return Search(self.collection, self.models, query[:LONGEST_QUESTION], self.filters).run(settings)

    def mentions(self, words: str) -> bool:
        settings = override(self.settings, {"k": 1, "mode": "keyword"})
        return bool(Search(self.collection, self.models, words, self.filters).run(settings).hits)

    def holding(self, phrase: str) -> list[Passage]:
        """One passage of every document that has these words."""
        try:
            return holding(self.collection, phrase, [document.id for document in self.documents])
        except RetiredError:
            return replace(self, collection=self.collection.latest()).holding(phrase)

    def only(self, sources: Sequence[str]) -> "SearchScope":
        """`sources` are of this scope's own documents."""
        return replace(self, filters=replace(self.filters, exact_sources=sources))

    def relevance(self, question: str, texts: Sequence[tuple[str, str]]) -> list[float]:
        """The cross-encoder's logit for each text, which comes with its language."""
        logits: dict[int, float] = {}
        for english in {language == ENGLISH for _, language in texts}:
            own = {at: pair for at, pair in enumerate(texts) if (pair[1] == ENGLISH) == english}
            spell = plain_latin if english else str  # the English model knows no ł
            reranker = self.models.reranker(next(iter(own.values()))[1])
            logits |= zip(own, reranker.score(spell(question), [spell(text) for text, _ in own.values()]), strict=True)
        return [logits[at] for at in range(len(texts))]

    def answerhood(self, question: str, texts: Sequence[str], language: str) -> list[float]:
        """The selector's logit that each text answers the question."""
        spell = plain_latin if language == ENGLISH else str
        return self.models.selector(language).score(spell(question), list(map(spell, texts)))

    @cached_property
    def encoder(self) -> Encoder:
        return self.models.encoder(*self.collection.generation.recipe.model)

    @cached_property
    def documents(self) -> list[Document]:
        readable = [each for each in self.collection.documents.every() if each.characters]
        return list(filter(self.filters.admit, readable)) if self.filters else readable

    def blocks(self, document_id: int) -> list[Block]:
        return self.collection.documents.blocks(document_id)

    def passages(self, document_id: int, around: Passage | None = None, reach: int = 1) -> list[Passage]:
        """A document's passages in order: all of them, or one with `reach` neighbours on either side."""
        return self.collection.generation.passages_of(document_id, around.id if around else None, reach)
