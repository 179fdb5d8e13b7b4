"""A home in one file, and back. Indexes are left out, since the catalog rebuilds them."""

import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from sqlalchemy import update

from core.catalog import schema
from core.catalog.database import FILE_NAME, Catalog
from core.errors import QuothError, first_line
from core.system import require_space

_KEPT = ("quoth.toml", "uploads", "runs")


def back_up(home: Path, target: Path) -> None:
    """Safe while other processes write: the catalog is copied from one snapshot."""
    if not (home / FILE_NAME).exists():
        raise QuothError(f"There is nothing to back up in {home}. Check QUOTH_HOME.")
    if target.exists():
        raise QuothError(f"{target} exists already. Name a new file.")
    kept = [path for name in _KEPT for path in (home / name, *(home / name).rglob("*")) if path.is_file()]
    require_space(target.parent, 2 * sum(path.stat().st_size for path in (home / FILE_NAME, *kept)))
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".quoth-") as scratch:
        snapshot, draft = Path(scratch, FILE_NAME), Path(scratch, "backup.zip")
        try:
            _copy_database(home / FILE_NAME, snapshot)
        except sqlite3.DatabaseError as error:
            raise QuothError(f"Cannot copy the catalog: {first_line(error)}. Check its disk.") from error
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(snapshot, FILE_NAME)
            for path in filter(Path.exists, kept):
                archive.write(path, path.relative_to(home))
        draft.chmod(0o600)
        draft.rename(target)


def restore(home: Path, source: Path, *, replace: bool = False) -> None:
    """Nothing in the home changes until the whole backup has been unpacked and checked."""
    if not replace and _holds_collections(home):
        raise QuothError(f"{home} holds collections. Restore into another QUOTH_HOME, or replace them with --force.")
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=home, prefix="restoring-") as scratch:
        unpacked = Path(scratch)
        _unpack(source, unpacked)
        with closing(Catalog(unpacked)) as catalog, catalog.write() as connection:
            connection.execute(update(schema.identity).values(epoch=uuid4().hex))  # so that no index fits it
        try:
            _copy_database(unpacked / FILE_NAME, home / FILE_NAME)
        except sqlite3.OperationalError as error:
            raise QuothError(
                f"Cannot write the catalog: {first_line(error)}. Stop other jobs and try again."
            ) from error
        except sqlite3.DatabaseError:  # the old catalog is damaged, which is what backups are for
            for path in home.glob(f"{FILE_NAME}*"):
                path.unlink()
            _copy_database(unpacked / FILE_NAME, home / FILE_NAME)
        for name in _KEPT:
            if (unpacked / name).is_dir():
                shutil.copytree(unpacked / name, home / name, dirs_exist_ok=True)
            elif (unpacked / name).exists() and (replace or not (home / name).exists()):
                (unpacked / name).chmod(0o600)
                (unpacked / name).replace(home / name)


def _holds_collections(home: Path) -> bool:
    if not (home / FILE_NAME).exists():
        return False
    with closing(sqlite3.connect(home / FILE_NAME)) as connection:
        try:
            return connection.execute("SELECT 1 FROM collections").fetchone() is not None
        except sqlite3.DatabaseError:
            return True  # it may yet be mended, so it is not overwritten unasked


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            archive.getinfo(FILE_NAME)
            require_space(folder, 3 * sum(member.file_size for member in archive.infolist()))
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise QuothError(f"{source} is not a whole Quoth backup. Name a file that `quoth backup` wrote.") from error


def _copy_database(source: Path, target: Path) -> None:
    """SQLite's own way, which processes that have either file open can bear."""
    with closing(sqlite3.connect(source, timeout=120)) as old, closing(sqlite3.connect(target, timeout=120)) as new:
        old.backup(new)
