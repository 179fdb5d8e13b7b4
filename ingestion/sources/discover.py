"""Walks a folder for the files to read, and says why it leaves out the others."""

import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from core.errors import UnreadableError, cannot_open
from core.settings import IngestSettings
from core.storage.sources import Folder
from ingestion.readers.formats import is_supported
from ingestion.sources.ignore_rules import UNSUPPORTED, IgnoreFile, ignore_files, inherited, left_out
from ingestion.sources.inodes import inode_of
from ingestion.sources.locations import as_text

LEADS_OUT = "a link that leads out of the folder"

_CLOCK_TICK_SECONDS = 2  # FAT's, the coarsest


@dataclass(frozen=True)
class File:
    path: Path
    modified: float
    stamp: str

    def is_as_listed(self) -> bool:
        with suppress(OSError):
            return _stamp(self.path.stat()) == self.stamp
        return False


@dataclass
class Listing:
    root: str
    folders: dict[str, Folder] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    unreachable: list[tuple[Path, str]] = field(default_factory=list)  # what is stored of these must stay


def discover(root: Path, settings: IngestSettings, home: Path) -> Listing:
    walk = _Walk(root, settings, home.resolve())
    try:
        if root.is_dir():
            walk.folder(root, inherited(root, settings.gitignore))
        else:
            walk.file(root)  # a file that is named outright is wanted, hidden or not
    except (OSError, UnreadableError) as error:
        walk.give_up(root, error)
    return walk.listing


class _Walk:
    def __init__(self, root: Path, settings: IngestSettings, home: Path) -> None:
        self.listing = Listing(as_text(root))
        self._root, self._settings, self._home = root, settings, home
        self._visited: set[Path] = set()

    def folder(self, folder: Path, rules: list[IgnoreFile]) -> None:
        self._visited.add(folder.resolve())
        rules = rules + ignore_files(folder, self._settings.gitignore)
        location, paths = as_text(folder), sorted(folder.iterdir())
        self.listing.folders[location] = Folder(location, inode_of(folder), os.path.ismount(folder))
        for path in paths:
            try:
                is_folder = path.is_dir()
                if reason := self._reason_to_skip(path, is_folder, rules):
                    self.listing.skipped.append((path, reason))
                elif is_folder:
                    self.folder(path, rules)
                else:
                    self.file(path)
            except (OSError, UnreadableError) as error:
                self.give_up(path, error)

    def give_up(self, path: Path, error: OSError | UnreadableError) -> None:
        reason = cannot_open(error) if isinstance(error, OSError) else "An ignore file for it is not text. Mend that."
        self.listing.unreachable.append((path, reason))

    def file(self, path: Path) -> None:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            self.listing.skipped.append((path, "not an ordinary file"))
        elif not is_supported(path.name):
            self.listing.skipped.append((path, UNSUPPORTED))
        else:
            # A file that has just been written could change again within the same tick of its clock.
            # On Windows, st_ctime is the time of its creation.
            settled = all(
                abs(time.time() - moment) > _CLOCK_TICK_SECONDS for moment in (status.st_ctime, status.st_mtime)
            )
            self.listing.files.append(File(path, status.st_mtime, _stamp(status) if settled else ""))

    def _reason_to_skip(self, path: Path, is_folder: bool, rules: list[IgnoreFile]) -> str | None:
        if reason := left_out(path, is_folder, rules, self._settings):
            return reason
        if not self._settings.hidden and os.name == "nt" and _has_hidden_flag(path):
            return "hidden"
        if path == self._home:
            return "Quoth's own data"
        return self._reason_to_skip_link(path, is_folder) if path.is_symlink() else None

    def _reason_to_skip_link(self, path: Path, is_folder: bool) -> str | None:
        target = Path(os.path.realpath(path))
        if target.is_relative_to(self._root):
            return "a link to something else in the folder"
        if not self._settings.outside_links:
            return LEADS_OUT
        return "a link to a folder that is read already" if is_folder and target in self._visited else None


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _has_hidden_flag(path: Path) -> bool:
    return bool(getattr(path.lstat(), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN)
