"""Spreads parsing and embedding over a Ray cluster. Its workers run what the local ones do, and store nothing."""

import logging
import os
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from core.config import load_settings
from core.documents import Parsed
from core.errors import QuothError, UsageError, first_line
from core.models.network import Floats, Input, Model, Task
from core.models.store import ModelStore
from core.settings import IngestSettings, Runtime, Settings
from core.system import batches
from ingestion.parsers import Parsers

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
try:
    import ray
except ImportError:
    raise QuothError("--ray needs Ray. Install Quoth with its `ray` extra.") from None

_TEXTS_A_TASK = 8
_GPU_SHARE = 0.25
_RETRIES = 3  # of a task whose worker or machine is lost


@contextmanager
def connected(address: str) -> Iterator[None]:
    try:
        head = urlsplit(address if "://" in address else f"//{address}")
        if not (head.hostname and head.port):
            raise ValueError
        # Ray itself goes on trying for a quarter of an hour.
        socket.create_connection((head.hostname, head.port), timeout=10).close()
        # Ray has its workers import from the working folder, which may hold someone else's `core.py`.
        with tempfile.TemporaryDirectory() as empty, chdir(empty):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except ValueError:
        raise UsageError(f"'{address}' is not the address of a Ray cluster. Write it as host:port.") from None
    except (OSError, RuntimeError) as error:
        raise QuothError(f"Cannot use Ray at {address}: {first_line(error)}. Check `ray status` there.") from error
    try:
        yield
    finally:
        ray.shutdown()


class ClusterParsers(Parsers):
    """Files travel as bytes, so the cluster needs no sight of them."""

    def __init__(self, settings: IngestSettings) -> None:
        super().__init__(settings, _cluster_cores())
        self._settings = settings

    def parse(self, name: str, content: bytes) -> Parsed:
        parsed: Parsed = _run(_parse, [(self._settings, name, content)])[0]
        return parsed


class ClusterModels(ModelStore):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.cache, settings.models.runtime)
        self._spread = cache(self._spread_encoder)

    def load(self, task: Task, name: str, revision: str | None = None) -> Model:
        return self._spread(name, revision) if task is Task.ENCODE else super().load(task, name, revision)

    def _spread_encoder(self, name: str, revision: str | None) -> Model:
        model = super().load(Task.ENCODE, name, revision)
        return replace(model, network=_ClusterNetwork(model, self._runtime), at_once=_cluster_cores())


class _ClusterNetwork:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self.traits, self.tokenizer = model.network.traits, model.network.tokenizer
        self._identity = (runtime, model.name, model.revision)

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]:
        calls = [(*self._identity, batch, prompt) for batch in batches(inputs, _TEXTS_A_TASK)]
        return [vector for vectors in _run(_embed, calls) for vector in vectors]


def _cluster_cores() -> int:
    resources: dict[str, float] = ray.cluster_resources()
    return max(int(resources.get("CPU", 0)), 1)


def _run(work: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[Any]:
    task = _task(work)
    try:
        return ray.get([task.remote(*arguments) for arguments in calls])
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), QuothError):
            raise cause from None
        raise QuothError(
            f"The Ray cluster failed: {first_line(cause or error)}. Check that each node has this version of Quoth, "
            "and run this again to go on."
        ) from error


@cache
def _task(work: Callable[..., Any]) -> Any:
    """Ray shows a task only the GPU of which it has a share. With no share, each would take the first."""
    resources: dict[str, float] = ray.cluster_resources()
    share = _GPU_SHARE if work is _embed and resources.get("GPU") else 0
    return ray.remote(num_cpus=1, num_gpus=share, max_retries=_RETRIES, max_calls=0)(work)


def _parse(settings: IngestSettings, name: str, data: bytes) -> Parsed:
    return _own_parser(settings).parse(name, data)


def _embed(runtime: Runtime, name: str, revision: str, texts: Sequence[Input], prompt: str) -> list[Floats]:
    network = _own_models(runtime).load(Task.ENCODE, name, revision).network
    return [network.run([text], prompt)[0] for text in texts]  # one at a time, since a task has one core


@cache
def _own_parser(settings: IngestSettings) -> Parsers:
    return Parsers(settings, at_once=1)


@cache
def _own_models(runtime: Runtime) -> ModelStore:
    return ModelStore(load_settings().cache, runtime)
