"""From a question and the passages that were found to an answer that is computed from a whole table."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

from answering.answer import Answer, Sentence, Verdict, Writer
from answering.citing import cite_rows
from answering.gather import Evidence
from answering.routes import Route, route_of
from answering.tables import engine, prompt
from answering.tables.completing import by_sum
from answering.tables.finding import Found, closest, is_of_a_table, tables_for
from answering.tables.form import query_form
from answering.tables.grounding import grounded
from answering.tables.plan import DoubtError, Plan, WrongColumnError
from answering.tables.sql import read_plan
from answering.tables.table import Table
from answering.tables.telling import Telling
from answering.write import AnswerWriter
from core.text.words import counted

_NEEDS_THE_MODEL = "A question about a whole table needs a language model, and this answer had none."


def table_answer(writer: AnswerWriter, question: str, evidence: Evidence) -> Generator[Answer, None, Answer | None]:
    """None where the passages should answer: there is no table, or what is asked for stands in them."""
    best = evidence.candidates[:2]
    is_asked = any(route_of(each.scope, question) is Route.TABLE for each in best[:1])
    if not (is_asked or any(map(is_of_a_table, best[:1]))) or not (tables := tables_for(evidence)):
        return None
    found, mentions = tables[0], tables[0].mentions
    are_rows = found.has_figures and is_of_a_table(best[0])
    is_all_there_is = found.is_data and all(map(is_of_a_table, best[: 1 if found.is_of_a_sheet else 2]))
    needs_rows = is_asked or (are_rows and bool(mentions.aggregates))
    is_about_many = not found.names_one_row and bool(needs_rows or mentions.values or mentions.asks_how_much)
    if not (needs_rows or is_all_there_is or (are_rows and is_about_many and mentions.values)):
        return None
    # Whoever read a few of the rows would answer with one of many, or guess.
    is_a_sheet = is_all_there_is and found.is_of_a_sheet
    is_beyond_reading = are_rows and is_about_many and (needs_rows or is_a_sheet)
    if writer.kind is Writer.QUOTE:
        return _declined(found, _NEEDS_THE_MODEL) if is_beyond_reading else None
    doubts = []
    for each in closest(tables) if needs_rows else [found]:
        yield Answer(hits=[each.candidate.hit], doing=f"Working it out from {each.candidate.passage.source}")
        try:
            return _computed(each, _plan(each, writer))
        except DoubtError as doubt:
            doubts.append((each, doubt))
    found, first = doubts[0]
    is_lacking = is_a_sheet and (isinstance(first, WrongColumnError) or str(first))
    return _declined(found, str(first) or _no_plan(found)) if is_beyond_reading or is_lacking else None


def _declined(found: Found, reason: str) -> Answer:
    return Answer(declined=True, chance=0, hits=[found.candidate.hit], notices=[reason])


def _no_plan(found: Found) -> str:
    names = dict.fromkeys(column.name[:60] for column in prompt.shown_columns(found.table, found.mentions).values())
    source = found.candidate.passage.source
    return f"Quoth is not sure how to work this out from {source}. Try the names of its columns: {'; '.join(names)}."


def _plan(found: Found, writer: AnswerWriter) -> Plan:
    table, mentions = found.table, found.mentions
    form = partial(query_form, prompt.shown_columns(table, mentions), mentions, found.context)
    reply = writer.fill_in(messages := prompt.planning(found.name, table, mentions), form())
    try:
        plan = read_plan(reply, table)
    except DoubtError:
        if writer.kind is not Writer.BUILT_IN or not reply.startswith("SELECT"):
            raise
        plan = read_plan(writer.fill_in(messages, form(is_plain=True)), table)
    return grounded(plan, found, writer.agreement)


def _computed(found: Found, plan: Plan) -> Answer:
    table, passage = found.table, found.candidate.passage
    result = engine.run(plan, table, _taking_part(plan, table))
    if not result.rows and plan.row_filters:
        _require_known_period(plan, table)
    rows = [line.row for line in result.lines] if plan.lists_rows else result.rows
    first, *texts = Telling(plan, table, result).sentences(with_shares=found.mentions.asks_for_a_share)
    if other := by_sum(plan, table):
        texts[:0] = Telling(other, table, engine.run(other, table, table.data)).sentences()[:1]
    sentences = [Sentence(text=text, verdict=Verdict.COMPUTED, citations=(1,)) for text in [first, *texts]]
    citation = cite_rows(passage, table.header, {table.positions[row]: table.rows[row] for row in rows or table.data})
    others = f"This file has {counted(found.twins, 'more table')} with the same columns. Only the cited one was used."
    return Answer(
        sentences=sentences, cited=[citation], hits=[found.candidate.hit], notices=[others] * bool(found.twins)
    )


def _taking_part(plan: Plan, table: Table) -> list[int]:
    """A row of totals takes part only where it is asked for by name."""
    named = [each for each in plan.filters if each.words and each.operator == "in"]
    if not (named and table.totals):
        return table.data
    by_name = replace(plan, filters=tuple(named))
    if len(engine.run(by_name, table, table.data).rows) >= max(len(each.words) for each in named):
        return table.data
    return sorted({*table.data, *table.totals})


def _require_known_period(plan: Plan, table: Table) -> None:
    """A count of 0 for a year that the table does not cover would be wrong."""
    for wanted in plan.row_filters:
        if wanted.is_about_time and not engine.run(replace(plan, filters=(wanted,)), table, table.data).rows:
            raise DoubtError("The closest table does not cover that time.")
