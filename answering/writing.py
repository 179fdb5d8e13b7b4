"""The LLM writer: streams a reply, and turns each of its sentences into a cited one."""

from collections.abc import Iterator
from functools import cache

from answering.answer import Answer, Sentence
from answering.checker import check
from answering.llm import LLM
from answering.prompt import fit_prompt
from answering.reply import Statement, read_reply, read_so_far
from core.errors import LLMError
from retrieval.results import Hit


def write(llm: LLM, question: str, hits: list[Hit]) -> Iterator[Answer]:
    """Ever longer answers. The last one is final."""

    @cache
    def checked(statement: Statement) -> Sentence:
        return check(statement, [hit.passage for hit in hits])

    reply = problem = ""
    try:
        messages, count = fit_prompt(question, [hit.passage for hit in hits], llm.settings)
        hits = hits[:count]
        for piece in llm.stream(messages):
            reply += piece
            whole, draft, settled = read_so_far(reply)
            answered = not _declines(whole)
            yield Answer(list(map(checked, whole)), hits, draft=draft, settled=settled and answered)
    except LLMError as error:
        problem = str(error)
    statements = read_reply(reply)
    if not statements:
        yield Answer([], hits, problem=problem or "The LLM gave an empty answer. Try again, or another model.")
    elif _declines(statements):
        yield Answer([], hits, declined=True)
    else:
        yield Answer(list(map(checked, statements)), hits, problem=problem)


def _declines(statements: list[Statement]) -> bool:
    """It opens with a refusal and cites nothing after that."""
    return bool(statements) and statements[0].is_refusal and not any(later.marks for later in statements[1:])
