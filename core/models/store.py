"""Gives each model in the fastest form that this machine can trust, exporting it on first use."""

import json
import logging
import shutil
import threading
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from core import checksums
from core.default_models import REVISIONS
from core.errors import ModelError, first_line
from core.models import hub
from core.models.built_in import BuiltIn
from core.models.network import Model, Network, Task, Traits
from core.models.onnx_network import OnnxNetwork
from core.settings import Runtime
from core.system import require_space, run_child

OUTCOME_FILE = "outcome.json"
_RECIPE = 2  # raise it when exports change, so that cached ones are made again
_WRITER_RECIPE = 2
_LOADING_ON_TORCH = threading.Lock()  # transformers changes torch's defaults while it loads

log = logging.getLogger("quoth")


class ModelStore:
    def __init__(self, cache: Path, runtime: Runtime) -> None:
        self._exports = cache / f"exports-{_RECIPE}"
        self._writers = cache / f"writers-{_WRITER_RECIPE}"
        self._built_in: dict[str, BuiltIn] = {}
        self._runtime = runtime
        self._loaded: dict[tuple[Task, str, str | None], Model] = {}
        self._locks: dict[tuple[Task, str], threading.Lock] = {}

    def load(self, task: Task, name: str, revision: str | None = None) -> Model:
        """With no `revision`: the pinned one, or the one that is already on this machine, or else the hub's latest."""
        if loaded := self._loaded.get((task, name, revision)):
            return loaded
        with self._locks.setdefault((task, name), threading.Lock()):
            if (task, name, revision) not in self._loaded:
                found = self._revision(task, name, revision or (None if hub.is_folder(name) else REVISIONS.get(name)))
                if (task, name, found) not in self._loaded:
                    self._loaded[task, name, found] = Model(name, found, self._network(task, name, found))
                self._loaded[task, name, revision] = self._loaded[task, name, found]
            return self._loaded[task, name, revision]

    def built_in(self, name: str) -> BuiltIn:
        """Nothing is fetched or loaded until it is prepared."""
        return self._built_in.setdefault(name, BuiltIn(self._writers / _folder_name(name), name))

    def _revision(self, task: Task, name: str, revision: str | None) -> str:
        exported = sorted(self._folder(task, name).glob(f"{revision or '[0-9a-f]*'}/{OUTCOME_FILE}"))
        if exported and not hub.is_folder(name):
            return exported[0].parent.name  # spares a warm start the import of the hub's client
        return hub.locate(name, revision)[1]

    def _network(self, task: Task, name: str, revision: str) -> Network:
        if self._runtime == "onnx" or (self._runtime == "auto" and not has_cuda()):
            folder = self._folder(task, name) / revision
            if not checksums.is_whole(folder):
                _export(task, name, revision, folder)
            outcome = json.loads((folder / OUTCOME_FILE).read_text())
            if "refused" not in outcome:
                return OnnxNetwork(folder, Traits(**outcome["traits"]))
            log.info("%s runs on sentence-transformers, since %s.", name, outcome["refused"])
        from core.models.torch_network import TorchNetwork

        source = hub.locate(name, revision)[0]
        try:
            with _LOADING_ON_TORCH:
                return TorchNetwork(task, source)
        except Exception as error:
            if hub.mend(name, revision):
                return self._network(task, name, revision)
            raise _unloadable(name, first_line(error)) from error

    def _folder(self, task: Task, name: str) -> Path:
        return self._exports / task / _folder_name(name)


def _folder_name(name: str) -> str:
    return quote(name.replace("/", "--"), safe="")[-120:]


def has_cuda() -> bool:
    """Asks torch, whose import takes seconds, only on machines that may have it.

    Apple's GPU is not taken unasked: ingestion and search run side by side, and two threads on it crash torch.
    """
    if not shutil.which("nvidia-smi"):
        return False
    import torch

    return bool(torch.cuda.is_available())


def _export(task: Task, name: str, revision: str, folder: Path) -> None:
    source = hub.locate(name, revision)[0]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "export.lock"):
        checksums.erase_damaged(folder, name)
        if folder.exists():
            return
        log.info("Preparing %s for this processor. This happens once and takes about half a minute.", name)
        require_space(folder.parent, 3 * sum(path.stat().st_size for path in source.rglob("*") if path.exists()))
        while cause := run_child("core.models.export", task, source, making=folder):
            if not hub.mend(name, revision):
                raise _unloadable(name, cause)


def _unloadable(name: str, cause: str) -> ModelError:
    return ModelError(f"Cannot load the model {name}: {cause}. Name one that sentence-transformers loads.")
