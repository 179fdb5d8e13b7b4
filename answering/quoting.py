"""The quoting writer: finds the words that answer, and quotes as much around them as a person needs."""

import itertools
import re

from answering.answer import Sentence, Verdict
from answering.kinds import Wants, identifiers, wants
from answering.reach import Reach
from answering.steps import procedure
from answering.units import Unit, joined, units_of
from core.documents import Kind
from core.text.analyzer import document_terms
from core.text.language import ENGLISH
from retrieval.results import Hit

_OUT_OF_THE_RUNNING = 6  # logits under the most relevant passage
_RELEVANCE_SHARE = 1.0
_CLOSE_SECOND = 3
_SURE_MARGIN = 1
_LEANS_BACK = re.compile(r"(?:It|Its|They|Their|This|These|That|Those|He|She|His|Her|Such)\b")
_LONGEST_LIST = 12
_LABELS = (Kind.HEADING, Kind.COLUMNS)


def find_answer(reach: Reach, question: str, hits: list[Hit]) -> tuple[list[Unit], float]:
    """The units to quote, and the reader's margin: infinite for the questions that it cannot judge."""
    best = max(hit.relevance or 0 for hit in hits)
    running = [hit for hit in hits if (hit.relevance or 0) > best - _OUT_OF_THE_RUNNING]
    wanted = wants(question)
    if wanted is Wants.ENTRY and (entry := _entry(question, hits)):
        return entry, float("inf")
    if wanted is Wants.FACT and running[0].passage.language == ENGLISH:
        return _read(reach, question, running)
    ranked = _rank_units(reach, question, running[:2], labels=wanted is Wants.STEPS)
    unit = ranked[0][1]
    if wanted in (Wants.STEPS, Wants.TOPIC):
        nearby = reach.passages(unit.quote.passage.document_id, around=unit.quote.passage) or [unit.quote.passage]
        units = [each for passage in nearby for each in units_of(passage) if each.kind is not Kind.SUMMARY]
        if wanted is Wants.STEPS and unit in units and (steps := procedure(units, unit)):
            return steps, float("inf")
        return _in_context(unit, following=2), float("inf")
    return _with_close_second(ranked), float("inf")


def add_linked_answer(
    reach: Reach, question: str, first: Hit, linked: list[Hit], units: list[Unit], margin: float
) -> tuple[list[Unit], float]:
    """A chained question ends in a passage that its own words do not find. Both links are then quoted."""
    readings = _readings(reach, question, linked)
    _, unit, linked_margin = max(readings, key=lambda reading: reading[2], default=(0, None, 0))
    if unit is None or linked_margin <= _SURE_MARGIN:
        return units, margin
    bridge = units if margin > 0 else _in_context(_rank_units(reach, question, [first])[0][1])
    return [*bridge, *_in_context(unit)], max(margin, linked_margin)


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


def _readings(reach: Reach, question: str, hits: list[Hit]) -> list[tuple[float, Unit, float]]:
    """Each passage's answer with its score and margin, best first. Rows are read with their column names."""
    texts, layouts = [], []
    for hit in hits:
        units = [unit for unit in units_of(hit.passage, split_listings=True) if unit.kind is not Kind.COLUMNS]
        lead = hit.passage.chunk.context.removesuffix(hit.passage.chunk.columns).strip()
        parts = [unit.plain for unit in units]
        offset = len(lead) + 1 if lead else 0
        texts.append((" ".join(filter(None, [lead, *parts])), offset))
        layouts.append((units, list(itertools.accumulate((len(part) + 1 for part in parts), initial=offset))))
    found = []
    for hit, (units, starts), reading in zip(
        hits, layouts, reach.workspace.reader().read(question, texts), strict=True
    ):
        if reading:
            unit = next(unit for unit, end in zip(units, starts[1:], strict=True) if reading.start < end)
            found.append((reading.margin + _RELEVANCE_SHARE * (hit.relevance or 0), unit, reading.margin))
    return sorted(found, key=lambda item: -item[0])


def _read(reach: Reach, question: str, hits: list[Hit]) -> tuple[list[Unit], float]:
    if not (found := _readings(reach, question, hits)):
        return [], float("-inf")
    ranked = [(score, unit) for score, unit, _ in found]
    if ranked[0][1].kind is Kind.ROW or found[0][2] < 0:
        # The reader was trained on prose. Where it is unsure, the cross-encoder's choice is quoted as well.
        second_opinion = _rank_units(reach, question, hits[:2])[0][1]
        ranked = [(0, second_opinion), (0, ranked[0][1])]
        if second_opinion.kind is Kind.ROW:
            ranked = ranked[:1]
    return _with_close_second(ranked), found[0][2]


def _rank_units(reach: Reach, question: str, hits: list[Hit], *, labels: bool = False) -> list[tuple[float, Unit]]:
    every = [(hit, unit) for hit in hits for unit in units_of(hit.passage)]
    pairs = [(hit, unit) for hit, unit in every if labels or unit.kind not in _LABELS] or every
    texts = [f"{unit.topic}: {unit.plain}".removeprefix(": ") for _, unit in pairs]
    scores = reach.workspace.reranker(hits[0].passage.language).score(question, texts)
    ranked = [(score + (hit.relevance or 0) / 2, unit) for score, (hit, unit) in zip(scores, pairs, strict=True)]
    return sorted(ranked, key=lambda item: -item[0])


def _with_close_second(ranked: list[tuple[float, Unit]]) -> list[Unit]:
    chosen = _in_context(ranked[0][1])
    if len(ranked) > 1 and ranked[0][0] - ranked[1][0] < _CLOSE_SECOND and ranked[0][1].kind is not Kind.ROW:
        texts = {unit.quote.text for unit in chosen}
        chosen += [unit for unit in _in_context(ranked[1][1]) if unit.quote.text not in texts]
    return chosen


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
    start = at - 1 if at and _LEANS_BACK.match(unit.quote.text) and units[at - 1].kind is Kind.PARAGRAPH else at
    end = at + 1 + (unit.kind is Kind.HEADING)
    while end < min(at + 1 + following + (unit.kind is Kind.HEADING), len(units)) and units[end].kind not in _LABELS:
        end += 1
    if end < len(units) and units[end - 1].quote.text.endswith((":", "：")):
        listed = itertools.takewhile(lambda each: each.kind is units[end].kind, units[end : end + _LONGEST_LIST])
        return [*units[start:end], *listed]
    return units[start:end]
