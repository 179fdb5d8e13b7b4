"""Models that read two texts together: whether one fits the other, or follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.errors import ModelError
from core.models.network import Model


class Reranker:
    def __init__(self, model: Model) -> None:
        self._network = model.network

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0, the model takes a text for relevant."""
        return [float(logits[-1]) for logits in self._network.run([(question, text) for text in texts])]


@dataclass(frozen=True)
class Inference:
    """Probabilities. What they leave over is for "the premise does not say"."""

    entailed: float
    contradicted: float


class Entailment:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._network = model.network
        labels = [label.lower() for label in model.network.traits.labels]
        if not {"entailment", "contradiction"}.issubset(labels):
            raise ModelError(f"{model.name} has no entailment and contradiction labels. Choose another models.checker.")
        self._columns = [labels.index("entailment"), labels.index("contradiction")]

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Each pair is a premise and a claim."""
        odds = [np.exp(logits - logits.max()) for logits in self._network.run(pairs)]
        return [Inference(*(each / each.sum())[self._columns].tolist()) for each in odds]
