"""An ingestion job: makes a collection match the files that it is given."""

import hashlib
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.catalog import collections, documents, folders
from core.catalog.documents import Document
from core.documents import Parsed
from core.errors import EmptiedError, UnreadableError
from core.progress import Progress, silent
from core.settings import IngestSettings
from core.workspace import Workspace
from ingestion.digests import document_digest, file_digest, is_current
from ingestion.discover import File
from ingestion.fetch import fetch, require_size
from ingestion.locations import file_type, is_absent
from ingestion.outdated import outdated
from ingestion.parsers import Parsers
from ingestion.plan import Candidate, Plan, Planner
from ingestion.report import Note, Report
from ingestion.writer import Writer

_MISSING = "Its file is missing or out of reach, so it may be out of date. `quoth remove` forgets it."


class StoppedError(Exception):
    """The job was told to stop. The next one goes on from there."""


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

    def run(self, targets: Sequence[str | Path]) -> Report:
        began, report = time.monotonic(), self._report
        with self.workspace.catalog.read() as connection:
            existing = collections.find(connection, self.collection)
            stored = documents.every(connection, existing.id) if existing else []
            known = folders.every(connection, existing.id) if existing else {}
        planner = Planner({document.location: document for document in stored}, known, self.workspace.settings)
        plan = planner.plan(targets, self.meta)
        others = [each for each in stored if each.location not in plan.candidates and each.location not in plan.gone]
        report.failed, report.skipped = plan.failed, plan.skipped
        if existing or plan.candidates:
            self._save_folders(plan, known)
            changed = [candidate for candidate in plan.candidates.values() if not self._settle(candidate)]
            self._read([*changed, *outdated(self.workspace, others)])
            self._forget(plan, others)  # after the additions, so that a renamed file finds its vectors
            report.removed = sum(bool(document.characters) for document in plan.gone.values())
            if plan.gone or report.updated or report.failed:
                self.workspace.erase_deleted()
            report.embedded = self._writer.finish(self._advance)
        report.failed.sort(key=lambda note: note.source)
        report.seconds = round(time.monotonic() - began, 3)
        return report

    def _save_folders(self, plan: Plan, known: dict[str, folders.Folder]) -> None:
        collection = self._writer.collection()
        if changed := [folder for at, folder in plan.folders.items() if folder != known.get(at)]:
            with self.workspace.catalog.write() as connection:
                folders.save(connection, collection.id, changed)

    def _forget(self, plan: Plan, others: list[Document]) -> None:
        collection = self._writer.collection()
        with self.workspace.catalog.write() as connection:
            documents.remove(connection, [document.id for document in plan.gone.values()])
            folders.remove(connection, collection.id, plan.gone_folders)
            for document in others:
                if document.location in plan.missing and not document.error:
                    documents.amend(connection, document.id, error=_MISSING, stamp="")
                elif document.error == _MISSING and not (
                    document.location in plan.missing or is_absent(document.location)
                ):
                    documents.amend(connection, document.id, error=None)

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
        if old.error or not is_current(old, self._settings):
            return False
        self._keep(old, candidate.document)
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
        elif isinstance(candidate.origin, File):
            require_size(candidate.origin.size, self._settings)
            name, content = candidate.origin.path.name, candidate.origin.path
            digest = file_digest(content)
        else:
            name, content, digest = candidate.document.source, candidate.origin.read_bytes(), candidate.document.sha256
        document = replace(
            candidate.document, digest=document_digest(digest, self._settings), file_type=file_type(name)
        )
        unchanged = candidate.stored and candidate.stored.digest == document.digest
        return document, None if unchanged else parsers.parse(name, content)

    def _record(self, candidate: Candidate, outcome: Future[tuple[Document, Parsed | None]]) -> None:
        document, old, report = candidate.document, candidate.stored, self._report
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
