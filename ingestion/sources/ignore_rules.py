"""`.gitignore` and `.quothignore` files, as git reads them and as people on Windows write them."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from core.settings import IngestSettings
from core.text.paths import composed
from ingestion.readers.decoding import decode

UNSUPPORTED = "not a format that Quoth reads"

_LOCK_PREFIXES = ("~$", ".~lock.")
_OF_SYSTEMS = {"desktop.ini", "lost+found", "system volume information", "__macosx", "@eadir"}
_OF_SYSTEMS |= {"$recycle.bin", "recycler", "#recycle", "@recycle", "#snapshot", "@recently-snapshot"}  # deleted files
_OWN, _GITS = ".quothignore", ".gitignore"
_WINDOWS_SEPARATOR = re.compile(r"(?<=\w)\\(?=[\w*.]|$)")

Reader = Callable[[PurePath], bytes | None]  # gives nothing for a file that is not there


@dataclass(frozen=True)
class IgnoreFile:
    path: PurePath
    spec: GitIgnoreSpec

    def relative(self, path: PurePath) -> str:
        return composed(path.relative_to(self.path.parent).as_posix())


def ignore_names(gitignore: bool) -> tuple[str, ...]:
    return (_GITS, _OWN) if gitignore else (_OWN,)


def _from_disk(path: PurePath) -> bytes | None:
    return Path(path).read_bytes() if Path(path).is_file() else None


def ignore_files(folder: PurePath, gitignore: bool, read: Reader = _from_disk) -> list[IgnoreFile]:
    paths = (folder / name for name in ignore_names(gitignore))
    return [IgnoreFile(path, read_rules(data)) for path in paths if (data := read(path))]


def inherited(
    root: PurePath, gitignore: bool, read: Reader = _from_disk, exists: Callable[[PurePath], bool] = os.path.exists
) -> list[IgnoreFile]:
    """Those of the folders around the root, but for lines that name the root itself, since it was asked for."""
    depth = next((at for at, folder in enumerate([root, *root.parents]) if gitignore and exists(folder / ".git")), 0)
    kept = []
    for at, folder in reversed(list(enumerate(root.parents))):
        for file in ignore_files(folder, gitignore and at < depth, read):
            if file.path.name == _GITS:  # which may also keep all that the root holds out of git
                lines = [line for line in file.spec.patterns if not line.match_file(file.relative(root / "-"))]
            else:
                itself = f"{file.relative(root)}/"
                lines = [line for line in file.spec.patterns if line.match_file("-") or not line.match_file(itself)]
            kept.append(IgnoreFile(file.path, GitIgnoreSpec(lines)))
    return kept


def left_out(path: PurePath, is_folder: bool, files: list[IgnoreFile], settings: IngestSettings) -> str | None:
    """Why its name keeps it out, if it does. As in git, the rule nearest to the file decides."""
    if path.name.startswith(_LOCK_PREFIXES):
        return "an Office lock file"
    if path.name.startswith(".") and not settings.hidden:
        return "hidden"
    if path.name.lower() in _OF_SYSTEMS:
        return "the system's own"
    for file in reversed(files):
        verdict = file.spec.check_file(file.relative(path) + "/" * is_folder).include
        if verdict is not None:
            return f"named in {file.path.name}" if verdict else None
    return None


def read_rules(data: bytes) -> GitIgnoreSpec:
    patterns: list[GitIgnoreSpecPattern] = []
    for line in composed(decode(data)).split("\n"):
        with suppress(ValueError, re.error):  # git, too, passes over a line that is no pattern
            patterns.append(GitIgnoreSpecPattern(_WINDOWS_SEPARATOR.sub("/", line)))
    return GitIgnoreSpec(patterns)
