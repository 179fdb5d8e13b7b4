"""Keeps one generation's shard in step with the catalog, from whichever process uses it."""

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

from core.catalog import chunks, collections
from core.catalog.collections import Generation
from core.catalog.database import Catalog, epoch
from core.errors import first_line
from core.index.lease import Lease
from core.index.points import changed_points
from core.index.shard import ENGINE, Shard, copy_closed
from core.system import child_command, has_space, require_space, write_atomically

# Both count writes of points. A new chunk is written twice: by keyword, and then with its dense vector.
OPTIMIZE_AFTER = 20_000  # at the end of a job; below it, comparing with each vector takes a few milliseconds
STEP = 50_000  # during one, since what is not built is held in memory and read again whenever the shard opens
_BATCH = 500

log = logging.getLogger("quoth")


class RetiredError(Exception):
    """A reindex or a removal ended this generation after the caller looked it up."""


@dataclass(frozen=True)
class _State:
    """Kept beside the shard. A shard that it does not name is rubbish."""

    shard: str
    epoch: str
    engine: str = ENGINE
    cursor: int = 0  # the last change that the shard is known to hold
    unoptimized: int = 0


class Index:
    def __init__(self, catalog: Catalog, home: Path, generation: Generation) -> None:
        self._catalog = catalog
        self._generation = generation
        self._folder = home / "indexes" / str(generation.id)
        self._lease = lease(home, generation.id, self._close_shard)
        self._shard: Shard | None = None
        self._state = _State("", "")
        self._step = STEP
        self._is_counted = False

    @contextmanager
    def current(self) -> Iterator[Shard]:
        """The shard, with every change that was committed before this call."""
        target = None
        while True:
            with self._lease.hold():  # taken anew for each batch, so that others get their turns
                shard, last_change = self._open()
                target = last_change if target is None else target
                if self._state.cursor >= target or self._can_do_without_writing():
                    yield shard
                    return
                self._apply_batch(shard)

    def catch_up(self) -> None:
        with self.current():
            pass

    def keep_up(self) -> None:
        _, target = self._look_up()
        while True:
            with self._lease.hold():
                shard, _ = self._open()
                if self._state.cursor < target:
                    self._apply_batch(shard)
            if self._state.unoptimized >= self._step:
                self._build(self._step)
            if self._state.cursor >= target:
                return

    def optimize(self, *, after: int = OPTIMIZE_AFTER) -> None:
        self.keep_up()
        self._build(after)
        self.catch_up()

    def close(self) -> None:
        self._lease.release()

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
            if subprocess.run(child_command("core.index.shard", copy), capture_output=True).returncode:
                log.warning("The faster index could not be built, so searches compare with every vector.")
                self._step = copied.unoptimized + STEP  # or every batch would try again
                self._sweep("copy-*")
                return
            with self._lease.hold():
                self._look_up()
                self._close_shard()
                name = copy.rename(self._folder / f"shard-{uuid4().hex}").name
                self._save(replace(copied, shard=name, unoptimized=0))
            self._step = STEP

    def _look_up(self) -> tuple[str, int]:
        """The catalog's epoch and its last change."""
        with self._catalog.read() as connection:
            if self._generation.id not in collections.generation_ids(connection):
                raise RetiredError
            return epoch(connection), chunks.last_change(connection, self._generation.id)

    def _open(self) -> tuple[Shard, int]:
        current_epoch, last_change = self._look_up()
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
        with self._catalog.read() as connection:
            if chunks.last_change(connection, self._generation.id) != self._state.cursor:
                return False
            self._is_counted = True
            return shard.count() < chunks.count(connection, self._generation.id)

    def _can_do_without_writing(self) -> bool:
        """On a full disk, removals can wait: a search checks its hits against the catalog."""
        if has_space(self._folder):
            return False
        with self._catalog.read() as connection:
            return chunks.only_removals_after(connection, self._generation.id, self._state.cursor)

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

    def _apply_batch(self, shard: Shard) -> None:
        require_space(self._folder)
        changed = changed_points(self._catalog, self._generation, self._state.cursor, _BATCH)
        if not changed:
            raise RetiredError
        shard.write(changed.points, changed.deleted)
        unoptimized = self._state.unoptimized + len(changed.points)
        self._save(replace(self._state, cursor=changed.cursor, unoptimized=unoptimized))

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
