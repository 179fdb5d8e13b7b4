"""One search taken apart: each stage's own order, and the words that matched."""

from dataclasses import dataclass
from typing import Any

import regex

from core.chunks import Passage
from core.text.analyzer import document_terms, is_stop_word, query_terms
from core.text.paths import path_words
from quoth.library import Quoth
from retrieval.filters import Filters
from retrieval.results import Hit

_TIMED_AS = {"keyword": "keyword", "dense": "dense", "fused": "fusion", "reranked": "rerank"}
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\w(?:[\w.+#-]*[\w+#])?")


@dataclass(frozen=True)
class Stage:
    name: str  # keyword, dense, fused or reranked
    hits: list[Hit]
    milliseconds: float


@dataclass(frozen=True)
class Explanation:
    stages: list[Stage]  # those that ran; the last one's order is the result
    usual: dict[int, int]  # each passage's rank under the collection's own settings
    notice: str


def explain(quoth: Quoth, query: str, filters: Filters, k: int, **options: Any) -> Explanation:
    settings = quoth.search_settings(**options)
    variants: dict[str, dict[str, Any]] = {leg: {"mode": leg} for leg in ("keyword", "dense")}
    if settings.mode == "hybrid":
        variants |= {"fused": {"rerank": False}} | ({"reranked": {}} if settings.rerank else {})
    else:
        variants = {settings.mode: {}}
    found = {name: quoth.search(query, filters, **options | changes | {"k": k}) for name, changes in variants.items()}
    final = [*found.values()][-1]
    usual = (
        final if settings.model_dump() == quoth.search_settings().model_dump() else quoth.search(query, filters, k=k)
    )
    return Explanation(
        [Stage(name, results.hits, final.milliseconds.get(_TIMED_AS[name], 0)) for name, results in found.items()],
        {hit.passage.id: rank for rank, hit in enumerate(usual.hits, 1)},
        final.notice,
    )


def matches(query: str, passage: Passage, text: str) -> list[tuple[int, int]]:
    """Offsets of the words of `text` that the keyword leg takes for words of the query."""
    wanted = set(query_terms(query, [passage.language]))
    return [
        word.span()
        for word in _WORD.finditer(text)
        if not is_stop_word(word[0]) and wanted.intersection(document_terms(word[0], passage.language))
    ]


def matched_terms(query: str, passage: Passage) -> list[str]:
    """The query's words that the passage, its headings or its path hold."""
    held = set(document_terms(f"{path_words(passage.source)}\n{passage.chunk.model_text}", passage.language))
    wanted = held.intersection(query_terms(query, [passage.language]))
    words = dict.fromkeys(_WORD.findall(query))
    return [word for word in words if wanted.intersection(document_terms(word, passage.language))]
