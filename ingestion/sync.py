"""An ingestion job: makes a collection match the files that it is given."""

import hashlib
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.catalog import collections, documents
from core.catalog.documents import Document
from core.documents import Parsed
from core.errors import EmptiedError, UnreadableError, cannot_open
from core.progress import Progress, silent
from core.settings import IngestSettings
from core.workspace import Workspace
from ingestion.fetch import fetch, require_size
from ingestion.parsers import Parsers
from ingestion.plan import Candidate, file_type, make_plan
from ingestion.report import Note, Report
from ingestion.writer import READERS_VERSION, Writer


class StoppedError(Exception):
    """The job was told to stop. The next one goes on from there."""


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise UnreadableError(cannot_open(error)) from error


@dataclass
class Job:
    workspace: Workspace
    collection: str
    meta: Mapping[str, list[str]]
    progress: Progress = silent
    stop: threading.Event = field(default_factory=threading.Event)
    retry_failed: bool = True
    parsers: Callable[[IngestSettings], Parsers] = Parsers

    def __post_init__(self) -> None:
        self._report = Report()
        self._writer = Writer(self.workspace, self.collection)
        self._settings = self.workspace.settings.ingest
        self._reading = f"{READERS_VERSION}:{self._settings.ocr_language}:"

    def run(self, targets: Sequence[str | Path]) -> Report:
        began, report = time.monotonic(), self._report
        with self.workspace.catalog.read() as connection:
            existing = collections.find(connection, self.collection)
            stored = documents.every(connection, existing.id) if existing else []
        plan = make_plan(targets, stored, self.workspace.settings)
        report.failed, report.skipped = plan.failed, plan.skipped
        if existing or plan.candidates:
            self._writer.collection()
            self._read([candidate for candidate in plan.candidates.values() if not self._settle(candidate)])
            # After the additions, so that a renamed file finds its vectors.
            with self.workspace.catalog.write() as connection:
                documents.remove(connection, [document.id for document in plan.gone.values()])
            report.removed = sum(bool(document.characters) for document in plan.gone.values())
            if plan.gone or report.updated or report.failed:
                self.workspace.erase_deleted()
            report.embedded = self._writer.finish(self._advance)
        report.failed.sort(key=lambda note: note.source)
        report.seconds = round(time.monotonic() - began, 3)
        return report

    def _advance(self, stage: str, done: int, total: int | None) -> None:
        if self.stop.is_set():
            raise StoppedError
        self.progress(stage, done, total)

    def _settle(self, candidate: Candidate) -> bool:
        """Deals with a file that need not be opened, if this is one."""
        old, stamp = candidate.stored, candidate.document.stamp
        if not old or not stamp or stamp != old.stamp:
            return False
        if old.error and not self.retry_failed:
            return True
        if old.error or not old.digest.startswith(self._reading):
            return False
        self._keep(old, self._described(candidate))
        return True

    def _read(self, candidates: list[Candidate]) -> None:
        if not candidates:
            return
        self._advance("Reading", 0, len(candidates))
        with self.parsers(self._settings) as parsers:
            finished = parsers.each(lambda candidate: self._parse_if_changed(candidate, parsers), candidates)
            for done, (candidate, outcome) in enumerate(finished, 1):
                self._record(candidate, outcome)
                self._advance("Reading", done, len(candidates))

    def _parse_if_changed(self, candidate: Candidate, parsers: Parsers) -> tuple[Document, Parsed | None]:
        content: Path | bytes
        if isinstance(candidate.origin, str):
            name, content = fetch(candidate.origin, self._settings)
            digest = hashlib.sha256(content).hexdigest()
        else:
            require_size(candidate.origin.size, self._settings)
            name, content = candidate.origin.path.name, candidate.origin.path
            digest = file_digest(content)
        document = replace(self._described(candidate), digest=self._reading + digest, file_type=file_type(name))
        unchanged = candidate.stored and candidate.stored.digest == document.digest
        return document, None if unchanged else parsers.parse(name, content)

    def _record(self, candidate: Candidate, outcome: Future[tuple[Document, Parsed | None]]) -> None:
        document, old, report = self._described(candidate), candidate.stored, self._report
        try:
            document, parsed = outcome.result()
        except UnreadableError as error:
            keep_text = not isinstance(error, EmptiedError)
            self._writer.fail(document, str(error), keep_text=keep_text)
            stale = " Its last good version stays, marked as stale." if keep_text and old and old.characters else ""
            report.failed.append(Note(document.source, f"{error}{stale}"))
            return
        if parsed:
            report.count_stored(self._writer.store(document, parsed))
            report.warnings += [Note(document.source, warning) for warning in parsed.warnings]
        elif old:
            self._keep(old, document)

    def _keep(self, old: Document, seen: Document) -> None:
        """The text stands; what is known about its file may not."""
        names = ("root", "source", "modified", "stamp", "meta", "error")
        if changed := {name: getattr(seen, name) for name in names if getattr(seen, name) != getattr(old, name)}:
            with self.workspace.catalog.write() as connection:
                documents.amend(connection, old.id, **changed)
        if "meta" in changed:
            self._report.updated += 1
        else:
            self._report.unchanged += 1

    def _described(self, candidate: Candidate) -> Document:
        earlier = candidate.stored.meta if candidate.stored else {}
        return replace(candidate.document, meta={**earlier, **self.meta})
