"""A generation's index in this process: a Qdrant Edge shard, which processes take turns with."""

import json
import logging
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from core.errors import first_line
from core.storage.generations import Generation
from core.storage.index.index import OPTIMIZE_AFTER, Index
from core.storage.index.lease import Lease
from core.storage.index.shard import ENGINE, Shard, copy_closed
from core.system import child_command, has_space, require_space, write_atomically

STEP = 50_000  # writes between two builds in a job; what is not built is held in memory, and read at every opening
_BATCH = 500

log = logging.getLogger("quoth")


@dataclass(frozen=True)
class _State:
    """Kept beside the shard. A shard that it does not name is rubbish."""

    shard: str
    epoch: str
    engine: str = ENGINE
    cursor: int = 0  # the last change that the shard is known to hold
    unoptimized: int = 0


class EdgeIndex(Index[Shard]):
    def __init__(self, home: Path, generation: Generation) -> None:
        self._generation = generation
        self._folder = home / "indexes" / str(generation.id)
        self._lease = lease(home, generation.id, self._close_shard)
        self._shard: Shard | None = None
        self._state = _State("", "")
        self._step = STEP
        self._is_counted = False

    def optimize(self, *, after: int = OPTIMIZE_AFTER) -> None:
        self.catch_up(building=True)
        self._build(after)
        self.catch_up()

    def close(self) -> None:
        self._lease.release()

    @contextmanager
    def _turn(self) -> Iterator[tuple[Shard, int, int]]:
        with self._lease.hold():
            shard, last_change = self._open()
            yield shard, self._state.cursor, last_change

    def _advance(self, shard: Shard, target: int) -> None:
        require_space(self._folder)
        cursor, written = self._apply(shard, self._state.cursor, _BATCH)
        self._save(replace(self._state, cursor=cursor, unoptimized=self._state.unoptimized + written))

    def _can_wait(self) -> bool:
        """On a full disk, removals can wait: a search checks its hits against the catalog."""
        return not has_space(self._folder) and self._generation.only_removals_after(self._state.cursor)

    def _build_if_due(self) -> None:
        if self._state.unoptimized >= self._step:
            self._build(self._step)

    def _build(self, after: int) -> None:
        """Builds HNSW and the keyword index on a copy in a child process, while this shard goes on answering."""
        with suppress(Timeout), FileLock(self._folder.with_suffix(".optimizing"), blocking=False):
            self._sweep("copy-*")
            copy = self._folder / f"copy-{uuid4().hex}"
            with self._lease.hold():
                self._open()
                if (copied := self._state).unoptimized < after:
                    return
                original = self._folder / copied.shard
                require_space(self._folder, 3 * sum(path.stat().st_size for path in original.rglob("*")))
                self._close_shard()
                copy_closed(original, copy)
            log.info("Building a faster index. Searches go on meanwhile.")
            if subprocess.run(child_command("core.storage.index.shard", copy), capture_output=True).returncode:
                log.warning("The faster index could not be built, so searches compare with every vector.")
                self._step = copied.unoptimized + STEP  # or every batch would try again
                self._sweep("copy-*")
                return
            with self._lease.hold():
                self._generation.log_end()
                self._close_shard()
                name = copy.rename(self._folder / f"shard-{uuid4().hex}").name
                self._save(replace(copied, shard=name, unoptimized=0))
            self._step = STEP

    def _open(self) -> tuple[Shard, int]:
        current_epoch, last_change = self._generation.log_end()
        if self._shard is None or self._state.epoch != current_epoch:
            self._close_shard()
            self._shard = self._load(current_epoch, last_change) or self._create(current_epoch)
            self._sweep("shard-*")
        if not self._is_counted and self._state.cursor == last_change and self._has_lost_points(self._shard):
            log.warning("Building the index again from the catalog: part of it is missing.")
            self._close_shard()
            self._shard = self._create(current_epoch)
            self._sweep("shard-*")
        return self._shard, last_change

    def _has_lost_points(self, shard: Shard) -> bool:
        """Edge opens a shard that lacks a segment. It can be counted only while it is level with the catalog."""
        with self._generation.catalog.read():
            self._is_counted = self._generation.log_end()[1] == self._state.cursor
            return self._is_counted and shard.count() < self._generation.count()

    def _load(self, current_epoch: str, last_change: int) -> Shard | None:
        if not (self._folder / "state.json").exists():
            return None
        try:
            self._state = state = _State(**json.loads((self._folder / "state.json").read_text()))
            if (state.epoch, state.engine) == (current_epoch, ENGINE) and state.cursor <= last_change:
                return Shard.load(self._folder / state.shard)
        except Exception as error:  # Edge raises no narrower type
            log.warning("Building the index again from the catalog: %s.", first_line(error))
        return None

    def _create(self, current_epoch: str) -> Shard:
        require_space(self._folder.parent)
        name = f"shard-{uuid4().hex}"
        shard = Shard.create(self._folder / name, self._generation.recipe.dimension)
        self._save(_State(name, current_epoch))
        return shard

    def _save(self, state: _State) -> None:
        write_atomically(self._folder / "state.json", json.dumps(asdict(state)))
        self._state = state

    def _sweep(self, pattern: str) -> None:
        for folder in self._folder.glob(pattern):
            if folder.name != self._state.shard:
                shutil.rmtree(folder, ignore_errors=True)

    def _close_shard(self) -> None:
        shard, self._shard, self._is_counted = self._shard, None, False
        if shard is not None:
            shard.close()


def lease(home: Path, generation_id: int, on_release: Callable[[], None] = lambda: None) -> Lease:
    return Lease(home / "indexes" / str(generation_id), on_release)
