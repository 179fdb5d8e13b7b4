"""txtai with hybrid search, and with its texts stored, as the others have them."""

from pathlib import Path
from typing import Any

import numpy as np
from txtai import Embeddings

from benchmarks.speed.trial import ENCODER, Rows, read_rows


class Trial:
    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        options = {"path": ENCODER, "hybrid": True, "content": True, "gpu": False, "vectors": {"dtype": "float32"}}
        self._index = Embeddings(None if folder.exists() else options)

    def ingest(self, corpus: Path) -> None:
        self._add(read_rows(corpus))

    def fill(self, rows: Rows, vectors: Any) -> None:
        known = {text: at for at, (_, text) in enumerate(rows)}
        self._index.model.encode = lambda texts, *_: np.array(vectors[[known[text] for text in texts]])
        self._add(rows)

    def open(self) -> None:
        self._index.load(self._folder)

    def search(self, query: str) -> list[str]:
        return [hit["id"].rpartition("#")[0] for hit in self._index.search(query, 10)]

    def _add(self, rows: Rows) -> None:
        self._index.index((f"{source}#{at}", text, None) for at, (source, text) in enumerate(rows))
        self._index.save(self._folder)
