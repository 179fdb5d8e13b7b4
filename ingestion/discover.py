"""Walks a folder for the files to read, and says why it leaves out the others."""

import os
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from core.errors import cannot_open
from core.settings import IngestSettings
from ingestion.readers.formats import is_supported

_LOCK_PREFIXES = ("~$", ".~lock.")
_CLOCK_TICK_SECONDS = 2  # FAT's, the coarsest

_Rules = list[tuple[Path, str, GitIgnoreSpec]]


@dataclass(frozen=True)
class File:
    path: Path
    size: int
    modified: float
    stamp: str


@dataclass
class Listing:
    files: list[File] = field(default_factory=list)
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    unreachable: list[tuple[Path, str]] = field(default_factory=list)  # what is stored of these must stay
    looks_unmounted: bool = True


def discover(root: Path, settings: IngestSettings, home: Path) -> Listing:
    walk = _Walk(root, settings, home.resolve())
    try:
        if root.is_dir():
            walk.folder(root, walk.inherited_rules())
        else:
            walk.file(root)  # a file that is named outright is wanted, hidden or not
    except OSError as error:
        walk.listing.unreachable.append((root, cannot_open(error)))
    return walk.listing


class _Walk:
    def __init__(self, root: Path, settings: IngestSettings, home: Path) -> None:
        self.listing = Listing()
        self._root, self._settings, self._home = root, settings, home
        self._ignore_files = [".gitignore", ".quothignore"] if settings.gitignore else [".quothignore"]
        self._visited: set[Path] = set()

    def inherited_rules(self) -> _Rules:
        """Those of the git repository around the root, but for lines that would leave out all of it."""
        parents = list(self._root.parents)
        depth = next((at for at, folder in enumerate([self._root, *parents]) if (folder / ".git").exists()), 0)
        rules = [rule for folder in reversed(parents[:depth]) for rule in self._rules(folder)]
        kept = []
        for folder, name, spec in rules:
            anything = (self._root / "-").relative_to(folder).as_posix()
            kept.append(
                (folder, name, GitIgnoreSpec([line for line in spec.patterns if not line.match_file(anything)]))
            )
        return kept

    def folder(self, folder: Path, rules: _Rules) -> None:
        self._visited.add(folder.resolve())
        rules = rules + self._rules(folder)
        for path in sorted(folder.iterdir()):
            try:
                is_folder = path.is_dir()
                if not is_folder and not path.name.startswith("."):
                    self.listing.looks_unmounted = False
                if reason := self._reason_to_skip(path, is_folder, rules):
                    self.listing.skipped.append((path, reason))
                elif is_folder:
                    self.folder(path, rules)
                else:
                    self.file(path)
            except OSError as error:
                self.listing.unreachable.append((path, cannot_open(error)))

    def file(self, path: Path) -> None:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            self.listing.skipped.append((path, "not an ordinary file"))
        elif not is_supported(path.name):
            self.listing.skipped.append((path, "not a format that Quoth reads"))
        else:
            # A file that has just been written could change again within the same tick of its clock.
            settled = abs(time.time() - status.st_ctime) > _CLOCK_TICK_SECONDS
            stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}" if settled else ""
            self.listing.files.append(File(path, status.st_size, status.st_mtime, stamp))

    def _reason_to_skip(self, path: Path, is_folder: bool, rules: _Rules) -> str | None:
        if path.name.startswith(_LOCK_PREFIXES):
            return "an Office lock file"
        if not self._settings.hidden and _is_hidden(path):
            return "hidden"
        if ignore_file := _ignored_by(rules, path, is_folder):
            return f"named in {ignore_file}"
        if path == self._home:
            return "Quoth's own data"
        return self._reason_to_skip_link(path, is_folder) if path.is_symlink() else None

    def _reason_to_skip_link(self, path: Path, is_folder: bool) -> str | None:
        target = Path(os.path.realpath(path))
        if target.is_relative_to(self._root):
            return "a link to something else in the folder"
        if not self._settings.outside_links:
            return "a link that leads out of the folder"
        return "a link to a folder that is read already" if is_folder and target in self._visited else None

    def _rules(self, folder: Path) -> _Rules:
        return [
            (folder, name, GitIgnoreSpec.from_lines(path.read_text("utf-8-sig", "replace").splitlines()))
            for name in self._ignore_files
            if (path := folder / name).is_file()
        ]


def _is_hidden(path: Path) -> bool:
    attributes = getattr(path.lstat(), "st_file_attributes", 0) if os.name == "nt" else 0
    return path.name.startswith(".") or bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _ignored_by(rules: _Rules, path: Path, is_folder: bool) -> str | None:
    """As in git, the rule nearest to the file decides."""
    for folder, name, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return name if verdict else None
    return None
