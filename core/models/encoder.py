"""Texts to dense vectors."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from core.errors import ModelError
from core.models.network import Floats, Model

_LONGEST_QUERY = 512  # tokens; attention takes memory by their square


class Encoder:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._network = model.network
        self.name, self.revision = model.name, model.revision
        self.dimension = model.network.traits.dimension
        self.at_once = model.at_once
        self.max_tokens = model.network.traits.max_tokens

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoder) and other._model is self._model

    def __hash__(self) -> int:
        return id(self._model)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._model.measure

    @property
    def reserved_tokens(self) -> int:
        """What the model adds to every document: its markers and its prompt."""
        return len(self.tokenizer.encode(self._network.traits.document_prompt))

    def embed_query(self, text: str) -> Floats:
        vector: Floats = self.embed_queries([text])[0]
        return vector

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        return self._embed(list(map(self._opening, texts)), self._network.traits.query_prompt)

    def embed_documents(self, texts: Sequence[str]) -> Floats:
        return self._embed(texts, self._network.traits.document_prompt)

    def _opening(self, query: str) -> str:
        offsets = (
            self.tokenizer.encode(query, add_special_tokens=False).offsets if len(query) > _LONGEST_QUERY / 4 else []
        )
        return query[: offsets[_LONGEST_QUERY][0]] if len(offsets) > _LONGEST_QUERY else query

    def _embed(self, texts: Sequence[str], prompt: str) -> Floats:
        vectors = np.stack(self._network.run(texts, prompt)).astype(np.float32)
        if not np.isfinite(vectors).all():  # Qdrant would store them and rank by chance
            raise ModelError(f"{self._model.name} gave a vector that is not numbers. Choose another models.encoder.")
        unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return unit
