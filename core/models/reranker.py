"""Scores how well passages fit a question, by reading each with it."""

from collections.abc import Sequence

from core.models.network import Model


class Reranker:
    def __init__(self, model: Model) -> None:
        self.identity = f"{model.name}@{model.revision}"
        self._network = model.network

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0, the model takes a text for relevant."""
        return [float(logits[-1]) for logits in self._network.run([(question, text) for text in texts])]
