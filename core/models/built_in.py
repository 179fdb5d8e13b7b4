"""The built-in language model: fetched and converted once, loaded once, and lent to one question at a time."""

import logging
import math
import shutil
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from core import checksums
from core.background import POLL_SECONDS, Progress, in_background, raise_if_stopped, silent
from core.default_models import REVISIONS
from core.errors import ModelError, QuothError, first_line
from core.models import download, hub
from core.models.language_model import LanguageModel
from core.system import free_memory, require_space, run_child

# Shares of the download's size. While it is converted, the disk holds all of that size once more.
_CONVERTED_SHARE = 0.64
_MEMORY_SHARE = 0.55  # to convert it or to run it
_RETRY_SECONDS = 300
_LOADING_SECONDS = 30
_STARTING = "starting"
_UNMARKED = "707f574c62054322f6b5b04b6d075f0a8f05e0f0"  # the one pinned revision that its folder does not name

log = logging.getLogger("quoth")


class BuiltIn:
    def __init__(self, shelf: Path, name: str) -> None:
        """`shelf` is this model's own folder in the cache."""
        self.name = name
        self.runtime = LanguageModel
        self._shelf = shelf
        self._folder: Path | None = None
        self._model: LanguageModel | None = None
        self._preparing = threading.Lock()
        self._background: threading.Thread | None = None  # with one, questions do not wait for a download
        self._doing = _STARTING
        self._failure, self._failed_at = "", -math.inf
        self._queue: deque[object] = deque()
        self._queue_moved = threading.Condition()

    @property
    def absence(self) -> str:
        """Why a question would not get the model now. Empty if it would, if need be after waiting for it."""
        if self._model or not (self._failure or self._is_fetching):
            return ""
        return self._failure or f"The built-in model is not ready yet ({self._doing})."

    def fetch(self, progress: Progress = silent) -> Path | None:
        """Waits until the converted model is on the disk, or `absence` says why not."""
        with self._preparing, self._noting_failure():
            if self._may_try and not self._folder:
                self._folder = self._converted(progress)
        return self._folder if self._may_try else None

    def prepare(self, progress: Progress = silent) -> None:
        """The same, until it is loaded."""
        if not self._model and (folder := self.fetch(progress)):
            with self._preparing, self._noting_failure():
                self._model = self._model or self._load(folder)

    def prepare_in_background(self, progress: Progress = silent) -> None:
        def work() -> None:
            failed_at = self._failed_at
            self.prepare(progress)
            if self._failed_at != failed_at:
                log.warning("%s Answers are quoted instead.", self._failure)

        if not (self._model or (self._background and self._background.is_alive())) and self._may_try:
            self._background = in_background(work)

    @contextmanager
    def turn(self) -> Iterator[LanguageModel | None]:
        """The model, after all who asked before. None while there is an `absence`."""
        if self._background:
            self.prepare_in_background()
            if self._doing == _STARTING and any(self._shelf.glob("converted*")):  # it is only being checked and loaded
                self._background.join(_LOADING_SECONDS)
        if not self.absence or not self._background:
            self.prepare()
        if not self._model:
            yield None
            return
        ticket = object()
        try:
            with self._queue_moved:
                self._queue.append(ticket)
                while self._queue[0] is not ticket:
                    raise_if_stopped()
                    self._queue_moved.wait(POLL_SECONDS)
            yield self._model
        finally:
            with self._queue_moved:
                self._queue.remove(ticket)
                self._queue_moved.notify_all()

    @property
    def _is_fetching(self) -> bool:
        return bool(self._background) and not self._folder

    @property
    def _may_try(self) -> bool:
        return time.monotonic() >= self._failed_at + _RETRY_SECONDS

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        self._failure = "" if self._may_try else self._failure
        try:
            yield
        except (QuothError, OSError) as error:
            self._failure = f"The built-in model cannot be used. {first_line(error)}."
            self._failed_at = time.monotonic()

    def _converted(self, progress: Progress) -> Path:
        own_folder, revision = hub.locate(self.name) if hub.is_folder(self.name) else (None, REVISIONS.get(self.name))
        folder = self._shelf / ("converted" if revision in (None, _UNMARKED) else f"converted-{revision}")
        if checksums.is_whole(folder):
            return folder
        self._shelf.mkdir(parents=True, exist_ok=True)
        with self._alone():
            checksums.erase_damaged(folder, self.name)
            if not folder.exists():
                source = own_folder or hub.cached_language_model(self.name) or self._download(progress)
                self._require_room(_size(source))
                self._doing = "converting it"
                log.info("Converting %s to 4 bits. This happens once and takes about a minute.", self.name)
                if cause := run_child("core.models.writer_export", source, making=folder):
                    raise ModelError(f"{self.name} cannot be converted: {cause}. Choose another models.writer")
                self._erase_downloads()
        return folder

    @contextmanager
    def _alone(self) -> Iterator[None]:
        lock = FileLock(self._shelf / "preparing.lock")
        with suppress(Timeout):
            lock.acquire(blocking=False)
        if not lock.is_locked:
            self._doing = "another Quoth process is preparing it"
            log.info("Waiting for another Quoth process, which is preparing %s.", self.name)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _download(self, progress: Progress) -> Path:
        def report(stage: str, done: int, total: int | None) -> None:
            self._doing = f"{done:,} of {total or 0:,} MB downloaded"
            progress(stage, done, total)

        with self._explained_download():
            revision, files = download.list_files(self.name)
        folder, size = self._shelf / f"download-{revision}", sum(file.size for file in files)
        self._erase_downloads(but=folder)
        self._require_room(size, to_download=size - download.bytes_held(files, folder))
        log.info(
            "Fetching the built-in model, %s: %.1f GB once, of which %.1f GB stays. "
            'To do without it, set answer.writer to "quote".',
            *(self.name, size / 1e9, size * _CONVERTED_SHARE / 1e9),
        )
        with self._explained_download():
            download.download(files, folder, report)
        return folder

    @contextmanager
    def _explained_download(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub's client raises a dozen unrelated types
            raise ModelError(
                f"{self.name} cannot be downloaded: {first_line(error)[:120]}. Check the network and models.writer"
            ) from error

    def _erase_downloads(self, but: Path | None = None) -> None:
        for folder in set(self._shelf.glob("download-*")) - {but}:
            shutil.rmtree(folder)

    def _require_room(self, size: int, to_download: int = 0) -> None:
        _require_memory(size * _MEMORY_SHARE)
        require_space(self._shelf, to_download + size)

    def _load(self, folder: Path) -> LanguageModel:
        _require_memory(_size(folder) / _CONVERTED_SHARE * _MEMORY_SHARE)
        try:
            return self.runtime(folder)
        except Exception as error:  # the runtime and the tokenizer raise no narrower type
            raise ModelError(f"Delete {folder}, which does not load: {first_line(error)}") from error


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for pattern in ("*.safetensors", "*.data") for path in folder.glob(pattern))


def _require_memory(needed: float) -> None:
    if (free := free_memory()) < needed:
        raise ModelError(f"It needs {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free")
