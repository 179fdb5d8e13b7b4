"""The ingestion job: makes a collection match its sources. Each new version replaces the old in one transaction."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from core.background import Progress, silent
from core.chunks import document_text
from core.documents import Parsed
from core.errors import EmptiedError, LeftOutError, UnreachableError, UnreadableError
from core.home import Home
from core.settings import IngestSettings
from core.storage.collections import Collection
from core.storage.documents import Document
from core.storage.generations import RetiredError
from core.system import require_space
from core.text.language import detect_language
from ingestion.digests import document_digest, is_current
from ingestion.embed import embed_collection
from ingestion.parsers import Parsers
from ingestion.recipes import make_chunks, wanted_recipe
from ingestion.report import Note, Report
from ingestion.sources.locations import is_absent
from ingestion.sources.outdated import outdated
from ingestion.sources.source import Candidate, Plan, Source, Stored, as_it_is

_MISSING = "Its file is missing or out of reach, so it may be out of date. `quoth remove` forgets it."
_APPLY_SECONDS = 1.0
_BYTES_A_CHARACTER = 12  # blocks, chunks, vectors and the log's copy of them

Read = tuple[Document, Parsed | None]  # nothing is parsed where the bytes are those that were stored


class StoppedError(Exception):
    """The job was told to stop. The next one goes on from there."""


@dataclass
class Job:
    home: Home
    name: str  # of the collection
    progress: Progress = silent
    stop: threading.Event = field(default_factory=threading.Event)
    retry_failed: bool = True
    parsers: Callable[[IngestSettings], Parsers] = Parsers

    def __post_init__(self) -> None:
        self._report, self._plan, self._applied = Report(), Plan(), time.monotonic()
        self._settings = self.home.settings.ingest

    def run(self, sources: Sequence[Source], *, embed: bool = True) -> Report:
        """Without `embed`, it ends when the documents can be found by keyword."""
        began, report, plan = time.monotonic(), self._report, self._plan
        stored = Stored({}, {}, {})
        if existing := self.home.collections.find(self.name):
            documents = {each.location: each for each in existing.documents.every()}
            stored = Stored(documents, existing.sources.folders(), existing.sources.syncs())
        for source in sources:
            plan.include(source.plan(stored, self.home.settings))
        plan.gone = {at: each for at, each in plan.gone.items() if at not in plan.candidates}  # another source has it
        others = [each for at, each in stored.documents.items() if at not in plan.candidates and at not in plan.gone]
        report.failed, report.skipped = plan.failed, plan.skipped
        seen = [folder for at, folder in plan.folders.items() if folder != stored.folders.get(at)]
        if seen and (existing or plan.candidates):
            self.collection().sources.save_folders(seen)
        changed = [candidate for candidate in plan.candidates.values() if not self._settle(candidate)]
        self._read([*changed, *outdated(self.home, others)])
        if collection := self.home.collections.find(self.name):
            self._forget(collection, plan, others)  # after the additions, so that a renamed file finds its vectors
            collection.sources.save_syncs(plan.syncs.values())
            if plan.gone or report.updated or report.failed:
                self.home.erase_deleted()
            self._apply(collection)
            report.embedded = embed_collection(self.home, self.name, self._advance) if embed else 0
        report.failed.sort(key=lambda note: note.source)
        report.seconds = round(time.monotonic() - began, 3)
        return report

    def collection(self) -> Collection:
        """The collection, which is made if there is none."""
        return self.home.collections.find_or_create(self.name, partial(wanted_recipe, self.home, None))

    def _forget(self, collection: Collection, plan: Plan, others: list[Document]) -> None:
        collection.documents.remove([document.id for document in plan.gone.values()])
        collection.sources.forget_folders(plan.gone_folders)
        for moved in plan.gone_folders & collection.sources.syncs().keys():
            collection.sources.forget_sync(moved)
        self._report.removed = sum(bool(document.characters) for document in plan.gone.values())
        missing = [each.id for each in others if each.location in plan.missing and not each.error]
        collection.documents.amend(missing, error=_MISSING, stamp="")
        marked = (each for each in others if each.error == _MISSING and each.location not in plan.missing)
        collection.documents.amend([each.id for each in marked if not is_absent(each.location)], error=None)

    def _advance(self, stage: str, done: int, total: int | None) -> None:
        if self.stop.is_set():
            raise StoppedError
        self.progress(stage, done, total)

    def _settle(self, candidate: Candidate) -> bool:
        """Deals with a file that need not be opened, and says whether this is one."""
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
        self._advance("Reading", done := 0, len(candidates))
        with self.parsers(self._settings) as parsers:
            for finished in parsers.each(partial(self._parse, parsers), candidates):
                self._store([read for candidate, outcome in finished if (read := self._record(candidate, outcome))])
                done += len(finished)
                # What has been read to its end is tidied up after, even if a stop has come meanwhile.
                (self._advance if done < len(candidates) else self.progress)("Reading", done, len(candidates))

    def _parse(self, parsers: Parsers, candidate: Candidate) -> Read:
        if not (content := candidate.fetch()):
            old = candidate.stored or candidate.document
            return replace(candidate.document, stamp=old.stamp, modified=old.modified), None
        digest = document_digest(content.digest(self._settings), self._settings)
        document = replace(candidate.document, digest=digest, **content.learnt)
        unchanged = candidate.stored and candidate.stored.digest == digest
        return document, None if unchanged else parsers.parse(content.name, content.data)

    def _record(self, candidate: Candidate, outcome: Future[Read]) -> tuple[Document, Parsed] | None:
        """Returns what is left to store, which is done for several files in one transaction."""
        old, report = candidate.stored, self._report
        try:
            document, parsed = outcome.result()
        except LeftOutError as error:
            report.skipped.append(Note(candidate.document.source, str(error)))
            self._plan.gone |= {old.location: old} if old else {}
            return None
        except UnreadableError as error:
            # With no earlier version in view, as for an upload, there may be no other copy of what would be lost.
            keep_text = not (old and isinstance(error, EmptiedError))
            stamp = "" if isinstance(error, UnreachableError) else candidate.document.stamp
            with candidate.storing(replace(candidate.document, stamp=stamp), False) as failed:
                if failed:
                    self.collection().store_failure(failed, str(error), keep_text=keep_text)
            stale = " Its last good version stays, marked as stale." if keep_text and old and old.characters else ""
            report.failed.append(Note(candidate.document.source, f"{error}{stale}"))
            return None
        if not parsed:
            self._keep(old or document, document)
            return None
        report.warnings += [Note(document.source, warning) for warning in parsed.warnings]
        if candidate.storing is as_it_is:
            return document, parsed
        with candidate.storing(document, True) as kept:
            self._store([(kept, parsed)] if kept else [])
        return None

    def _store(self, reads: list[tuple[Document, Parsed]]) -> None:
        described = [(_described(document, parsed), parsed.blocks) for document, parsed in reads]
        require_space(self.home.settings.home, sum(each.characters for each, _ in described) * _BYTES_A_CHARACTER)
        while described:
            collection = self.collection()
            chunked = partial(make_chunks, self.home.models, collection.generation.recipe)
            with suppress(RetiredError):  # reindexed meanwhile
                replaced = collection.store([(each, blocks, chunked(blocks, each.title)) for each, blocks in described])
                self._report.updated += replaced
                self._report.added += len(described) - replaced
                if time.monotonic() - self._applied > _APPLY_SECONDS:
                    self._apply(collection)
                return

    def _apply(self, collection: Collection) -> None:
        with suppress(RetiredError):
            collection.index.catch_up(building=True)
        self._applied = time.monotonic()

    def _keep(self, old: Document, seen: Document) -> None:
        """The text stands; what is known about its file may not."""
        names = ("root", "source", "modified", "stamp", "meta", "error")
        if changed := {name: getattr(seen, name) for name in names if getattr(seen, name) != getattr(old, name)}:
            self.collection().documents.amend([old.id], **changed)
        if "meta" in changed:
            self._report.updated += 1
        else:
            self._report.unchanged += 1


def _described(document: Document, parsed: Parsed) -> Document:
    text, title = document_text(parsed.blocks), document.title or parsed.title
    told = replace(document, title=title, fields=parsed.fields, warnings=parsed.warnings)
    return replace(told, characters=len(text), language=detect_language(text))
