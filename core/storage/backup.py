"""A home and its catalog in one file, and back. Indexes are left out, since the catalog rebuilds them."""

import logging
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing, suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import tomlkit
from sqlalchemy import delete, select, update

from core.config import unusable_settings
from core.errors import QuothError, first_line
from core.settings import CatalogSettings
from core.storage import uploads
from core.storage.catalog import schema
from core.storage.catalog.database import Catalog, next_epoch
from core.storage.catalog.integrity import find_damage
from core.storage.catalog.sqlite import FILE_NAME, passing_remedy
from core.storage.catalog.transfer import copy_rows
from core.storage.scratch import scratch_folder
from core.storage.tokens import Tokens
from core.system import require_space
from core.text.words import counted

_SETTINGS = "quoth.toml"
_FOLDERS = (f"{uploads.FOLDER}/waiting", "runs")
_PLACES = ("home", "cache", "catalog", "qdrant")  # the settings that say where data is kept
_IN_HOME = CatalogSettings()

log = logging.getLogger("quoth")


def back_up(home: Path, target: Path, storage: CatalogSettings = _IN_HOME) -> None:
    """Safe while other processes write: the catalog is copied from one snapshot, always as SQLite."""
    if not storage.url and not (home / FILE_NAME).exists():
        raise QuothError(f"There is nothing to back up in {home}. Check QUOTH_HOME.")
    if target.exists():
        raise QuothError(f"{target} exists already. Name a new file.")
    require_space(target.parent, 0 if storage.url else 2 * (home / FILE_NAME).stat().st_size)
    with scratch_folder(home, target.parent) as snapshot:
        draft = snapshot / "backup.zip"
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            # Before the snapshot, or an upload that is read meanwhile would be in neither.
            for path in (home / _SETTINGS, *(path for name in _FOLDERS for path in (home / name).rglob("*"))):
                with suppress(FileNotFoundError):
                    archive.write(path, path.relative_to(home))
            _take_snapshot(home, storage, snapshot)
            with closing(Catalog(snapshot)) as copy:
                _pack_uploads(archive, uploads.open_store(home, storage, copy), copy)
            archive.write(snapshot / FILE_NAME, FILE_NAME)
        draft.chmod(0o600)
        draft.rename(target)


def restore(home: Path, source: Path, storage: CatalogSettings = _IN_HOME, *, replace: bool = False) -> None:
    """Nothing changes until the whole backup has been unpacked and checked."""
    if not replace and not storage.url and _holds_collections(home):
        raise QuothError(f"{home} holds collections. Restore into another QUOTH_HOME, or replace them with --force.")
    with scratch_folder(home, home) as unpacked:
        _unpack(source, unpacked)
        if damage := find_damage(unpacked / FILE_NAME):
            raise QuothError(f"The catalog in {source} is damaged ({damage}), so nothing changed. Try an older backup.")
        with closing(Catalog(unpacked)) as backup:
            if storage.url:
                _restore_rows(backup, home, storage, unpacked, replace)
            else:
                _restore_file(backup, home, storage, unpacked)
        for name in _FOLDERS:
            if (unpacked / name).is_dir():
                shutil.copytree(unpacked / name, home / name, dirs_exist_ok=True)
        if (unpacked / _SETTINGS).exists() and (replace or not (home / _SETTINGS).exists()):
            _restore_settings(unpacked / _SETTINGS, home / _SETTINGS)


def _take_snapshot(home: Path, storage: CatalogSettings, folder: Path) -> None:
    if storage.url:
        with closing(Catalog(home, storage.url)) as live, closing(Catalog(folder)) as copy:
            copy_rows(live, copy)
        return
    try:
        _copy_database(home / FILE_NAME, folder / FILE_NAME)
    except sqlite3.DatabaseError as error:
        remedy = passing_remedy(error) or "Check its disk."
        raise QuothError(f"Cannot copy the catalog: {first_line(error)}. {remedy}") from error
    if damage := find_damage(folder / FILE_NAME):
        raise QuothError(
            f"{home / FILE_NAME} is damaged ({damage}), so no backup was written. "
            "Bring back an earlier one with `quoth restore --force`."
        )


def _pack_uploads(archive: zipfile.ZipFile, store: uploads.Store, catalog: Catalog) -> None:
    missing = 0
    for sha256 in sorted(uploads.in_use(catalog)):
        if kept := store.find(sha256):
            archive.writestr(f"{uploads.FOLDER}/{sha256}", kept.read_bytes())
        else:
            missing += 1
    if missing:
        log.warning(
            "The backup has the text but not the file of %s. Check catalog.uploads.", counted(missing, "upload")
        )


def _unpack_uploads(unpacked: Path, store: uploads.Store) -> None:
    for path in (unpacked / uploads.FOLDER).glob("[0-9a-f]" * 64):
        store.put(path.name, path)


def _restore_rows(backup: Catalog, home: Path, storage: CatalogSettings, unpacked: Path, replace: bool) -> None:
    """One transaction, so other hosts answer from the old state until the new one is whole."""
    with closing(Catalog(home, storage.url)) as catalog, uploads.keeping(catalog), catalog.write():
        if not replace and catalog.rows(select(schema.collections)):
            raise QuothError(
                f"{catalog.backend.name} holds collections. Restore into an empty database, or replace them, "
                "for every host, with --force."
            )
        _unpack_uploads(unpacked, uploads.open_store(home, storage, catalog))
        replaced = catalog.epoch()
        Tokens(backup).keep_refusals(Tokens(catalog))
        copy_rows(backup, catalog)
        _take_over(catalog, replaced)


def _restore_file(backup: Catalog, home: Path, storage: CatalogSettings, unpacked: Path) -> None:
    _take_over(backup, _epoch_in(home))
    if (home / FILE_NAME).exists():
        try:
            with closing(Catalog(home)) as present:
                Tokens(backup).keep_refusals(Tokens(present))
        except QuothError:
            log.warning("The present catalog cannot be read, so tokens are as in the backup. See `quoth token list`.")
    try:
        _copy_database(unpacked / FILE_NAME, home / FILE_NAME)
    except sqlite3.OperationalError as error:
        remedy = passing_remedy(error) or "Stop other jobs and try again."
        raise QuothError(f"Cannot write the catalog: {first_line(error)}. {remedy}") from error
    except sqlite3.DatabaseError:  # the old catalog is damaged, which is what backups are for
        for path in home.glob(f"{FILE_NAME}*"):
            path.unlink()
        _copy_database(unpacked / FILE_NAME, home / FILE_NAME)
    _unpack_uploads(unpacked, uploads.open_store(home, storage, backup))


def _take_over(restored: Catalog, replaced: str) -> None:
    """Gives it what the replaced catalog owned, and nothing of the one that was backed up, which may live on."""
    restored.change(update(schema.identity).values(epoch=next_epoch(replaced)))
    restored.change(delete(schema.sign_ins))  # they may have been ended since


def _restore_settings(saved: Path, present: Path) -> None:
    """The home goes on keeping its data where it does now, and takes no setting that would stop every command."""
    try:
        settings = tomlkit.parse(saved.read_text(encoding="utf-8-sig"))
        own = tomlkit.parse(present.read_text(encoding="utf-8-sig")).unwrap() if present.exists() else {}
    except ValueError as error:
        log.warning("%s was not restored, since it or the backup's is not TOML: %s.", present, first_line(error))
        return
    for section in _PLACES:
        settings.pop(section, None)
        if section in own:
            settings[section] = own[section]
    for *sections, key in unusable_settings(settings.unwrap()):
        del reduce(getitem, sections, settings)[key]
        log.warning("The setting %s was not restored, since this Quoth cannot use it.", ".".join([*sections, key]))
    saved.chmod(0o600)
    saved.write_text(tomlkit.dumps(settings), encoding="utf-8")
    saved.replace(present)


def _holds_collections(home: Path) -> bool:
    try:
        return bool(_read_file(home, "SELECT 1 FROM collections"))
    except sqlite3.DatabaseError:
        return True  # it may yet be mended, so it is not overwritten unasked


def _epoch_in(home: Path) -> str:
    try:
        return _read_file(home, "SELECT epoch FROM identity")
    except sqlite3.DatabaseError:
        return ""


def _read_file(home: Path, query: str) -> str:
    """Past `Catalog`, which would make or migrate the file."""
    if not (home / FILE_NAME).exists():
        return ""
    with closing(sqlite3.connect(home / FILE_NAME)) as connection:
        row = connection.execute(query).fetchone()
    return str(row[0]) if row else ""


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
