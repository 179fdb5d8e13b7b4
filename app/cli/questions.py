"""Commands that search and ask."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Exit, Option

from app.cli import terminal
from app.cli.options import (
    Collection,
    Config,
    Fusion,
    Json,
    Mode,
    Since,
    Sources,
    Types,
    Until,
    Where,
    make_filters,
    open_quoth,
)
from core.errors import QuothError


def search(
    query: Annotated[str, Argument(metavar="QUERY")],
    k: Annotated[int | None, Option("-k", help="Hits to show.")] = None,
    mode: Annotated[Mode | None, Option(help="Both legs, or one alone.")] = None,
    fusion: Annotated[Fusion | None, Option(help="How the legs are joined.")] = None,
    alpha: Annotated[float | None, Option(help="0 is keyword, 1 is dense.")] = None,
    candidates: Annotated[int | None, Option(help="Chunks that each leg brings.")] = None,
    rerank: Annotated[bool | None, Option("--rerank/--no-rerank", help="Order the top by the blend.")] = None,
    exact: Annotated[bool | None, Option("--exact", help="Compare with every dense vector.")] = None,
    sources: Sources = None,
    types: Types = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Find passages, and show how each leg ranked them."""
    from app.cli.answers import show_hits

    options = {"k": k, "mode": mode, "fusion": fusion, "alpha": alpha, "candidates": candidates}
    with open_quoth(collection, config) as quoth:
        filters = make_filters(sources, types, since, until, where)
        results = quoth.search(query, filters, **options, rerank=rerank, exact=exact)
    if results.notice:
        terminal.note(results.notice, "yellow")
    if as_json:
        terminal.print_json(results.to_json())
    elif results.hits:
        show_hits(results.hits)
    else:
        terminal.say("Nothing was found.")


def ask(
    question: Annotated[str, Argument(metavar="QUESTION")],
    after: Annotated[list[str] | None, Option(metavar="QUESTION", help="An earlier question to follow up.")] = None,
    quote: Annotated[bool, Option("--quote", help="Quote the best words at once, with no language model.")] = False,
    sources: Sources = None,
    types: Types = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Answer a question, with citations."""
    from app.cli.answers import show_stream
    from quoth import Turn
    from retrieval.search import clean_question

    with open_quoth(collection, config, answer={"writer": "quote" if quote else None}) as quoth:
        filters, history = make_filters(sources, types, since, until, where), list(map(Turn, after or ()))
        with terminal.progress_bars() as progress:
            clean_question(question)  # a slip is told before any download
            quoth.resolve()
            with suppress(QuothError):  # the question will tell, if it needs what is lacking
                quoth.prepare()
            quoth.prepare_writer(progress)
        if as_json:
            answer = quoth.ask(question, filters, history)
        else:
            answer = show_stream(quoth.stream(question, filters, history))
    if as_json:
        terminal.print_json(answer.to_json())
    elif answer.queries[1:] or answer.queries[0] != question.strip():
        terminal.note(f"Searched for: {'; '.join(answer.queries)}")
    for notice in answer.notices:
        terminal.note(notice, "yellow")
    if answer.problem:
        terminal.complain(answer.problem)
        raise Exit(1)
