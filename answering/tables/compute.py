"""From a question to an answer computed from whole tables. A model writes the query, and hears what is wrong."""

import re
from collections.abc import Callable, Container, Generator
from functools import partial

from answering import fitted
from answering.answer import Answer, Writer
from answering.gather import Evidence
from answering.routes import Route, route_of
from answering.scope import SearchScope
from answering.tables import doubts, engine, prompt
from answering.tables.check import Issue
from answering.tables.completing import added_up, completed, with_ties
from answering.tables.describing import as_answer
from answering.tables.directory import Tables
from answering.tables.engine import QueryError
from answering.tables.finding import Found, find_tables, tables_of
from answering.tables.grammar import Grammar
from answering.tables.measures import measure_of
from answering.tables.query import QueryResult, run_query
from answering.tables.syntax import sums_up
from answering.write import AnswerWriter
from answering.write_built_in import BuiltInWriter
from core.documents import Kind
from core.models.guided import Guided
from core.models.llm import Messages

KEPT_ROWS = 1000  # of a result, in an answer
_LOOKED_AT = 3  # passages, among which a table must be for a question that does not ask for many rows
_SHOWN_TABLES = 8  # to an LLM
_NEEDS_THE_MODEL = "A question about a whole table needs a language model, and this answer had none."
_QUERY = re.compile(r"```(?:sql)?\s*(.+?)```|^\s*((?:SELECT|WITH|FROM|PIVOT)\b.+)", re.I | re.DOTALL | re.MULTILINE)


def table_answer(
    scope: SearchScope, writer: AnswerWriter, question: str, evidence: Evidence, least_chance: float
) -> Generator[Answer, None, Answer | None]:
    """None where the passages should answer: there is no table, or what is asked for may stand in them."""
    if not (tables := Tables(scope)):
        return None
    best = evidence.candidates[:_LOOKED_AT]
    are_data = [
        bool(tables_of(each.passage, tables))
        and (each.passage.chunk.cuts_table or any(span.place.rows for span in each.passage.chunk.spans))
        for each in best
    ]
    needs_rows = route_of(scope, question) is Route.TABLE
    is_beyond_reading = needs_rows and any(are_data[:1])  # whoever read a few of the rows would guess
    declined = Answer(declined=True, chance=0, hits=[each.hit for each in best[:1]])
    if writer.kind is Writer.QUOTE:
        return declined.but(notices=[_NEEDS_THE_MODEL]) if is_beyond_reading else None
    if not (needs_rows or any(are_data)) or not (found := find_tables(scope, tables, question, evidence)):
        return None
    engine.warm_up()
    yield Answer(hits=declined.hits, doing=f"Working it out from {found[0].table.name}")
    if isinstance(writer, BuiltInWriter):
        answer = _by_built_in(writer, tables, question, found[0])
    else:
        prose = [each.shown for each in best if all(span.kind is not Kind.ROW for span in each.passage.chunk.spans)]
        notes = [each.note.text for each in found if each.note and each.note.text not in "".join(prose)]
        answer = _by_llm(writer, tables, question, found, "\n".join([*prose, *notes]))
    if not answer.declined and answer.chance >= least_chance:
        return answer.but(hits=declined.hits)
    is_beyond_reading |= any(are_data[:1]) and any(sums_up(each.query) for each in answer.computations)
    notices = answer.notices if answer.declined and answer.notices else [_unsure(found[0], question)]
    return declined.but(notices=notices) if is_beyond_reading else None


def _by_llm(writer: AnswerWriter, tables: Tables, question: str, found: list[Found], notes: str) -> Answer:
    def write(messages: Messages) -> str:
        reply = _QUERY.search(writer.fill_in(messages, "").text)
        return (reply[1] or reply[2]).strip() if reply else ""

    shown = list(dict.fromkeys(table for each in found[:_SHOWN_TABLES] for table in each.tables))
    messages = prompt.for_an_llm(question, shown, [value for each in found for value in each.named], notes)
    result, faults = _tried(write, lambda query: run_query(tables, query, KEPT_ROWS), messages, 3, [Issue.BLANKS])
    if not result or not result.syntax.tables or _has(result, Issue.UNCLEAR) or (faults and _is_empty(result)):
        return Answer(declined=True, notices=faults)
    return as_answer(result)


def _by_built_in(writer: BuiltInWriter, tables: Tables, question: str, found: Found) -> Answer:
    columns, measure = prompt.flat_columns(question, found), measure_of(writer, found)
    columns = measure.in_place_of(columns, question) if measure else columns
    grammar, messages = Grammar(question, found, columns), prompt.for_a_small_model(question, found, columns)
    replies: list[Guided] = []

    def write(messages: Messages, **limits: bool) -> str:
        replies.append(writer.fill_in(messages, grammar.pattern(**limits)))
        return replies[-1].text if replies[-1].text.startswith("SELECT") else ""

    def run(query: str) -> QueryResult:
        query = completed(query, found, measure, wants_a_sum=bool(grammar.function), wants_each=grammar.wants_each)
        return _with_its_ties(tables, query)

    # Told of a fault, this model gives up. So it is asked anew, with a grammar that leaves no room for that fault.
    harmless = (Issue.BLANKS, Issue.ELSEWHERE, Issue.TIED)
    result, faults = _tried(write, run, messages, 1, harmless)
    names_a_row = any(each.is_whole and len(each.column.distinct) == len(found.table) for each in found.named)
    if result and _has(result, Issue.ABSENT) and grammar.takes_a_word_for_a_name(replies[0].text):
        result, _ = _tried(partial(write, only_names=True), run, messages, 1, harmless)
    elif result and result.rows == [[1]] and "COUNT(*)" in result.query and names_a_row:
        # "How many hard hats are there?" asks for a cell of that row.
        result, faults = _tried(partial(write, may_count=False), run, messages, 1, harmless)
    elif result and result.rows[1:] and grammar.wants_a_figure:
        result, faults = _tried(partial(write, one_figure=True), run, messages, 1, harmless)
    if not result or _is_empty(result) or _has(result, Issue.UNCLEAR, Issue.ABSENT, Issue.MEANINGLESS):
        # What DuckDB says of a query that nobody saw would not help.
        return Answer(declined=True, chance=0, notices=faults if result else [])
    scores = doubts.features(writer, question, found, replies, result)
    answer = as_answer(result).but(scores=scores, chance=fitted.chance("query", scores))
    # "Which shop did we spend the most at?" may mean one bill or all of them, so both are given.
    if grammar.may_mean_sums and len(result.rows) == 1 and (query := added_up(result.query, found)):
        other = _with_its_ties(tables, query)
        if len(other.rows) == 1 and all(each.issue in harmless for each in other.findings):
            sums = as_answer(other)
            told = sums.sentences[0].model_copy(update={"citations": (), "gap": "\n\n"})
            return answer.but(
                sentences=[*answer.sentences, told], computations=[*sums.computations, *answer.computations]
            )
    return answer


def _with_its_ties(tables: Tables, query: str) -> QueryResult:
    result = run_query(tables, query, KEPT_ROWS)
    return run_query(tables, with_ties(query, result.check.tied), KEPT_ROWS) if result.check.tied else result


def _tried(
    write: Callable[[Messages], str],
    run: Callable[[str], QueryResult],
    messages: Messages,
    tries: int,
    harmless: Container[Issue],
) -> tuple[QueryResult | None, list[str]]:
    """The last result and what is wrong with it. A model that writes the same again stands by it."""
    result, faults, written = None, list[str](), list[str]()
    while len(written) < tries and (query := write(messages)) not in written:
        if not query:
            return None, faults
        written.append(query)
        try:
            result = run(query)
            faults = [each.message for each in result.findings if each.issue not in harmless]
        except QueryError as error:
            result, faults = None, [str(error)]
        if not faults or (result and _has(result, Issue.UNCLEAR) and len(written) > 1):
            break
        messages = [*messages, {"role": "assistant", "content": query}, prompt.objection(faults)]
    return result, faults


def _has(result: QueryResult, *issues: Issue) -> bool:
    return any(each.issue in issues for each in result.findings)


def _is_empty(result: QueryResult) -> bool:
    return all(value is None for row in result.rows for value in row)


def _unsure(found: Found, question: str) -> str:
    names = "; ".join(column.name[:60] for column in prompt.flat_columns(question, found).values())
    return f"Quoth is not sure how to work this out from {found.table.name}. Try the names of its columns: {names}."
