"""The corpora of the speed trials, made once from aws-docs. Each is a folder that every system can read."""

import json
import random
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.common import CACHE
from benchmarks.speed.trial import Rows
from core.models.network import Floats
from eval.datasets import beir
from eval.datasets.dataset import load_dataset
from quoth import Quoth, Text

FOLDER = CACHE / "speed"
SAMPLE = 1000  # chunks
_NOISE = 0.3  # the length of what is added to a real vector to make a synthetic one


def chunks_of(quoth: Quoth) -> tuple[Rows, Floats]:
    generation = quoth.resolve().generation
    rows, vectors = [], []
    for document, _ in quoth.documents():
        chunks = [each.chunk for each in generation.passages_of(document.id)]
        known = generation.known_vectors(chunks)
        rows += [[document.source, chunk.model_text] for chunk in chunks]
        vectors += [np.frombuffer(known[chunk.digest], np.float32) for chunk in chunks]
    return rows, np.stack(vectors)


class Corpora:
    def __init__(self, quoth: Quoth, data: Path) -> None:
        self._dataset = load_dataset(quoth, data / "aws-docs", only_labelled=True)
        self._texts = beir.read_corpus(data / "aws-docs", [])
        self.indexed = self._dataset.quoth
        self.queries = {question.id: question.text for question in self._dataset.questions}
        self.judgements = {
            question.id: {label.source: label.grade for label in question.labels}
            for question in self._dataset.questions
        }

    @cached_property
    def real(self) -> tuple[Rows, Floats]:
        return chunks_of(self.indexed)

    def whole(self) -> Path:
        return self._write("whole", self.real[0], self._texts)

    def sample(self) -> Path:
        """Whole pages: those that the questions ask about, then seeded others."""
        sizes = {document.source: count for document, count in self.indexed.documents()}
        asked = {source for judged in self.judgements.values() for source in judged}
        others = random.Random(0).sample(sorted(sizes.keys() - asked), len(sizes.keys() - asked))
        chosen, room = set(), SAMPLE
        for source in [*sorted(asked & sizes.keys(), key=lambda source: (sizes[source], source)), *others]:
            if 0 < sizes[source] <= room:
                chosen.add(source)
                room -= sizes[source]
        rows = [row for row in self.real[0] if row[0] in chosen]
        return self._write("sample", rows, [text for text in self._texts if text.source in chosen])

    def filled(self, size: int) -> Path:
        """The real chunks, then synthetic ones: half each of two real texts, with a vector between theirs."""
        if (FOLDER / str(size) / "vectors.npy").exists():
            return FOLDER / str(size)
        (rows, real), rng = self.real, np.random.default_rng(0)
        first, second = rng.integers(len(rows), size=(2, size - len(rows)))
        words = [text.split() for _, text in rows]
        made = [
            [f"synthetic/{at // 20}", " ".join(words[a][: len(words[a]) // 2] + words[b][len(words[b]) // 2 :])]
            for at, (a, b) in enumerate(zip(first, second, strict=True))
        ]
        vectors = (real[first] + real[second]) / 2
        vectors += rng.standard_normal(vectors.shape, np.float32) * np.float32(_NOISE / real.shape[1] ** 0.5)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        folder = self._write(str(size), rows + made, [])
        np.save(folder / "vectors.npy", np.concatenate([real, vectors]))
        return folder

    def _write(self, name: str, rows: Rows, texts: Iterable[Text]) -> Path:
        folder = FOLDER / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / "chunks.json").write_text(json.dumps(rows))
        (folder / "queries.json").write_text(json.dumps(self.queries))
        for text in texts:
            (folder / "files" / text.source).parent.mkdir(parents=True, exist_ok=True)
            (folder / "files" / text.source).write_text(text.text, encoding="utf-8")
        return folder
