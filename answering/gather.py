"""Finds the passages that a writer should read for a question, best first."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from answering import references, versions
from answering.outline import Outline
from answering.prompt import shown
from answering.scope import SearchScope
from answering.threads import is_own_statement, replies_to, replies_to_all
from answering.units import units_of, without_struck
from core.chunks import Passage
from core.documents import QUOTED_START
from core.text.paths import Stamp, path_words, stamp_of
from retrieval.phrases import holds_phrases, phrases_in
from retrieval.results import Hit

_CANDIDATES = 30
_OF_A_VERSION = 5
_COVERS = 3
_OF_A_THREAD = 8  # the first candidates, among which a message may be found with its correction
# A merit is in the cross-encoder's logits.
_SEARCH_WEIGHT = 5  # of the search's own score, which runs from 0 to 1
_EXACT = 12  # for or against a passage, where code can tell
_VERSION_MARGIN = 3  # by which another version must beat the wanted one to be read all the same
_SAME_TEXT = 0.6


@dataclass(frozen=True)
class Candidate:
    scope: SearchScope
    hit: Hit
    query: str  # that found it
    merit: float

    @property
    def passage(self) -> Passage:
        return self.hit.passage

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.scope, self.passage)

    @cached_property
    def shown(self) -> str:
        """As a language model reads it: with the lead-in of a list that began in an earlier chunk.

        A reply above quoted mail is said again below it, since models take the later words to hold.
        """
        outline, units = self.outline, self.outline.units
        earlier = [units[at].text for at in outline.lead_ins(outline.own[0]) if at not in outline.own]
        quoted = next((at for at in outline.own if units[at].is_quoted), 0)
        above = [units[at] for at in replies_to(outline, quoted) if at < quoted] if quoted else []
        reply = " ".join(unit.text for unit in above if is_own_statement(unit))
        return shown(self.passage, "\n".join([*earlier, self.passage.text, *([f"Reply: {reply}"] if reply else [])]))


@dataclass(frozen=True)
class Evidence:
    candidates: list[Candidate]
    superseded: list[Passage] = field(default_factory=list)  # of older versions
    notice: str = ""
    cards: list[Passage] = field(default_factory=list)  # of the tables that were found

    @property
    def relevance(self) -> float:
        """The cross-encoder's best logit among the first passages."""
        return max((each.hit.relevance or 0 for each in self.candidates[:3]), default=-math.inf)


def gather(scope: SearchScope, question: str) -> Evidence:
    files, query = references.named_files(scope, question)
    scope = scope.only(files) if files else scope
    results = scope.search(query, _CANDIDATES)
    hits = _scaled(results.hits, 1)
    for document in scope.documents[:_COVERS] if files else ():  # its cover says what it is, in words of its own
        hits += [replace(Hit.unranked(first), score=0.5) for first in scope.passages(document.id)[:1]]
    candidates, superseded = _prefer_versions(scope, query, _rank(scope, query, hits))
    return Evidence(_without_corrected(candidates), superseded, results.notice, [hit.passage for hit in results.cards])


def in_turn(rankings: Sequence[Sequence[Candidate]]) -> list[Candidate]:
    """Each search's best passage before any search's second."""
    return _distinct(filter(None, itertools.chain.from_iterable(itertools.zip_longest(*rankings))))


def _rank(scope: SearchScope, query: str, hits: list[Hit]) -> list[Candidate]:
    texts = [f"{path_words(hit.passage.source)}\n{without_struck(hit.passage.chunk.model_text)}" for hit in hits]
    logits = scope.relevance(query, [(text, hit.passage.language) for text, hit in zip(texts, hits, strict=True)])
    candidates = [
        Candidate(
            scope,
            replace(hit, relevance=logit),
            query,
            logit + _SEARCH_WEIGHT * hit.score + _EXACT * _exact_signs(query, hit.passage, text),
        )
        for hit, text, logit in zip(hits, texts, logits, strict=True)
        if any(units_of(hit.passage))
    ]
    named = references.with_accented_names(query, [each.passage.chunk.model_text for each in candidates])
    return _best_first(itertools.compress(candidates, named))


def _exact_signs(query: str, passage: Passage, text: str) -> float:
    phrases, opening = phrases_in(query), references.entry_opening(query)
    return (
        bool(phrases and holds_phrases(text, phrases, passage.language))
        + bool(opening and opening.search(passage.chunk.text)) * (1 if references.is_lookup(query) else 0.3)
        - references.is_about_a_sibling(query, text)
    )


def _prefer_versions(scope: SearchScope, query: str, found: list[Candidate]) -> tuple[list[Candidate], list[Passage]]:
    """The versions that the question names, or else the newest, take the place of the others."""
    sources = [each.passage.source for each in found]
    superseded: list[Passage] = []
    for stamps in versions.series(scope.documents, sources) if any(map(stamp_of, sources)) else ():
        named = versions.named(query, stamps)
        wanted = named or versions.newest(stamps)
        own = [each for each in found if each.passage.source in stamps]
        if not (others := [each for each in own if each.passage.source not in wanted]):
            continue
        # A search shows one copy of a text that versions share, and it may have been another version's.
        again = _scaled(scope.only(wanted).search(query, _OF_A_VERSION).hits, max(each.hit.score for each in own))
        found = _distinct([*found, *_rank(scope, query, again)])
        kept = [each for each in found if each.passage.source in wanted]
        outdone = [each for each in others if _is_outdone(each, kept, by_text=not named and _are_events(stamps))]
        found = _best_first(each for each in found if not any(each is other for other in outdone))
        superseded += [] if named else [each.passage for each in outdone]
    return found, superseded


def _without_corrected(found: list[Candidate]) -> list[Candidate]:
    """A reply that quotes a whole message, and has an answer of its own, takes that message's place."""
    first = found[:_OF_A_THREAD]
    for later in [each for each in first if QUOTED_START in each.passage.text]:
        for earlier in first:
            if earlier is later or not any(each is later for each in found):
                continue
            texts = [unit.described for unit in replies_to_all(earlier.outline, later.outline)]
            if texts and max(later.scope.answerhood(later.query, texts, later.passage.language)) > 0:
                found = _distinct(later if each is earlier else each for each in found)
    return found


def _scaled(hits: list[Hit], top: float) -> list[Hit]:
    """Scores of different searches, and of different ways of fusing, have different scales."""
    best = max((hit.score for hit in hits), default=0) or 1
    return [replace(hit, score=hit.score * top / best) for hit in hits]


def _are_events(stamps: dict[str, Stamp]) -> bool:
    """Files that are stamped with days are mostly minutes or letters, of which a later one replaces none."""
    return all(stamp.day for stamp in stamps.values())


def _is_outdone(other: Candidate, wanted: list[Candidate], *, by_text: bool) -> bool:
    if by_text:
        return any(versions.likeness(other.passage.text, each.passage.text) >= _SAME_TEXT for each in wanted)
    return any(each.merit > other.merit - _VERSION_MARGIN for each in wanted)


def _best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return _distinct(sorted(candidates, key=lambda each: -each.merit))


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    first: dict[int, Candidate] = {}
    for each in candidates:
        first.setdefault(each.passage.id, each)
    return list(first.values())
