"""Keeps the models' outputs on disk, so that fitting and measuring again cost no inference."""

import hashlib
import pickle
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from benchmarks.common import CACHE, open_quoth
from core.models.network import Floats, Input, Model, Task
from core.models.store import ModelStore
from quoth import Quoth


class _RememberingNetwork:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.traits, self.tokenizer = model.network.traits, model.network.tokenizer
        self._store = sqlite3.connect(CACHE / "outputs.db", timeout=60, isolation_level=None)
        self._store.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS outputs (key PRIMARY KEY, value)"
        )

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]:
        keys = [hashlib.sha256(ascii((self._model.revision, prompt, item)).encode()).digest() for item in inputs]
        lookup = "SELECT value FROM outputs WHERE key = ?"
        known = {key: row[0] for key in keys if (row := self._store.execute(lookup, [key]).fetchone())}
        missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in known}
        if missing:
            new = dict(
                zip(missing, map(pickle.dumps, self._model.network.run([*missing.values()], prompt)), strict=True)
            )
            self._store.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", new.items())
            known |= new
        return [pickle.loads(known[key]) for key in keys]


@cache
def _remembering(store: ModelStore, task: Task, name: str) -> Model:
    model = ModelStore.load(store, task, name)
    return replace(model, network=_RememberingNetwork(model))


class _RememberingStore(ModelStore):
    def load(self, task: Task, name: str, revision: str | None = None) -> Model:
        return super().load(task, name, revision) if task is Task.ENCODE else _remembering(self, task, name)


def open_remembering() -> Quoth:
    """Never for anything that is timed."""
    quoth = open_quoth()
    quoth.workspace.models = _RememberingStore(quoth.settings.cache, quoth.settings.models.runtime)
    return quoth
