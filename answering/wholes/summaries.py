"""Summaries, which read a whole document instead of its best five chunks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from answering.answer import Answer
from answering.citing import Backed, compose
from answering.prompt import fit_prompt, shown
from answering.quoting import as_sentences
from answering.scope import SearchScope
from answering.units import Unit, units_of, word_count
from answering.write import AnswerWriter
from answering.write_built_in import BuiltInWriter
from answering.write_llm import LLMWriter
from core.chunks import Passage
from core.documents import Kind
from core.errors import LLMError
from core.storage.documents import Document
from core.text.analyzer import query_terms
from retrieval.results import Hit

_MOST_PARTS = 12  # calls to the LLM
_MOST_A_PART = 200  # passages
_ONE_PART = "\nThe passages are one part of the document. Summarise this part in two or three sentences."
_SENTENCES = 7
_FEWEST_TERMS = 4
_WRITE = "Summarise the document in three short sentences: what it is, and its main points."
_READ_AT_ONCE = 520  # words, which the built-in model reads in some seven seconds
_ENOUGH_WRITTEN = 2  # sentences that pass the check; with fewer, key sentences follow

T = TypeVar("T")


def summary(scope: SearchScope, writer: AnswerWriter, request: str, document: Document) -> Iterator[Answer]:
    passages = scope.passages(document.id)
    if not (units := key_sentences(passages)):
        yield Answer(declined=True, notices=[f"{document.source} has no text to summarise."])
    elif isinstance(writer, LLMWriter):
        yield from _write_in_parts(writer, request, passages)
    elif isinstance(writer, BuiltInWriter):
        yield from _write_from_extracts(writer, document, passages)
    else:
        yield compose(as_sentences(units)).but(hits=_hits(units))


def _write_from_extracts(writer: BuiltInWriter, document: Document, passages: list[Passage]) -> Iterator[Answer]:
    """The built-in model would take minutes over a long file, so it reads key sentences from all parts of it."""
    every = read = [unit for passage in passages for unit in units_of(passage)]
    count = _READ_AT_ONCE // 12
    while count and sum(word_count(unit.plain) for unit in read) > _READ_AT_ONCE:
        read, count = key_sentences(passages, count), count * 4 // 5
    lines = [line for unit in read for line in (unit.heading, unit.plain)]
    text = shown(passages[0], "\n".join(dict.fromkeys(filter(None, lines))))
    hits = _hits(read)
    working = Answer(hits=hits[:1], settled=False)
    yield working.but(doing=f"Reading {document.source}")
    reply = ""
    for reply in writer.draft(text, _WRITE):
        yield working.but(draft=reply, doing="Writing")
    yield working.but(draft=reply, doing="Checking")
    written = writer.checked(reply, [hit.passage for hit in hits])
    quoted = [] if len(written) >= _ENOUGH_WRITTEN else key_sentences(passages)
    pages = f" pages {passages[0].page} to {passages[-1].page} of" if passages[0].page != passages[-1].page else ""
    part = f"This summary rests on {len(read)} of {len(every):,} sentences, from across{pages} {document.source}."
    yield compose([*written, *as_sentences(quoted)]).but(hits=_hits([*read, *quoted]), notices=[part] * (read != every))


def _hits(units: list[Unit]) -> list[Hit]:
    return list(map(Hit.unranked, {unit.quote.passage.id: unit.quote.passage for unit in units}.values()))


def _write_in_parts(writer: LLMWriter, request: str, passages: list[Passage]) -> Iterator[Answer]:
    """Each part is summarised and checked by itself, so that every sentence keeps its source."""
    parts: list[list[Passage]] = []
    rest = passages
    try:
        while rest:
            texts = list(map(shown, rest[:_MOST_A_PART]))
            _, count = fit_prompt(f"Question: {request}{_ONE_PART}", texts, writer.llm.settings)
            parts, rest = [*parts, rest[:count]], rest[count:]
    except LLMError as error:
        yield Answer(problem=str(error))
        return
    whole = Answer()
    written: list[Backed] = []
    if len(parts) > _MOST_PARTS:
        notice = f"This summary rests on {_MOST_PARTS} of the document's {len(parts)} parts, evenly spread."
        whole, parts = Answer(notices=[notice]), [stretch[0] for stretch in divide(parts, _MOST_PARTS)]
    for part in parts:
        before, earlier = whole, written
        for answer, new in writer.stream(request + _ONE_PART * (len(parts) > 1), list(map(Hit.unranked, part))):
            opening = [Backed(sentence.model_copy(update={"gap": "\n\n"}), quotes) for sentence, quotes in new[:1]]
            written = [*earlier, *opening, *new[1:]]
            whole = compose(written).but(
                hits=before.hits + answer.hits, notices=before.notices + answer.notices, problem=answer.problem
            )
            yield whole.but(doing="Writing", draft=answer.draft, settled=answer.settled)
        if whole.problem:
            break
    yield whole.but(declined=not whole.sentences and not whole.problem)


def key_sentences(passages: Sequence[Passage], count: int = _SENTENCES) -> list[Unit]:
    """From each stretch of the document, the sentence that says most of what the whole keeps saying (Luhn 1958)."""
    every = [unit for passage in passages for unit in units_of(passage)]
    terms = {id(unit): set(query_terms(unit.quote.text, [passages[0].language])) for unit in every}
    frequency = Counter(term for held in terms.values() for term in held)
    prose = (Kind.PARAGRAPH, Kind.ITEM, Kind.SUMMARY)
    units = [unit for unit in every if unit.kind in prose and len(terms[id(unit)]) >= _FEWEST_TERMS] or every

    def weight(unit: Unit) -> float:
        held = terms[id(unit)]
        return sum(frequency[term] ** 0.5 for term in held) / (len(held) + 10)

    stretches = divide(units, min(count, max(len(units) // 3, 1))) if units else []
    return [*units[:1], *(max(stretch, key=weight) for stretch in stretches[1:])]


def divide(items: Sequence[T], parts: int) -> list[Sequence[T]]:
    return [items[len(items) * part // parts : len(items) * (part + 1) // parts] for part in range(parts)]
