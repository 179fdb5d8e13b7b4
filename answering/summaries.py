"""Summaries, which read a whole document instead of its best five chunks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from answering.answer import Answer
from answering.conversation import Turn
from answering.llm import LLM
from answering.prompt import fit_prompt
from answering.quoting import as_sentences
from answering.reach import Reach
from answering.units import Unit, units_of
from answering.writing import write
from core.catalog.documents import Document
from core.chunks import Passage
from core.documents import Kind
from core.errors import LLMError
from core.text.analyzer import query_terms
from core.text.matching import squeeze
from retrieval.results import Hit

_MOST_PARTS = 12  # calls to the LLM
_MOST_A_PART = 200  # passages
_ONE_PART = "\nThe passages are one part of the document. Summarise this part in two or three sentences."
_SENTENCES = 7
_FEWEST_TERMS = 4
_OF_THE_REQUEST = set(
    query_terms(
        "please summarise summarize sum up tldr tl dr give write short brief summary overview file document pdf "
        "article page report this that it the what is about me"
    )
) | {"this", "that", "it", "the", "about"}

T = TypeVar("T")


def summarise(reach: Reach, llm: LLM | None, request: str, document: Document | None) -> Iterator[Answer]:
    passages = reach.passages(document.id) if document else []
    if not passages:
        yield Answer([], [], declined=True, notices=["Name the file to summarise, or narrow the question to it."])
    elif llm:
        yield from _write_in_parts(reach, llm, request, passages)
    else:
        units = key_sentences(passages)
        quoted = {unit.quote.passage.id: unit.quote.passage for unit in units}
        yield Answer(as_sentences(units), list(map(Hit.unranked, quoted.values())))


def _write_in_parts(reach: Reach, llm: LLM, request: str, passages: list[Passage]) -> Iterator[Answer]:
    """Each part is summarised and checked by itself, so that every sentence keeps its source."""
    parts: list[list[Passage]] = []
    rest = passages
    try:
        while rest:
            _, count = fit_prompt(request + _ONE_PART, rest[:_MOST_A_PART], llm.settings)
            parts, rest = [*parts, rest[:count]], rest[count:]
    except LLMError as error:
        yield Answer([], [], problem=str(error))
        return
    whole = Answer([], [])
    if len(parts) > _MOST_PARTS:
        notice = f"This summary rests on {_MOST_PARTS} of the document's {len(parts)} parts, evenly spread."
        whole, parts = replace(whole, notices=[notice]), [stretch[0] for stretch in divide(parts, _MOST_PARTS)]
    for part in parts:
        before = whole
        for answer in write(
            reach.workspace, llm, request + _ONE_PART * (len(parts) > 1), list(map(Hit.unranked, part))
        ):
            new = [replace(each, gap="\n\n") if not at else each for at, each in enumerate(answer.sentences)]
            notices = before.notices + answer.notices
            whole = replace(answer, sentences=before.sentences + new, hits=before.hits + answer.hits, notices=notices)
            yield replace(whole, declined=False)
        if whole.problem:
            return
    yield replace(whole, declined=not whole.sentences)


def choose_document(reach: Reach, question: str, history: Sequence[Turn]) -> Document | None:
    """The one that is named, the only one, or the one that was last cited. None if the request is for a topic."""
    documents = reach.documents()
    terms, squeezed = set(query_terms(question)) - _OF_THE_REQUEST, squeeze(question)
    by_name = [each for each in documents if PurePosixPath(each.source).name.casefold() in question.casefold()]
    by_title = [
        each
        for each in documents
        if terms
        and terms
        in (set(query_terms(name)) - _OF_THE_REQUEST for name in (PurePosixPath(each.source).stem, each.title))
    ]
    if named := by_name or by_title:
        return max(named, key=lambda each: (squeeze(each.source) in squeezed, len(PurePosixPath(each.source).name)))
    if terms:
        return None
    cited = [source for turn in reversed(history) for source in turn.sources]
    by_source = {each.source: each for each in documents}
    return documents[0] if len(documents) == 1 else next((by_source[name] for name in cited if name in by_source), None)


def names_a_topic(question: str) -> bool:
    return bool(set(query_terms(question)) - _OF_THE_REQUEST)


def key_sentences(passages: Sequence[Passage]) -> list[Unit]:
    """From each stretch of the document, the sentence that says most of what the whole keeps saying (Luhn 1958)."""
    every = [unit for passage in passages for unit in units_of(passage)]
    terms = {id(unit): set(query_terms(unit.quote.text, [passages[0].language])) for unit in every}
    frequency = Counter(term for held in terms.values() for term in held)
    prose = (Kind.PARAGRAPH, Kind.ITEM, Kind.SUMMARY)
    units = [unit for unit in every if unit.kind in prose and len(terms[id(unit)]) >= _FEWEST_TERMS] or every

    def weight(unit: Unit) -> float:
        held = terms[id(unit)]
        return sum(frequency[term] ** 0.5 for term in held) / (len(held) + 10)

    stretches = divide(units, min(_SENTENCES, max(len(units) // 3, 1)))
    return [units[0], *(max(stretch, key=weight) for stretch in stretches[1:])]


def divide(items: Sequence[T], parts: int) -> list[Sequence[T]]:
    return [items[len(items) * part // parts : len(items) * (part + 1) // parts] for part in range(parts)]
