"""Ragas's metrics that need no LLM, and Quoth's encoder in the shape that Ragas takes."""

import asyncio
import unicodedata
import warnings
from typing import Any

import ragas.metrics
import regex
from langsmith import tracing_context
from ragas.dataset_schema import SingleTurnSample
from ragas.embeddings.base import BaseRagasEmbedding
from ragas.metrics.base import SingleTurnMetric
from ragas.metrics.collections import SemanticSimilarity, StringPresence

from eval.answers.cases import Case, Outcomes
from eval.datasets.judgements import ranked_names
from quoth import Quoth

STRING_PRESENT = "string_present"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|\d+(?:[.,]\d+)*|[^\W\d{_UNSPACED}]+")


class LocalEmbeddings(BaseRagasEmbedding):
    def __init__(self, quoth: Quoth) -> None:
        super().__init__()
        recipe = quoth.resolve().generation.recipe
        self.name = f"{recipe.encoder}@{recipe.revision}"
        self._encoder = quoth.home.models.encoder(*recipe.model)

    def embed_text(self, text: str, **kwargs: Any) -> list[float]:
        return list(map(float, self._encoder.embed_query(text)))

    async def aembed_text(self, text: str, **kwargs: Any) -> list[float]:
        return self.embed_text(text)


class LocalMetrics:
    def __init__(self, embeddings: LocalEmbeddings) -> None:
        with warnings.catch_warnings(action="ignore"):  # the module that the warning points to lacks them
            self._precision, self._recall = (
                ragas.metrics.IDBasedContextPrecision(),
                ragas.metrics.IDBasedContextRecall(),
            )
        self._presence, self._similarity = StringPresence(), SemanticSimilarity(embeddings)

    def score(self, case: Case) -> Outcomes:
        return asyncio.run(self._score(case))

    async def _score(self, case: Case) -> Outcomes:
        # Passages are scored for declined questions too, or a search that missed would hide behind its decline.
        no_labels, no_pair = case.lacks_labels, case.lacks_reference or case.lacks_response
        return {
            "id_based_context_precision": no_labels or case.lacks_contexts or await _by_ids(self._precision, case),
            "id_based_context_recall": no_labels or await _by_ids(self._recall, case),
            STRING_PRESENT: no_pair or await self._holds_a_reference(case),
            "semantic_similarity": no_pair or await self._likeness(case),
        }

    async def _holds_a_reference(self, case: Case) -> float:
        results = [await self._presence.ascore(_words(each), _words(case.response)) for each in case.references]
        return max(float(result.value) for result in results)

    async def _likeness(self, case: Case) -> float:
        results = [await self._similarity.ascore(each, case.claims) for each in case.references]
        return within_unit(max(result.value for result in results))


def within_unit(cosine: float) -> float:
    return min(max(float(cosine), 0.0), 1.0)


async def _by_ids(metric: SingleTurnMetric, case: Case) -> float:
    sample = SingleTurnSample(
        retrieved_context_ids=[*ranked_names((hit.passage for hit in case.answer.hits), case.targets)],
        reference_context_ids=[target.name for target in case.targets],
    )
    with tracing_context(enabled=False):  # or LangChain's callbacks upload the sample where LANGSMITH_TRACING is set
        return await metric.single_turn_ascore(sample)


def _words(text: str) -> str:
    """Ragas compares raw strings, and would find "No" in "Note" and "5" in "3.5", but not "9 W." in "9 W,"."""
    return f" {' '.join(_WORD.findall(unicodedata.normalize('NFKC', text).casefold()))} "
