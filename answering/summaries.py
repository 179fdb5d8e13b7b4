"""Summaries, which read a whole document instead of its best five chunks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import TypeVar

import regex

from answering.answer import Answer
from answering.citing import Backed, compose
from answering.plan import Turn
from answering.prompt import fit_prompt, shown
from answering.quoting import as_sentences
from answering.scope import SearchScope
from answering.units import Unit, units_of
from answering.write import Author
from answering.write_llm import LLMAuthor
from core.catalog.documents import Document
from core.chunks import Passage
from core.documents import Kind
from core.errors import LLMError
from core.text.analyzer import query_terms
from core.text.matching import squeeze
from retrieval.results import Hit

_REQUEST = regex.compile(
    r"^\W*(?:please |(?:can|could) you (?:please )?)?(?:summari[sz]e|sum up|tl;?dr|(?:give|write) (?:me )?an? "
    r"(?:\w+ )?(?:summary|overview)|summary of"
    r"|what(?: is|'s) (?:(?:this|that|the) (?:file|document|pdf)|\S+\.\w{2,4}) about)",
    regex.IGNORECASE,
)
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


def summary(scope: SearchScope, author: Author, request: str, history: Sequence[Turn]) -> Iterator[Answer] | None:
    """None unless the request is for the summary of a document."""
    if not _REQUEST.match(request):
        return None
    document = _choose_document(scope, request, history)
    if not document and set(query_terms(request)) - _OF_THE_REQUEST:  # it names a topic
        return None
    passages = scope.passages(document.id) if document else []
    if not (units := key_sentences(passages) if passages else []):
        return iter([Answer(declined=True, notices=["Name the file to summarise, or narrow the question to it."])])
    if isinstance(author, LLMAuthor):
        return _write_in_parts(author, request, passages)
    quoted = {unit.quote.passage.id: unit.quote.passage for unit in units}
    return iter([compose(as_sentences(units)).but(hits=list(map(Hit.unranked, quoted.values())))])


def _write_in_parts(author: LLMAuthor, request: str, passages: list[Passage]) -> Iterator[Answer]:
    """Each part is summarised and checked by itself, so that every sentence keeps its source."""
    parts: list[list[Passage]] = []
    rest = passages
    try:
        while rest:
            texts = list(map(shown, rest[:_MOST_A_PART]))
            _, count = fit_prompt(f"Question: {request}{_ONE_PART}", texts, author.llm.settings)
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
        for answer, new in author.stream(request + _ONE_PART * (len(parts) > 1), list(map(Hit.unranked, part))):
            opening = [Backed(sentence.model_copy(update={"gap": "\n\n"}), quotes) for sentence, quotes in new[:1]]
            written = [*earlier, *opening, *new[1:]]
            whole = compose(written).but(
                hits=before.hits + answer.hits, notices=before.notices + answer.notices, problem=answer.problem
            )
            yield whole.but(doing="Writing", draft=answer.draft, settled=answer.settled)
        if whole.problem:
            break
    yield whole.but(declined=not whole.sentences and not whole.problem)


def _choose_document(scope: SearchScope, question: str, history: Sequence[Turn]) -> Document | None:
    """The one that is named, the only one, or the one that was last cited. None if the request is for a topic."""
    documents = scope.documents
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
    return [*units[:1], *(max(stretch, key=weight) for stretch in stretches[1:])]


def divide(items: Sequence[T], parts: int) -> list[Sequence[T]]:
    return [items[len(items) * part // parts : len(items) * (part + 1) // parts] for part in range(parts)]
