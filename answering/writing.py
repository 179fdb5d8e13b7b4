"""The LLM writer: streams a reply, and has each of its sentences checked."""

from collections.abc import Iterator

from answering.answer import Answer
from answering.checking.checker import Checker
from answering.llm import LLM
from answering.prompt import fit_prompt
from answering.reply import Statement, read_reply, read_so_far
from core.errors import LLMError
from core.workspace import Workspace
from retrieval.results import Hit


def write(workspace: Workspace, llm: LLM, question: str, hits: list[Hit]) -> Iterator[Answer]:
    """Ever longer answers. The last one is final."""
    try:
        messages, count = fit_prompt(f"Question: {question}", [hit.passage for hit in hits], llm.settings)
    except LLMError as error:
        yield Answer([], hits, problem=str(error))
        return
    hits, judge = hits[:count], workspace.settings.judge
    checker = Checker(workspace, question, [hit.passage for hit in hits], LLM(judge) if judge.model else None)
    reply = problem = ""
    try:
        for piece in llm.stream(messages):
            reply += piece
            whole, draft, settled = read_so_far(reply)
            yield Answer(list(map(checker.check, whole)), hits, draft=draft, settled=settled and not _declines(whole))
    except LLMError as error:
        problem = str(error)
    statements = read_reply(reply)
    if not statements:
        yield Answer([], hits, problem=problem or "The LLM gave an empty answer. Try again, or another model.")
    elif _declines(statements):
        yield Answer([], hits, declined=True)
    else:
        yield Answer(list(map(checker.check, statements)), hits, problem=problem, notices=checker.notices)


def _declines(statements: list[Statement]) -> bool:
    """It opens with a refusal and cites nothing after that."""
    return bool(statements) and statements[0].is_refusal and not any(later.marks for later in statements[1:])
