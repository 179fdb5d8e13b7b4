"""Notices damage to the models in the cache, so that they can be made again."""

import json
import logging
import shutil
import zlib
from pathlib import Path

from core.errors import ModelError

_FILE = "checksums.json"

log = logging.getLogger("quoth")


def record(folder: Path) -> None:
    (folder / _FILE).write_text(json.dumps({path.name: _crc(path) for path in folder.iterdir() if path.is_file()}))


def is_whole(folder: Path) -> bool:
    try:
        recorded = json.loads((folder / _FILE).read_text())
        return all(_crc(folder / name) == crc for name, crc in recorded.items())
    except (OSError, ValueError):
        return False


def erase_damaged(folder: Path, name: str) -> None:
    """The caller holds the lock under which the folder is made."""
    if folder.exists() and not is_whole(folder):
        log.warning("The cached copy of %s is damaged or incomplete, so it is made again.", name)
        try:
            shutil.rmtree(folder)
        except OSError as error:
            raise ModelError(f"{folder} is damaged and cannot be replaced: {error.strerror}. Delete it.") from error


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            crc = zlib.crc32(piece, crc)
    return crc
