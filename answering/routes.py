"""Which way a question takes. A linear classifier on the encoder's vector tells, so no language model is needed."""

import hashlib
import itertools
import re
import tomllib
from contextlib import suppress
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from answering.scope import SearchScope
from core.models.encoder import Encoder
from core.models.network import Floats
from core.text.analyzer import document_terms

_FILE = Path(__file__).with_name("routes.toml")
_FILLINGS = 2  # of each example that has room for a subject
_LEAST_CHANCE = 0.5


class Route(StrEnum):
    PASSAGES = "passages"
    TABLE = "table"  # it needs many rows
    INVENTORY = "inventory"
    SIZE = "size"
    MENTIONS = "mentions"
    SUMMARY = "summary"
    CHANGES = "changes"

    @property
    def examples(self) -> list[str]:
        return list(tomllib.loads(_text())["examples"][self])

    @property
    def terms(self) -> set[str]:
        """Those with which it is asked for. The other words of a question are its subject."""
        return _terms(self)


def route_of(scope: SearchScope, question: str) -> Route:
    weights = _weights(scope.encoder, scope.workspace.settings.cache)
    odds = np.exp(weights @ np.append(scope.encoder.embed_query(question), 1))
    return list(Route)[odds.argmax()] if odds.max() >= _LEAST_CHANCE * odds.sum() else Route.PASSAGES


@cache
def _text() -> str:
    return _FILE.read_text(encoding="utf-8")


@cache
def _terms(route: Route) -> set[str]:
    return {term for word in re.findall(r"[a-z]+", " ".join(route.examples).lower()) for term in document_terms(word)}


@lru_cache(maxsize=4)
def _weights(encoder: Encoder, folder: Path) -> Floats:
    """Fitting takes seconds, so it is done once for each encoder."""
    path = (
        folder
        / f"routes-{hashlib.sha256(f'{encoder.name} {encoder.revision} {_text()}'.encode()).hexdigest()[:16]}.npy"
    )
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path))
    weights = _fitted(encoder)
    with suppress(OSError), NamedTemporaryFile(dir=folder, delete=False) as file:
        np.save(file, weights)
        file.close()
        Path(file.name).replace(path)
    return weights


def _fitted(encoder: Encoder) -> Floats:
    from sklearn.linear_model import LogisticRegression

    subjects = itertools.cycle(tomllib.loads(_text())["subjects"])
    examples = [(example, at) for at, route in enumerate(Route) for example in route.examples]
    labelled = {example.replace("{}", next(subjects)): at for example, at in examples for _ in range(_FILLINGS)}
    vectors = encoder.embed_queries(list(labelled))
    mean = vectors.mean(axis=0)
    spread = (vectors - mean).std()  # encoders differ in scale
    model = LogisticRegression(C=0.1, max_iter=1000).fit((vectors - mean) / spread, list(labelled.values()))
    return np.column_stack([model.coef_ / spread, model.intercept_ - model.coef_ @ mean / spread])
