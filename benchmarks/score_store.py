"""Keeps the models' outputs on disk, so that fitting and measuring again cost no inference."""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from benchmarks.common import CACHE
from core.home import Home
from core.models.built_in import BuiltIn
from core.models.guided import Guided
from core.models.language_model import Lane, LanguageModel
from core.models.llm import Messages
from core.models.network import Floats, Input, Model, Task
from core.models.store import ModelStore
from core.settings import Settings
from quoth import Quoth


@cache
def _store() -> sqlite3.Connection:
    store = sqlite3.connect(CACHE / "outputs.db", timeout=60, isolation_level=None)
    store.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; CREATE TABLE IF NOT EXISTS outputs (key PRIMARY KEY, value)"
    )
    return store


def _key(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()


def _recall(key: bytes) -> Any:
    row = _store().execute("SELECT value FROM outputs WHERE key = ?", [key]).fetchone()
    return pickle.loads(row[0]) if row else None


def _remember(outputs: dict[bytes, Any]) -> None:
    rows = [(key, pickle.dumps(output)) for key, output in outputs.items()]
    _store().executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", rows)


class _RememberingNetwork:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.traits, self.tokenizer = model.network.traits, model.network.tokenizer

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]:
        keys = [_key(self._model.revision, type(self._model.network).__name__, prompt, item) for item in inputs]
        if missing := {key: item for key, item in zip(keys, inputs, strict=True) if _recall(key) is None}:
            _remember(dict(zip(missing, self._model.network.run([*missing.values()], prompt), strict=True)))
        return list(map(_recall, keys))


@cache
def _remembering(store: ModelStore, task: Task, name: str) -> Model:
    model = ModelStore.load(store, task, name)
    return replace(model, network=_RememberingNetwork(model))


class _RememberingLanguageModel(LanguageModel):
    def stream(self, messages: Messages, max_tokens: int, lane: Lane = Lane.READ) -> Iterator[str]:
        """A reply is kept as far as it was read, since callers break off."""
        key, pieces = self._key(messages, max_tokens), []
        known, ended = _recall(key) or ([], False)
        yield from known
        if not ended:
            for piece in super().stream(messages, max_tokens, lane):
                pieces.append(piece)
                if len(pieces) > len(known):
                    _remember({key: (pieces, False)})
                    yield piece
            _remember({key: (pieces, True)})

    def fill_in(self, messages: Messages, form: str, max_tokens: int, lane: Lane = Lane.READ) -> Guided:
        key = _key(self._key(messages, max_tokens), form, "guided")
        if _recall(key) is None:
            _remember({key: tuple(super().fill_in(messages, form, max_tokens, lane))})
        return Guided(*_recall(key))

    def agreement(self, messages: Messages, lane: Lane = Lane.READ) -> float:
        key = self._key(messages, 0)
        if _recall(key) is None:
            _remember({key: super().agreement(messages, lane)})
        return float(_recall(key))

    def first_logits(self, messages: Messages, replies: Sequence[str], lane: Lane = Lane.READ) -> list[float]:
        key = _key(self._key(messages, 0), replies)
        if _recall(key) is None:
            _remember({key: super().first_logits(messages, replies, lane)})
        return list(_recall(key))

    def _key(self, messages: Messages, max_tokens: int) -> bytes:
        return _key(self.folder.parts[-3:], messages, max_tokens)


class _RememberingStore(ModelStore):
    def built_in(self, name: str) -> BuiltIn:
        built_in = super().built_in(name)
        built_in.runtime = _RememberingLanguageModel
        return built_in

    def load(self, task: Task, name: str, revision: str | None = None) -> Model:
        return super().load(task, name, revision) if task is Task.ENCODE else _remembering(self, task, name)


def open_remembering() -> Quoth:
    """Never for anything that is timed."""
    settings = Settings(home=CACHE)
    return Quoth(Home(settings, _RememberingStore(settings.cache, settings.models.runtime)))
