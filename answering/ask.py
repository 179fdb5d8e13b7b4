"""One question, from search to answer."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from answering.answer import Answer
from answering.llm import LLM
from answering.quoting import quote_answer
from answering.writing import write
from core.workspace import Workspace
from retrieval.results import Hit, Results
from retrieval.search import clean_question, relevance

Find = Callable[[str, int], Results]  # a query and the number of hits wanted


def answer_question(workspace: Workspace, find: Find, question: str) -> Iterator[Answer]:
    """Ever longer answers. The last one is final."""
    question, settings = clean_question(question), workspace.settings
    results = find(question, settings.answer.passages)
    hits = _with_relevance(workspace, question, results.hits)
    if not any((hit.relevance or 0) >= settings.answer.min_relevance for hit in hits):
        answers = iter([Answer([], hits, declined=True)])
    elif settings.llm.model:
        answers = write(LLM(settings.llm), question, hits)
    else:
        answers = iter([quote_answer(workspace.reader(), question, hits, settings.answer)])
    for answer in answers:
        yield replace(answer, notices=[results.notice] if results.notice else [])


def _with_relevance(workspace: Workspace, question: str, hits: list[Hit]) -> list[Hit]:
    unread = [hit.passage for hit in hits if hit.relevance is None]
    scores = relevance(workspace, question, unread)
    return [replace(hit, relevance=scores.get(hit.passage.id, hit.relevance)) for hit in hits]
