"""A remote of rclone's as a store. rclone signs in by its own settings, and exports Google's documents."""

import json
import posixpath
import re
import shutil
import subprocess
from collections import defaultdict
from contextlib import suppress
from typing import Any

from core.background import POLL_SECONDS, raise_if_stopped
from core.errors import UsageError
from core.settings import IngestSettings

PREFIX = "rclone:"

# A remote that is spelled out with its options would put its password into every location.
_ADDRESS = re.compile(r"rclone:(\w[\w.+@ -]*:)(.*)", re.DOTALL)
_LISTING = ("lsjson", "--no-mimetype", "--use-server-modtime")
_NOT_FOUND = (3, 4)  # its exit codes
_REFUSAL = re.compile(r"\b40[13]\b|denied|forbidden", re.IGNORECASE)
_LOG_PREFIX = re.compile(r"^[\d/]+ [\d:.]+ (?:[A-Z]+ ?: )?")

Entry = dict[str, Any]


def require_rclone(address: str) -> None:
    if not _ADDRESS.fullmatch(address):
        raise UsageError("Write it as rclone:REMOTE:PATH, with the name of a remote that `rclone config` has made.")
    if not shutil.which("rclone"):
        raise UsageError("rclone: needs the program rclone. Install it, and make a remote with `rclone config`.")


def open_remote(address: str, settings: IngestSettings) -> tuple["Remote", str]:
    remote, path = address.removeprefix(PREFIX).split(":", 1)
    return Remote(remote, settings), path.rstrip("/") or path


class Remote:
    """What a sync uses of an fsspec file system."""

    protocol, async_impl = ("rclone",), False

    def __init__(self, name: str, settings: IngestSettings) -> None:
        self._name, self._settings = name, settings
        self._folders: dict[str, list[Entry]] | None = None
        self._files: set[str] = set()

    def info(self, path: str) -> Entry:
        entry = _entry(path, json.loads(self._run(path, *_LISTING, "--stat")))
        self._files |= {path} if entry["type"] == "file" else set()
        return entry

    def ls(self, path: str, detail: bool = True) -> list[Entry]:
        """The first call lists all below it. If that fails, each folder is listed alone, to find the faulty one."""
        if path in self._files:
            raise NotADirectoryError(path)
        if self._folders is None:
            self._folders = {}
            with suppress(OSError):
                self._folders = self._list(path, "--recursive")
        return (self._folders or self._list(path))[path]

    def cat_file(self, path: str) -> bytes:
        """An exported document has no size until it has come."""
        return self._run(path, "cat", f"--count={self._settings.max_megabytes * 10**6 + 1}")

    def _list(self, path: str, *options: str) -> dict[str, list[Entry]]:
        folders: dict[str, list[Entry]] = defaultdict(list, {path: []})
        for found in json.loads(self._run(path, *_LISTING, *options)):
            name = posixpath.join(path, found["Path"])
            folders[posixpath.dirname(name)].append(_entry(name, found))
        return folders

    def _run(self, path: str, *arguments: str) -> bytes:
        patience = f"--timeout={self._settings.timeout}s", "--contimeout=30s", "--low-level-retries=3"
        command = [
            str(shutil.which("rclone")),
            *arguments,
            *patience,
            "--ask-password=false",
            "--",
            f"{self._name}:{path}",
        ]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as child:
            try:
                output, log = _outcome(child)
            finally:
                child.kill()
        if not child.returncode:
            return output
        cause = _LOG_PREFIX.sub("", log.decode(errors="replace").strip().rpartition("\n")[2])
        if child.returncode in _NOT_FOUND:
            raise FileNotFoundError(cause)
        raise PermissionError(cause) if _REFUSAL.search(cause) else OSError(cause)


def _outcome(child: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
    while True:
        raise_if_stopped()
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=POLL_SECONDS)


def _entry(name: str, found: Entry) -> Entry:
    size = found["Size"] if found["Size"] >= 0 else None
    return {"name": name, "type": "directory" if found["IsDir"] else "file", "size": size, "mtime": found["ModTime"]}
