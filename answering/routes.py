"""Which way a question takes. A linear classifier on its vector and its words tells, with no language model."""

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
from core.errors import QuothError
from core.models.encoder import Encoder
from core.models.network import Floats
from core.text.analyzer import document_terms

_FILE = Path(__file__).with_name("routes.toml")
_FILLINGS = 2  # of each example that has room for a subject
_LEAST_CHANCE = 0.5
_A_WORD = 10  # in standard deviations of a vector's numbers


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
        """The terms with which the route is asked for. The other words of a question are its subject."""
        return _terms(self)


def route_of(scope: SearchScope, question: str) -> Route:
    try:
        weights = _weights(scope.encoder, scope.models.cache)
        odds = np.exp(weights @ np.hstack([scope.encoder.embed_query(question), _bag(question), 1]))
    except QuothError:  # a search by keywords works without the encoder, and any other will name the cause
        return Route.PASSAGES
    return list(Route)[odds.argmax()] if odds.max() >= _LEAST_CHANCE * odds.sum() else Route.PASSAGES


@cache
def _text() -> str:
    return _FILE.read_text(encoding="utf-8")


@cache
def _terms(route: Route) -> set[str]:
    return _terms_in(" ".join(route.examples))


def _terms_in(text: str) -> set[str]:
    return {term for word in re.findall(r"[a-z]+", text.lower()) for term in document_terms(word)}


@cache
def _vocabulary() -> list[str]:
    return sorted(set().union(*map(_terms, Route)))


def _bag(text: str) -> Floats:
    """The encoder hears mostly a question's subject, while a single word such as "mention" may decide its route."""
    return _A_WORD * np.isin(_vocabulary(), list(_terms_in(text))).astype(np.float32)


@lru_cache(maxsize=4)
def _weights(encoder: Encoder, folder: Path) -> Floats:
    """Fitting takes seconds, so it is done once for each encoder."""
    digest = hashlib.sha256(f"{encoder.name} {encoder.revision} {_vocabulary()} {_text()}".encode()).hexdigest()
    path = folder / f"routes-{digest[:16]}.npy"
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
    filled = {
        example.replace("{}", next(subjects)): (example, at) for example, at in examples for _ in range(_FILLINGS)
    }
    vectors = encoder.embed_queries(list(filled))
    mean = vectors.mean(axis=0)
    spread = (vectors - mean).std()  # encoders differ in scale
    features = np.hstack([(vectors - mean) / spread, [_bag(example) for example, _ in filled.values()]])
    model = LogisticRegression(C=0.1, max_iter=2000).fit(features, [at for _, at in filled.values()])
    of_vector, of_words = np.hsplit(model.coef_, [len(mean)])
    return np.column_stack([of_vector / spread, of_words, model.intercept_ - of_vector @ mean / spread])
