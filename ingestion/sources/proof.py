"""The one rule of every sync: stored text goes, or gives way, only on proof from a source that is seen to work.

A document is gone when its source has it no more and still gives others, or when a rule leaves out the file that is
there. It has changed when its own place gives other text that is its own. All else is an outage: the document stays,
marked as stale, and the sync fails.
"""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from core.chunks import document_text
from core.documents import Block
from core.errors import UnreadableError
from core.storage.documents import Document
from core.storage.sources import Sync
from core.text.words import counted
from ingestion.report import Note
from ingestion.sources.locations import lies_in
from ingestion.sources.source import Candidate, Content, Plan

_EDITED, _ALIKE = 0.5, 0.7  # shares of their words that two versions, and two copies of one notice, have in common
_WORD = re.compile(r"[\u2e80-\ud7ff]|\w+")  # scripts without spaces count by the letter
_SERIAL = re.compile(r"\w*\d[\w:.-]{4,}")  # the time or the request's number, which a notice may end with
_SILENT = "It gave no document, so nothing was removed. If its documents are gone for good, use `quoth remove`."

Words = frozenset[str]


class Standing(Enum):
    """Of a stored document that a walk did not list."""

    APART = auto()  # it was asked for by a path of its own, which this walk leaves out
    LEFT_OUT = auto()
    OUT_OF_REACH = auto()
    ABSENT = auto()


def standing(document: Document, root: str, left_out: set[str], unreachable: set[str]) -> Standing:
    if document.root != root and lies_in(document.root, left_out):
        return Standing.APART
    if lies_in(document.location, left_out):
        return Standing.LEFT_OUT
    return Standing.OUT_OF_REACH if lies_in(document.location, unreachable) else Standing.ABSENT


def is_bare(listed: Collection[Candidate], held: Collection[Document]) -> bool:
    """Whether a listing shows no document, or only a stranger where several were, as a mount point's notice is."""
    if len(listed) != 1 or len(held) < 2:
        return not listed
    [lone] = listed
    return not lone.stored and digest_of(lone) not in {document.sha256 for document in held}


def is_short(listed: Collection[Candidate], held: Collection[Document]) -> bool:
    """Whether a listing has lost most of its documents, as one does that was made while its database was down."""
    return 2 * len(listed) < len(held)


def digest_of(candidate: Candidate) -> str | None:
    with suppress(UnreadableError):
        return content.digest if isinstance(content := candidate.fetch(), Content) else None
    return None


def words_of(blocks: list[Block]) -> Words:
    return frozenset(_WORD.findall(_SERIAL.sub("", document_text(blocks).casefold())))


def is_edit(before: Words, now: Words) -> bool:
    return _resemblance(before, now) >= _EDITED


def are_alike(one: Words, other: Words) -> bool:
    return _resemblance(one, other) >= _ALIKE


def stand_ins(rewritten: Sequence[tuple[Words, Words]]) -> set[int]:
    """Which of these pages, each with its words before and now, have come to say what another says too."""
    found: set[int] = set()
    for order in (
        lambda at: sorted(rewritten[at][1]),
        lambda at: len(rewritten[at][1]),
    ):  # comparing all takes too long
        for one, other in pairwise(sorted(range(len(rewritten)), key=order)):
            (was, now), (other_was, other_now) = rewritten[one], rewritten[other]
            # A site's frame makes its pages alike, and a notice within it look like an edit.
            are_new = not (is_edit(was, now) or is_edit(other_was, other_now))
            if (now == other_now or (are_new and are_alike(now, other_now))) and not (was and was == other_was):
                found |= {one, other}
    notices = {rewritten[at][1] for at in found}
    return {at for at, (_, now) in enumerate(rewritten) if now in notices}


def _resemblance(one: Words, other: Words) -> float:
    """Jaccard's index."""
    return len(one & other) / len(one | other) if one or other else 1.0


@dataclass
class _Heard:
    has_answered: bool = False
    absent: list[Document] = field(default_factory=list)
    failures: list[Note] = field(default_factory=list)
    outages: list[Note] = field(default_factory=list)  # those of the failures that say nothing of their files


class Evidence:
    """What each folder, store and site has shown of itself in one sync."""

    def __init__(self) -> None:
        self._heard: defaultdict[str, _Heard] = defaultdict(_Heard)

    def answered(self, candidate: Candidate) -> None:
        self._heard[candidate.origin].has_answered = True

    def absent(self, candidate: Candidate) -> None:
        self._heard[candidate.origin].absent += [candidate.stored] if candidate.stored else []

    def failed(self, candidate: Candidate, reason: str, *, is_outage: bool = False) -> None:
        heard, note = self._heard[candidate.origin], Note(candidate.document.source, reason)
        heard.failures.append(note)
        heard.outages += [note] if is_outage else []

    def conclude(self, plan: Plan) -> None:
        """Adds to the plan what is now proved gone and what is not, and how each sync has ended."""
        origins = {candidate.origin for candidate in (*plan.candidates.values(), *plan.unlisted.values())}
        for origin, sync in plan.syncs.items():
            heard = self._heard[origin]
            absent = {document.location: document for document in heard.absent}
            (plan.gone if heard.has_answered else plan.missing).update(absent)
            is_silent = origin in origins and not heard.has_answered
            if is_silent and not (sync.error or heard.outages) and (absent or not heard.failures):
                plan.failed.append(Note(origin, _SILENT))
                sync = replace(sync, error=_SILENT)
            plan.syncs[origin] = _ended(sync, heard.failures if is_silent else heard.outages)


def _ended(sync: Sync, failures: list[Note]) -> Sync:
    if sync.error:
        return sync
    if failures:
        first = min(failures, key=lambda note: note.source)
        return replace(sync, error=f"{counted(len(failures), 'document')} failed. {first.source}: {first.reason}")
    return replace(sync, succeeded=time.time())
