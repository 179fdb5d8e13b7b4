"""A folder in a store that fsspec or rclone reaches, such as S3 or Google Drive. It syncs as a local folder does."""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import PurePath, PurePosixPath
from typing import Any, NoReturn

from core.errors import GoneError, UnreachableError, UnreadableError
from core.redaction import login_of, public_address, redacted
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from core.text.paths import composed
from ingestion.readers.archives import COMPOUND_FILE
from ingestion.readers.formats import is_supported
from ingestion.report import Note
from ingestion.sources.ignore_rules import UNSUPPORTED, IgnoreFile, ignore_names, inherited, left_out, read_rules
from ingestion.sources.locations import ancestors, as_text, below, file_type, is_within, without_final_slash
from ingestion.sources.proof import Standing, is_bare, standing
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored, require_size

# Each driver has its own names for them.
_TAGS = ("ETag", "etag", "md5Hash", "generation")
_TIMES = ("LastModified", "last_modified", "modified", "mtime", "updated")
_CLOCK_TICK_SECONDS = 2
_CLOCK_ERROR_SECONDS = 3600
_BARE = "The store lists no document there, or one alone in place of all, so nothing was removed."
_UNMOUNTED = "It is empty but has not been changed, as when its drive is unmounted, so nothing was removed."
_CHECK = "Check the store, or use `quoth remove`."

Entry = dict[str, Any]  # of fsspec's listing


@dataclass(frozen=True)
class Store:
    address: str
    meta: Meta

    def __post_init__(self) -> None:
        from ingestion.sources.drivers import require_driver

        require_driver(self.address)

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        return _Walk(self, stored, settings.ingest).run()


def root_of(address: str, targets: Mapping[str, str]) -> str:
    """Each user of a server may see other files at one path, so a second user's locations have a mark of their own."""
    root, marked = without_final_slash(public_address(address)), _marked(address)
    if marked in targets or marked == root:
        return targets.get(marked, root)
    own = marked.partition("@")[0]
    others = (each for target, each in targets.items() if target.partition("@")[0] != own)
    return marked if any(is_within(root, each) or is_within(each, root) for each in others) else root


def _marked(address: str) -> str:
    """With a digest for the user, whose name may be a token."""
    root, user = without_final_slash(public_address(address)), login_of(address)[0]
    return root.replace("://", f"://user-{hashlib.sha256(user.encode()).hexdigest()[:6]}@", 1) if user else root


class _Walk:
    """fsspec's own `find` passes over a folder that cannot be listed, which would look like its deletion."""

    def __init__(self, store: Store, stored: Stored, settings: IngestSettings) -> None:
        self._store, self._stored, self._settings = store, stored, settings
        self._plan, self._root = Plan(), root_of(store.address, stored.targets)
        self._held = {at: each for at, each in stored.documents.items() if is_within(at, self._root)}
        self._holding = {folder for at in self._held for folder in ancestors(at)}
        self._left_out: set[str] = set()

    def run(self) -> Plan:
        plan, root = self._plan, self._root
        with self._noting_failure(root):
            self._begin()
        if not plan.failed and is_bare(plan.candidates.values(), self._held.values()):
            plan.failed.append(Note(root, f"{_BARE} {_CHECK}"))
            plan.candidates.clear()
        unreachable, spellings = {note.source for note in plan.failed}, set(map(_folded, plan.candidates))
        for at in self._held.keys() - plan.candidates.keys():
            match standing(old := self._held[at], root, self._left_out, unreachable):
                case Standing.OUT_OF_REACH:
                    plan.missing[at] = old
                case Standing.ABSENT if _folded(at) not in spellings:  # or a store that ignores case would find it
                    plan.unlisted[at] = Candidate(old, old, partial(self._confirm_gone, at), origin=root)
                case Standing.ABSENT | Standing.LEFT_OUT:
                    plan.gone[at] = old
        if plan.candidates and login_of(self._store.address)[0]:
            plan.targets[_marked(self._store.address)] = root
        plan.syncs[root] = self._stored.sync(root, self._store.meta, plan.failed)
        return plan

    def _begin(self) -> None:
        from ingestion.sources.drivers import is_thread_safe, open_store

        self._files, self._path = open_store(self._store.address, self._settings)
        self._turn = nullcontext() if is_thread_safe(self._files) else threading.Lock()
        entry = self._find(self._path)
        if entry and entry["type"] == "file" and not self._has_entries(self._path):
            self._file(entry | {"name": self._path}, self._root)
            return
        path, gitignore = PurePosixPath("/", self._path), self._settings.gitignore
        rules = inherited(path, gitignore, self._rules_above, lambda each: bool(self._find_above(each)))
        self._folder(self._path, self._root, rules)

    def _find(self, path: str) -> Entry | None:
        """None also where it may not be asked for, which is how S3 tells a limited key that there is no such file."""
        from ingestion.sources.drivers import is_absence

        try:
            with self._turn:
                return dict(self._files.info(path))
        except Exception as error:  # each driver has errors of its own
            if is_absence(error):
                return None
            raise

    def _has_entries(self, path: str) -> bool:
        """A bucket may have an object with a folder's name."""
        with suppress(Exception):
            return bool(self._entries(path))
        return False

    def _find_above(self, file: PurePath) -> Entry | None:
        if file.parent.name or self._path.startswith("/") or self._root.startswith("rclone:"):  # or it names a bucket
            return self._find(str(file) if self._path.startswith("/") else str(file)[1:])
        return None

    def _rules_above(self, file: PurePath) -> bytes | None:
        return self._rules(entry) if (entry := self._find_above(file)) and entry["type"] == "file" else None

    def _rules(self, entry: Entry) -> bytes:
        if not _is_as_listed(data := bytes(self._files.cat_file(entry["name"])), entry):
            raise OSError("an ignore file did not arrive as it is listed")
        return data

    def _entries(self, path: str) -> list[tuple[str, Entry]]:
        listed = [each for each in self._files.ls(path, detail=True) if each["name"].strip("/") != path.strip("/")]
        named = [(as_text(PurePosixPath(each["name"])).rpartition("/")[2], each) for each in listed]
        folders = {name: each for name, each in named if each["type"] == "directory"}
        files = [(name, each) for name, each in named if each["type"] != "directory"]
        return [*folders.items(), *((name, each) for name, each in files if each.get("size") or name not in folders)]

    def _folder(self, path: str, location: str, rules: list[IgnoreFile]) -> None:
        entries = self._entries(path)
        for wanted in ignore_names(self._settings.gitignore):
            found = (self._rules(entry) for name, entry in entries if name == wanted)
            rules = rules + [IgnoreFile(PurePosixPath("/", path, wanted), read_rules(data)) for data in found]
        namesakes = Counter(name for name, entry in entries if entry["type"] != "directory")
        for name, entry in entries:
            at, is_folder = below(location, name), entry["type"] == "directory"
            if reason := left_out(PurePosixPath("/", path, name), is_folder, rules, self._settings):
                self._plan.skipped.append(Note(at, reason))
                self._left_out.add(at)
            elif is_folder:
                with self._noting_failure(at):
                    self._subfolder(entry, at, rules)
            elif namesakes[name] > 1 and is_supported(name):  # as Google Drive allows
                self._plan.failed.append(Note(at, "Two files have this name, so neither was read. Rename one."))
            else:
                self._file(entry, at)

    def _subfolder(self, entry: Entry, at: str, rules: list[IgnoreFile]) -> None:
        """Deleting a file changes its folder's time. Unmounting leaves a folder with an earlier one."""
        plan = self._plan
        before, failures = len(plan.candidates), len(plan.failed)
        # s3fs denies that an empty folder exists, though a server that keeps real folders has just listed it.
        with suppress(FileNotFoundError) if "s3" in self._files.protocol else nullcontext():
            self._folder(entry["name"], at, rules)
        if at not in self._holding or len(plan.candidates) > before or len(plan.failed) > failures:
            return
        last, held = (
            self._stored.syncs.get(self._root),
            [each for each in self._held.values() if is_within(each.location, at)],
        )
        is_absent = any(standing(each, self._root, self._left_out, set()) is Standing.ABSENT for each in held)
        has_times = getattr(self._files, "keeps_folder_times", False)
        if has_times and is_absent and last and 0 < _modified(entry) < (last.succeeded or 0) - _CLOCK_ERROR_SECONDS:
            plan.failed.append(Note(at, f"{_UNMOUNTED} {_CHECK}"))

    def _file(self, entry: Entry, at: str) -> None:
        if entry["type"] != "file" or not is_supported(at):
            self._plan.skipped.append(Note(at, UNSUPPORTED if entry["type"] == "file" else "not an ordinary file"))
            self._left_out |= {at} & self._held.keys()
            return
        old, modified = self._held.get(at), _modified(entry)
        root = old.root if old and old.root == at else self._root
        meta = self._stored.inherited(at, self._root, self._store.meta)
        document = Document(at, root, at, file_type(at), modified or time.time(), _stamp(entry, modified), meta=meta)
        self._plan.candidates[at] = Candidate(document, old, partial(self._fetch, entry), origin=self._root)

    def _fetch(self, entry: Entry) -> Content:
        require_size(entry.get("size") or 0, self._settings)
        with self._explained(), self._turn:
            data = bytes(self._files.cat_file(entry["name"]))
        require_size(len(data), self._settings)
        name = as_text(PurePosixPath(entry["name"])).rpartition("/")[2]
        if _is_as_listed(data, entry):
            return Content(name, data)
        doubt = f"{len(data):,} bytes arrived, where the store lists {entry['size']:,}. Try again later."
        return Content(name, data, {"stamp": ""}, doubt=doubt)

    def _confirm_gone(self, at: str) -> NoReturn:
        """A listing may be cut short, or be some other page, with no sign of it."""
        inner = at.removeprefix(self._root).lstrip("/")
        with self._explained():
            entry = self._find(f"{self._path.rstrip('/')}/{inner}" if self._path else inner)
        if entry and entry["type"] == "file":
            raise UnreachableError("The store has it, but left it out of its listing. Try again later.")
        raise GoneError

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnreadableError:
            raise
        except Exception as error:
            raise UnreachableError(f"It cannot be fetched ({self._cause(error)}). Check the store.") from None

    @contextmanager
    def _noting_failure(self, location: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            remedy = "Check the address, the network and the driver's credentials."
            reason = f"It cannot be listed ({self._cause(error)}), so nothing was removed. {remedy}"
            is_binary = isinstance(error, UnreadableError) and not isinstance(error, UnreachableError)
            self._plan.failed.append(
                Note(location, "An ignore file for it is not text. Mend that." if is_binary else reason)
            )

    def _cause(self, error: Exception) -> str:
        return (
            "it does not exist"
            if isinstance(error, FileNotFoundError)
            else redacted(error, address=self._store.address)
        )


def _folded(location: str) -> str:
    return composed(location).casefold()


def _is_as_listed(data: bytes, entry: Entry) -> bool:
    """SharePoint rewrites Office files, and Google's stores unpack some files. No notice looks like those."""
    is_rewritten = data.startswith((b"PK\x03\x04", COMPOUND_FILE)) or entry.get("contentEncoding")
    return bool(is_rewritten) or entry.get("size") in (None, len(data))


def _modified(entry: Entry) -> float:
    """The time of its last change in seconds, or 0 if the driver does not tell."""
    moment = next((entry[name] for name in _TIMES if entry.get(name)), 0)
    try:
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return moment.timestamp() if isinstance(moment, datetime) else float(moment)
    except (TypeError, ValueError):
        return 0


def _stamp(entry: Entry, modified: float) -> str:
    """Empty where a change could go unseen, as in the very second in which the file was written."""
    tag = next((entry[name] for name in _TAGS if entry.get(name)), "")
    is_settled = modified and abs(time.time() - modified) > _CLOCK_TICK_SECONDS
    return f"{entry.get('size')}:{modified}:{tag}" if tag or is_settled else ""
