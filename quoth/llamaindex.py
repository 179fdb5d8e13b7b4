"""Bridges to LlamaIndex: its readers' documents in, and Quoth's search out."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import Document, NodeWithScore, QueryBundle, TextNode

from ingestion.sources.texts import Text
from quoth.library import Quoth

_NAMES = ("file_path", "url", "source", "file_name")


def as_texts(documents: Iterable[Document]) -> list[Text]:
    """Named by their metadata where possible, since most readers draw a new id at each load."""
    seen: Counter[str] = Counter()
    texts = []
    for document in documents:
        metadata = {key: str(value) for key, value in document.metadata.items() if value is not None}
        name = next((metadata[key] for key in _NAMES if metadata.get(key)), document.id_)
        seen[name] += 1  # readers give one document a page or a row
        source = name if seen[name] == 1 else f"{name}#{seen[name]}"
        fields = {key: [value] for key, value in metadata.items()}
        texts.append(Text(source, document.get_content(), metadata.get("title", ""), fields))
    return texts


class QuothRetriever(BaseRetriever):
    def __init__(self, quoth: Quoth, **options: Any) -> None:
        """`options` are those of `Quoth.search`."""
        super().__init__()
        self._quoth, self._options = quoth, options

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [
            NodeWithScore(
                node=TextNode(
                    id_=str(hit.passage.id),
                    text=hit.passage.text,
                    metadata={"source": hit.passage.source, "page": hit.passage.page},
                ),
                score=hit.score,
            )
            for hit in self._quoth.search(query_bundle.query_str, **self._options).hits
        ]
