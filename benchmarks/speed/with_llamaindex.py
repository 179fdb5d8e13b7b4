"""Stock LlamaIndex on Qdrant's local mode, hybrid, with BM25 sparse vectors in place of its slower SPLADE."""

import re
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import Stemmer
from llama_index.core import StorageContext, VectorStoreIndex
from llama_index.core.schema import TextNode
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.vector_stores.qdrant import QdrantVectorStore
from qdrant_client import QdrantClient, models

from benchmarks.speed.trial import ENCODER, Rows, read_rows

_K1, _B, _AVERAGE_LENGTH = 1.5, 0.75, 192
_stemmer = Stemmer.Stemmer("english")


def _bm25(texts: list[str]) -> tuple[list[list[int]], list[list[float]]]:
    indices, values = [], []
    for text in texts:
        counts = Counter(zlib.crc32(term.encode()) for term in _stemmer.stemWords(re.findall(r"\w+", text.lower())))
        damping = _K1 * (1 - _B + _B * counts.total() / _AVERAGE_LENGTH)
        indices.append(list(counts))
        values.append([count / (count + damping) for count in counts.values()])
    return indices, values


class Trial:
    def __init__(self, folder: Path) -> None:
        self._encoder = HuggingFaceEmbedding(ENCODER, device="cpu", model_kwargs={"dtype": "float32"})
        self._store = QdrantVectorStore(
            "chunks",
            client=QdrantClient(path=str(folder)),
            enable_hybrid=True,
            sparse_doc_fn=_bm25,
            sparse_query_fn=_bm25,
            sparse_config=models.SparseVectorParams(modifier=models.Modifier.IDF),
        )

    def ingest(self, corpus: Path) -> None:
        self.fill(read_rows(corpus), None)

    def fill(self, rows: Rows, vectors: Any) -> None:
        nodes = [
            TextNode(
                text=text,
                extra_info={"source": source},
                excluded_embed_metadata_keys=["source"],
                embedding=None if vectors is None else vectors[at].tolist(),
            )
            for at, (source, text) in enumerate(rows)
        ]
        storage = StorageContext.from_defaults(vector_store=self._store)
        VectorStoreIndex(nodes, storage_context=storage, embed_model=self._encoder)
        self.open()

    def open(self) -> None:
        self.index = VectorStoreIndex.from_vector_store(self._store, embed_model=self._encoder)
        self._retriever = self.index.as_retriever(
            vector_store_query_mode="hybrid", similarity_top_k=10, sparse_top_k=10
        )

    def search(self, query: str) -> list[str]:
        return [hit.metadata["source"] for hit in self._retriever.retrieve(query)]
