"""Asks the models which unit of the passages answers a question."""

import itertools
from dataclasses import dataclass

from answering.units import Unit, units_of
from core.documents import Kind
from core.text.analyzer import document_terms, query_terms
from core.workspace import Workspace
from retrieval.results import Hit

LABELS = (Kind.HEADING, Kind.COLUMNS)
_FULL_OVERLAP = 8  # logits for a unit that holds every term of the question
_RERANKER_OFFSET = -3  # brings the cross-encoder's logit to the scale of the reader's confidence


@dataclass(frozen=True)
class Choice:
    unit: Unit
    score: float  # orders the choices of one model
    confidence: float  # compared with answer.min_confidence
    margin: float = 0  # the reader's, over "no answer"


def by_reader(workspace: Workspace, question: str, hits: list[Hit]) -> list[Choice]:
    """Each passage's answer, best first. Rows are read with their column names spelled out."""
    texts, layouts = [], []
    for hit in hits:
        chunk = hit.passage.chunk
        units = [unit for unit in units_of(hit.passage, split_listings=True) if unit.kind is not Kind.COLUMNS]
        lead = " ".join(f"{heading}." for heading in chunk.context.removesuffix(chunk.columns).strip().splitlines())
        parts = [unit.plain + "." * (unit.kind is Kind.HEADING) for unit in units]
        offset = len(lead) + 1 if lead else 0
        texts.append((" ".join(filter(None, [lead, *parts])), offset))
        layouts.append((units, list(itertools.accumulate((len(part) + 1 for part in parts), initial=offset))[1:]))
    choices = []
    for hit, (units, ends), reading in zip(hits, layouts, workspace.reader().read(question, texts), strict=True):
        if reading:
            unit = next(unit for unit, end in zip(units, ends, strict=True) if reading.start < end)
            score = reading.margin + (hit.relevance or 0)
            choices.append(Choice(unit, score, score + _overlap(question, unit), reading.margin))
    return sorted(choices, key=lambda choice: -choice.score)


def by_reranker(workspace: Workspace, question: str, hits: list[Hit], *, labels: bool = False) -> list[Choice]:
    """Every unit, best first. Headings and column names count only with `labels`, or if there is nothing else."""
    every = [(hit, unit) for hit in hits for unit in units_of(hit.passage)]
    pairs = [(hit, unit) for hit, unit in every if labels or unit.kind not in LABELS] or every
    texts = [f"{unit.topic}: {unit.plain}".removeprefix(": ") for _, unit in pairs]
    logits = workspace.reranker(hits[0].passage.language).score(question, texts)
    choices = [
        Choice(unit, logit + (hit.relevance or 0) / 2, logit + _RERANKER_OFFSET + _overlap(question, unit))
        for logit, (hit, unit) in zip(logits, pairs, strict=True)
    ]
    return sorted(choices, key=lambda choice: -choice.score)


def _overlap(question: str, unit: Unit) -> float:
    terms = set(query_terms(question))
    return _FULL_OVERLAP * len(terms.intersection(document_terms(f"{unit.topic} {unit.plain}"))) / max(len(terms), 1)
