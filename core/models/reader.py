"""Finds the words of a passage that answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.models.network import Floats, Model

_LONGEST_ANSWER = 60  # tokens


@dataclass(frozen=True)
class Reading:
    start: int
    end: int
    margin: float  # by how much these words beat "this passage has no answer"


class Reader:
    def __init__(self, model: Model) -> None:
        self._network = model.network

    def read(self, question: str, passages: Sequence[tuple[str, int]]) -> list[Reading | None]:
        """A passage is a text and the offset from which it may answer; what stands before only informs."""
        outputs = self._network.run([(question, text) for text, _ in passages])
        return [
            self._best_span(question, text, offset, logits)
            for (text, offset), logits in zip(passages, outputs, strict=True)
        ]

    def _best_span(self, question: str, text: str, offset: int, logits: Floats) -> Reading | None:
        encoding = self._network.tokenizer.encode(question, text)
        offsets = encoding.offsets
        allowed = [
            at
            for at, (sequence, (start, end)) in enumerate(zip(encoding.sequence_ids, offsets, strict=True))
            if sequence == 1 and start >= offset and text[start:end].strip()
        ]
        if not allowed:
            return None
        scores = logits[allowed, 0][:, None] + logits[allowed, 1][None, :]
        possible = np.triu(np.tril(np.ones_like(scores, dtype=bool), _LONGEST_ANSWER))
        first, last = np.unravel_index(np.where(possible, scores, -np.inf).argmax(), scores.shape)
        margin = float(scores[first, last] - logits[0].sum())
        return Reading(offsets[allowed[first]][0], offsets[allowed[last]][1], margin)
