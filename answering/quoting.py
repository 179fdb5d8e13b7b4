"""The quoting writer: finds the words that answer, and quotes as much around them as a person needs."""

import itertools
import math
import re

from answering.answer import Sentence, Verdict
from answering.gathering import new_names
from answering.kinds import Wants, identifiers, is_personal, wants
from answering.reach import Reach
from answering.reading import LABELS, Choice, by_reader, by_reranker
from answering.steps import procedure
from answering.units import Unit, joined, units_of
from core.documents import Kind
from core.text.analyzer import document_terms, query_terms
from core.text.language import ENGLISH
from retrieval.results import Hit

_OUT_OF_THE_RUNNING = 6  # logits under the most relevant passage
_CLOSE_SECOND = 3
_BENEFIT_OF_THE_DOUBT = 4  # for a personal question, much of whose wording no document will share
_LEANS_BACK = re.compile(r"(?:It|Its|They|Their|This|These|That|Those|He|She|His|Her|Such)\b")
_DEFINITE = re.compile(r"The (\w+) ")
_LONGEST_LIST = 12

Found = tuple[list[Unit], float]  # with the confidence, which is infinite where only the topic can be judged


def find_answer(reach: Reach, question: str, hits: list[Hit]) -> Found:
    best = max(hit.relevance or 0 for hit in hits)
    running = [hit for hit in hits if (hit.relevance or 0) > best - _OUT_OF_THE_RUNNING]
    wanted = wants(question)
    if wanted is Wants.ENTRY and (entry := _entry(question, hits)):
        return entry, math.inf
    if wanted is Wants.FACT and running[0].passage.language == ENGLISH:
        return _fact(reach, question, running)
    choices = by_reranker(reach.workspace, question, running[:2], labels=wanted is Wants.STEPS)
    unit = choices[0].unit
    if wanted is Wants.STEPS:
        nearby = reach.passages(unit.quote.passage.document_id, around=unit.quote.passage)
        units = [each for passage in nearby for each in units_of(passage) if each.kind is not Kind.SUMMARY]
        return (unit in units and procedure(units, unit)) or _in_context(unit, following=2), math.inf
    return _with_close_second(choices), math.inf


def add_linked_answer(reach: Reach, question: str, first: Hit, linked: list[Hit], found: Found) -> Found:
    """A chained question ends in a passage that its own words do not find. Both links are then quoted."""
    bridge = by_reranker(reach.workspace, question, [first])[0]
    names = [set(query_terms(name)) for name in new_names(question, bridge.unit.quote.text)]
    still_open = set(query_terms(question)).difference(document_terms(first.passage.chunk.model_text))

    def closes(unit: Unit) -> int:
        held = set(document_terms(f"{unit.topic} {unit.plain}"))
        return len(still_open & held) if any(name <= held for name in names) else 0

    end = max((unit for hit in linked for unit in units_of(hit.passage)), key=closes, default=None)
    if end is None or closes(end) * 2 < max(len(still_open), 1):
        return found
    return [*_in_context(bridge.unit), *_in_context(end)], max(found[1], bridge.confidence)


def as_sentences(units: list[Unit]) -> list[Sentence]:
    quotes = joined(units)
    sentences = []
    for before, unit in itertools.pairwise([None, *units]):
        assert unit
        own = unit.quote
        quote = next(
            each for each in quotes if each.passage.id == own.passage.id and each.start <= own.start < each.end
        )
        follows = before and before.quote.passage.id == own.passage.id and before.quote.end <= own.start
        between = own.passage.chunk.text[before.quote.end : own.start] if before and follows else "\n"
        if unit.columns and (not before or before.columns != unit.columns):
            sentences.append(Sentence(unit.columns, gap="\n"))
        sentences.append(Sentence(own.text, Verdict.QUOTED, (quote,), between if between in ("", " ") else "\n"))
    return sentences


def _fact(reach: Reach, question: str, hits: list[Hit]) -> Found:
    if not (read := by_reader(reach.workspace, question, hits)):
        return [], -math.inf
    best = read[0]
    if best.unit.kind is not Kind.ROW and best.margin >= 0:
        return _with_close_second(read), best.confidence
    # The reader knows only quiz questions on prose. Elsewhere its doubt says little, and the reranker is heard too.
    other = by_reranker(reach.workspace, question, hits[:2])[0]
    units = _together(other.unit, best.unit)
    if is_personal(question):
        return units, max(best.confidence, other.confidence + _BENEFIT_OF_THE_DOUBT)
    return units, best.confidence if other.unit.kind is Kind.PARAGRAPH else max(best.confidence, other.confidence)


def _with_close_second(choices: list[Choice]) -> list[Unit]:
    is_close = len(choices) > 1 and choices[0].score - choices[1].score < _CLOSE_SECOND
    return _together(choices[0].unit, choices[1].unit) if is_close else _in_context(choices[0].unit)


def _together(first: Unit, second: Unit) -> list[Unit]:
    """A row answers alone: another one would be about something else."""
    chosen = _in_context(first)
    texts = {unit.quote.text for unit in chosen}
    return chosen + [
        unit for unit in _in_context(second) if unit.quote.text not in texts and first.kind is not Kind.ROW
    ]


def _entry(question: str, hits: list[Hit]) -> list[Unit]:
    """What a document says where it introduces the code: under a heading, in a row, or at a sentence's start."""
    terms = {document_terms(word)[0] for word in identifiers(question)}
    units = [unit for hit in hits for unit in units_of(hit.passage)]
    naming = [unit for unit in units if terms.issubset(document_terms(unit.quote.text))]
    opening = [unit for unit in naming if terms.intersection(document_terms(" ".join(unit.quote.text.split()[:2])))]
    headed = [unit for unit in naming if unit.kind is Kind.HEADING]
    return _in_context((headed or opening or naming)[0], following=1) if naming else []


def _in_context(unit: Unit, following: int = 0) -> list[Unit]:
    """With the sentence that its "It" leans on, the list that it announces, or the text below a heading."""
    if unit.kind in (Kind.ROW, Kind.SUMMARY):
        return [unit]
    units = list(units_of(unit.quote.passage))
    at = next(at for at, each in enumerate(units) if each.quote.end > unit.quote.start)
    start = at - 1 if at and units[at - 1].kind is Kind.PARAGRAPH and _leans_on(unit, units[at - 1]) else at
    end = at + 1 + (unit.kind is Kind.HEADING)
    while end < min(at + 1 + following + (unit.kind is Kind.HEADING), len(units)) and units[end].kind not in LABELS:
        end += 1
    if end < len(units) and units[end - 1].quote.text.endswith((":", "：")):
        listed = itertools.takewhile(lambda each: each.kind is units[end].kind, units[end : end + _LONGEST_LIST])
        return [*units[start:end], *listed]
    return units[start:end]


def _leans_on(unit: Unit, before: Unit) -> bool:
    """It opens with "It", or with "The watchdog" where the sentence before has just ended on one."""
    noun = _DEFINITE.match(unit.quote.text)
    return bool(_LEANS_BACK.match(unit.quote.text) or (noun and before.quote.text.rstrip(".").endswith(noun[1])))
