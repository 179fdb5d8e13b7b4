"""The folder that a backup or a restore works in. It holds a whole catalog, so it must not outlive a killed job."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from core.system import write_atomically

_LOCK, _NOTE = "copying.lock", "copying.txt"


@contextmanager
def scratch_folder(home: Path, parent: Path) -> Iterator[Path]:
    """One at a time for a home, which keeps a note of where it is."""
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    folder = parent.absolute() / f".quoth-{uuid4().hex}"
    with FileLock(home / _LOCK):
        _erase(home)
        write_atomically(home / _NOTE, json.dumps(str(folder)))
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            _erase(home)


def erase_abandoned(home: Path) -> None:
    if (home / _NOTE).exists():
        with suppress(Timeout), FileLock(home / _LOCK, blocking=False):
            _erase(home)


def _erase(home: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(Path(json.loads((home / _NOTE).read_text())), ignore_errors=True)
        (home / _NOTE).unlink()
