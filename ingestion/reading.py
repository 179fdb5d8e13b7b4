"""Fetches, parses and stores the candidates of one sync. Each new version replaces the old in one transaction."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from core.background import Progress
from core.chunks import document_text
from core.documents import Parsed
from core.errors import EmptiedError, GoneError, LeftOutError, UnreachableError, UnreadableError
from core.home import Home
from core.storage.collections import Collection
from core.storage.documents import Document
from core.storage.generations import RetiredError
from core.system import require_space
from core.text.language import detect_language
from ingestion.digests import document_digest, is_current
from ingestion.parsers import Parsers
from ingestion.readers.credentials import LEFT_OUT, holds_credentials
from ingestion.recipes import make_chunks
from ingestion.report import Note, Report
from ingestion.sources.proof import Evidence, Words, are_alike, is_edit, stand_ins, words_of
from ingestion.sources.source import Candidate, Unchanged, as_it_is

MISSING = "Its file is missing or out of reach, so it may be out of date. `quoth remove` forgets it."

_BLANK = "It now comes back blank. If that is for good, use `quoth remove`."
_STAND_IN = "It says what other pages have come to say too, as a notice does. If that is for good, use `quoth remove`."
_APPLY_SECONDS = 1.0
_BYTES_A_CHARACTER = 12  # blocks, chunks, vectors and the log's copy of them


@dataclass(frozen=True)
class _Read:
    candidate: Candidate
    document: Document
    parsed: Parsed | None = None  # nothing is parsed where the bytes are those that were stored
    rewritten: tuple[Words, Words] | None = None  # its words before and now, if it may be a stand-in


@dataclass
class Reading:
    home: Home
    collection: Callable[[], Collection]  # which makes it if there is none
    parsers: Parsers
    report: Report
    progress: Progress
    evidence: Evidence
    gone: dict[str, Document] = field(default_factory=dict)  # those that fetching showed to be left out or superseded

    def __post_init__(self) -> None:
        self._settings, self._applied = self.home.settings.ingest, time.monotonic()
        self._notices: dict[Words, None] = {}  # parsers add to it, and read a copy

    def unsettled(self, candidates: list[Candidate], *, retry_failed: bool) -> list[Candidate]:
        """Deals with those that need not be opened, and returns the others."""
        others, back = [], []
        for candidate in candidates:
            old, stamp = candidate.stored, candidate.document.stamp
            has_failed = old and old.error not in (None, MISSING)
            if not old or not stamp or stamp != old.stamp:
                others.append(candidate)
            elif has_failed and not retry_failed:
                self.evidence.failed(candidate, str(old.error))
            elif has_failed or not is_current(old, self._settings):
                others.append(candidate)
            else:
                back += [old.id] if old.error else []
                self._keep(replace(old, error=None), _Read(candidate, candidate.document))
        if back:
            self.collection().documents.amend(back, error=None)
        return others

    def read(self, candidates: list[Candidate]) -> None:
        if not candidates:
            return
        self.progress("Reading", done := 0, len(candidates))
        # Those with stored text first, since only they can show which new pages are stand-ins.
        for has_text in (True, False):
            group = [each for each in candidates if bool(each.stored and each.stored.characters) == has_text]
            held: list[_Read] = []  # until they can be compared with each other
            for finished in self.parsers.each(self._parse, group):
                reads = [read for candidate, outcome in finished if (read := self._outcome(candidate, outcome))]
                held += [read for read in reads if read.rewritten]
                self._accept([read for read in reads if not read.rewritten])
                self.progress("Reading", done := done + len(finished), len(candidates))
            rewritten = [read.rewritten for read in held if read.rewritten]
            for at in (refused := stand_ins(rewritten)):
                self._notices[rewritten[at][1]] = None
                self._fail(held[at].candidate, UnreachableError(_STAND_IN))
            self._accept([read for at, read in enumerate(held) if at not in refused])

    @staticmethod
    def apply(collection: Collection) -> None:
        with suppress(RetiredError):
            collection.index.catch_up(building=True)

    def _parse(self, candidate: Candidate) -> _Read:
        old, content = candidate.stored, candidate.fetch()
        if isinstance(content, Unchanged):
            modified = (old or candidate.document).modified
            return _Read(candidate, replace(candidate.document, stamp=content.stamp, modified=modified))
        is_named = candidate.document.root == candidate.document.location
        if not is_named and holds_credentials(content.name, content.data):
            raise LeftOutError(LEFT_OUT)
        digest = document_digest(content.digest, self._settings)
        document = replace(candidate.document, digest=digest, **content.learnt)
        if old and old.digest == digest:
            return _Read(candidate, document)
        if not (content.doubt or content.may_be_stand_in):
            parsed = self.parsers.parse(content.name, content.data)
            if self._notices and self._is_a_notice(words_of(parsed.blocks)):
                raise UnreachableError(_STAND_IN)
            return _Read(candidate, document, parsed)
        try:
            parsed = self.parsers.parse(content.name, content.data)
        except UnreadableError as error:
            if content.doubt or isinstance(error, EmptiedError):
                raise UnreachableError(content.doubt or _BLANK) from None
            raise
        before, now = words_of(self.collection().documents.blocks(old.id) if old else []), words_of(parsed.blocks)
        if old and old.characters and (old.sha256 == content.digest or before == now):
            return _Read(candidate, document, parsed)
        if content.doubt and not (before and is_edit(before, now)):
            self._notices[now] = None
            raise UnreachableError(content.doubt)
        if not before and self._is_a_notice(now):
            raise UnreachableError(_STAND_IN)
        return _Read(candidate, document, parsed, (before, now))

    def _is_a_notice(self, words: Words) -> bool:
        return any(map(partial(are_alike, words), self._notices.copy()))

    def _outcome(self, candidate: Candidate, outcome: Future[_Read]) -> _Read | None:
        try:
            return outcome.result()
        except LeftOutError as error:
            self.report.skipped += [Note(candidate.document.source, str(error))] if str(error) else []
            if isinstance(error, GoneError):
                self.evidence.absent(candidate)
            elif old := candidate.stored:
                self.gone[old.location] = old
        except UnreadableError as error:
            self._fail(candidate, error)
        return None

    def _fail(self, candidate: Candidate, error: UnreadableError) -> None:
        old, stamp, is_outage = candidate.stored, candidate.document.stamp, isinstance(error, UnreachableError)
        # With no earlier version in view, as for an upload, there may be no other copy of what would be lost.
        keep_text = not (old and isinstance(error, EmptiedError))
        if is_outage:  # a listing's stamp would keep it from being tried again; a page's tells how it was last found
            stamp = old.stamp if old and not stamp else ""
        with candidate.storing(replace(candidate.document, stamp=stamp), False) as failed:
            if failed:
                self.collection().store_failure(failed, str(error), keep_text=keep_text)
        stale = " Its last good version stays, marked as stale." if keep_text and old and old.characters else ""
        self.report.failed.append(Note(candidate.document.source, f"{error}{stale}"))
        self.evidence.failed(candidate, str(error), is_outage=is_outage)

    def _accept(self, reads: list[_Read]) -> None:
        """Several files are stored in one transaction."""
        together = []
        for read in reads:
            candidate, document, parsed = read.candidate, read.document, read.parsed
            self.gone |= {candidate.supersedes.location: candidate.supersedes} if candidate.supersedes else {}
            if not parsed:
                self._keep(candidate.stored or document, read)
                continue
            self.evidence.answered(candidate)
            self.report.warnings += [Note(document.source, warning) for warning in parsed.warnings]
            if candidate.storing is as_it_is:
                together.append((document, parsed))
            else:
                with candidate.storing(document, True) as kept:
                    self._store([(kept, parsed)] if kept else [])
        self._store(together)

    def _store(self, reads: list[tuple[Document, Parsed]]) -> None:
        described = [(_described(document, parsed), parsed.blocks) for document, parsed in reads]
        while described:
            require_space(self.home.settings.home, sum(each.characters for each, _ in described) * _BYTES_A_CHARACTER)
            collection = self.collection()
            chunked = partial(make_chunks, self.home.models, collection.generation.recipe)
            with suppress(RetiredError):  # reindexed meanwhile
                replaced = collection.store([(each, blocks, chunked(blocks, each.title)) for each, blocks in described])
                self.report.updated += replaced
                self.report.added += len(described) - replaced
                if time.monotonic() - self._applied > _APPLY_SECONDS:
                    self.apply(collection)
                    self._applied = time.monotonic()
                return

    def _keep(self, old: Document, read: _Read) -> None:
        """The text stands; what is known about its file may not."""
        names, seen = ("root", "source", "modified", "stamp", "meta", "error"), read.document
        if changed := {name: getattr(seen, name) for name in names if getattr(seen, name) != getattr(old, name)}:
            self.collection().documents.amend([old.id], **changed)
        if "meta" in changed:
            self.report.updated += 1
        else:
            self.report.unchanged += 1
        self.evidence.answered(read.candidate)


def _described(document: Document, parsed: Parsed) -> Document:
    text, title = document_text(parsed.blocks), document.title or parsed.title
    told = replace(document, title=title, fields=parsed.fields, warnings=parsed.warnings, withheld=parsed.withheld)
    return replace(told, characters=len(text), language=detect_language(text))
