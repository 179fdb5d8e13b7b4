"""Checks that each filter of a plan comes from the question, and that the plan leaves out nothing that is named."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from answering.tables import engine, prompt
from answering.tables.cells import Column, Type
from answering.tables.completing import completed, with_details
from answering.tables.finding import Found
from answering.tables.mentions import Mentions, cells_with, telling_words, words_of
from answering.tables.plan import (
    COUNT,
    DATE_PARTS,
    Call,
    DoubtError,
    Filter,
    Plan,
    Term,
    WrongColumnError,
    columns_of,
    is_aggregate,
    parts_of,
    type_of,
)
from answering.tables.table import Table
from answering.tables.wording import condition
from core.models.llm import Messages

# In the model's logit of Yes less that of No.
_STATED = -1.0
_ALSO_PLAIN_WORDS = ("one", "once", "first")
_NAMED = 0.6  # the share of a column's words
_HOLDS = 1.0
_FAR_FROM_ENOUGH = -9.0
_DAY = timedelta(1)


def grounded(plan: Plan, found: Found, agreement: Callable[[Messages], float]) -> Plan:
    """A model's `agreement` decides where the question and the plan have different words."""
    plan = _with_stated_filters(plan, found, agreement)
    _require_all_used(plan, found.table, found.mentions, found.context)
    _require_named_calculation(plan, found.mentions)
    plan = completed(plan, found)
    _require_clear_columns(plan)
    _require_right_columns(plan, found, agreement)
    return with_details(plan, found.table)


def _with_stated_filters(plan: Plan, found: Found, agreement: Callable[[Messages], float]) -> Plan:
    table, mentions = found.table, found.mentions
    resolved = [(_resolved(each, table), _is_stated(each, mentions)) for each in plan.filters]
    plan = replace(plan, filters=tuple(each for each, _ in resolved))
    picks = {each for each in plan.filters if each.operator == "in"}
    if len({each.term for each in picks}) < len(picks):  # "A or B, and A" has decided the question by itself
        raise DoubtError
    for unstated in (each for each, is_stated in resolved if not is_stated):
        without = replace(plan, filters=tuple(each for each in plan.filters if each is not unstated))
        if _outcome(plan, table) == _outcome(without, table):
            plan = without
            continue
        is_a_choice = type_of(unstated.term) is Type.TEXT or set(unstated.values) <= {0, 1}
        if not is_a_choice:
            raise DoubtError
        if all(mentions.share_of(each) >= _NAMED for each in columns_of(unstated.term)):
            continue  # "remote staff" are those whose Remote is Y
        if agreement(prompt.comparing(mentions.question, condition(unstated))) < _STATED:
            ranked = [] if plan.order is None else columns_of(plan.order)
            if plan.shown == (COUNT,) or unstated.term in ranked:  # it stood for something that would be lacking
                raise DoubtError
            plan = without
    return plan


def _require_right_columns(plan: Plan, found: Found, agreement: Callable[[Messages], float]) -> None:
    """Asked for the humidity, a small model takes the rainfall."""
    table, mentions = found.table, found.mentions
    question, columns = mentions.question, prompt.shown_columns(table, mentions).values()
    worked = [term for term in plan.terms if is_aggregate(term) or term == plan.order]
    worked += [] if any(type_of(term) is Type.NUMBER for term in worked) else plan.shown[:1]
    figures = [each for each in columns_of(*worked) if each.type is Type.NUMBER and each is not table.label]
    if len(figures) < 2 or not all(map(mentions.words_for, figures)):  # else it goes from one year to another
        unnamed = (each for each in figures if mentions.share_of(each) < _NAMED)
        if any(agreement(prompt.measuring(question, columns, each)) < _HOLDS for each in unnamed):
            raise WrongColumnError
    if plan.shown == (COUNT,):
        if not mentions.may_count_rows(f"{found.context} {table.label.name}"):
            raise DoubtError
        if agreement(prompt.sufficing(question, columns)) < _FAR_FROM_ENOUGH:
            raise DoubtError
    elif mentions.asks_who and all(type_of(each) is not Type.TEXT for each in with_details(plan, table).shown):
        raise DoubtError


def _outcome(plan: Plan, table: Table) -> list[engine.Line]:
    return engine.run(plan, table, table.data).lines


def _resolved(wanted: Filter, table: Table) -> Filter:
    """With the table's own cells in place of the model's words, if need be from another column."""
    if type_of(wanted.term) is not Type.TEXT or not wanted.values:
        return wanted
    texts, is_exact = list(map(str, wanted.values)), wanted.operator in ("in", "not in")
    for column in dict.fromkeys([wanted.term, *table.columns]):
        if isinstance(column, Column) and column.type is Type.TEXT:
            found = [_cells(column, text, is_exact=is_exact) for text in texts]
            if all(found):
                operator = "in" if wanted.operator in ("in", "has") else "not in"
                return Filter(column, operator, tuple(cell for cells in found for cell in cells), tuple(texts))
    missing = next(text for text in texts if isinstance(wanted.term, Column) and not _cells(wanted.term, text))
    raise DoubtError(f"No row of the closest table has “{missing}”.")


def _cells(column: Column, text: str, *, is_exact: bool = True) -> list[str]:
    words = words_of(text)
    near = {cell: words_of(cell) for cell in cells_with(column, words[:1])}
    same = [cell for cell, own in near.items() if own == words]
    written = [cell for cell in same if _symbols(cell) == _symbols(text)]  # A+ is not A-
    holding = [cell for cell, own in near.items() if set(words) <= set(own)]
    return (written or same or holding) if is_exact else holding


def _symbols(text: str) -> str:
    return re.sub(r"[\w\s*.]", "", text)


def _is_stated(wanted: Filter, mentions: Mentions) -> bool:
    term, values = wanted.term, wanted.values
    if type_of(term) is Type.TEXT:
        return bool(values) and all(_is_named(str(value), term, mentions) for value in values)
    if type_of(term) is Type.DATE:
        return bool(values) and all(_is_a_bound(str(value), wanted.operator, mentions) for value in values)
    if isinstance(term, Call) and term.name in DATE_PARTS:
        years = mentions.years | {day.year for day in mentions.days}
        months = mentions.months_meant
        named = {"year": years, "quarter": mentions.quarters, "month": months, "weekday": mentions.weekdays}
        return set(values) <= named[term.name]
    if values == (0,) and isinstance(term, Call) and term.name in ("-", "days"):  # one column against another
        return True
    direction = {"<": -1, ">": 1}.get(wanted.operator[0], 0)
    return bool(values) and all(
        any(figure.value == value and figure.bound * direction >= 0 for figure in mentions.figures) for value in values
    )


def _is_named(text: str, term: Term, mentions: Mentions) -> bool:
    words = telling_words(text)
    return bool(words and words <= mentions.words) or (term, text) in mentions.near_values


def _is_a_bound(text: str, operator: str, mentions: Mentions) -> bool:
    firsts, lasts = ({period[end] for period in mentions.periods} for end in (0, 1))
    starting, ending = firsts | {day + _DAY for day in lasts}, lasts | {day - _DAY for day in firsts}
    allowed = {">=": starting, "<": starting, "<=": ending, ">": ending}.get(operator, mentions.days)
    return text in map(date.isoformat, allowed)


def _require_all_used(plan: Plan, table: Table, mentions: Mentions, context: str) -> None:
    """A plan that passes over a name, a figure or a month answers another question."""
    values = [value for each in plan.filters for value in (*each.values, *each.words)]
    days = [day for each in plan.filters if type_of(each.term) is Type.DATE for day in _days(each)]
    used = " ".join(
        [*(each.name for each in columns_of(*plan.terms)), *(each for each in values if isinstance(each, str))]
    )
    every_name = " ".join(column.name for column in table.columns)
    in_cells = {word for _, cell in mentions.values for word in words_of(cell)}
    for name in mentions.names:
        words = set(words_of(name))
        if not words <= {*words_of(used), *words_of(context), *(set(words_of(every_name)) - in_cells)}:
            whole = re.findall(rf"{name}(?: [A-Z]\w+)*", mentions.question)[0]
            raise DoubtError("" if words & in_cells else f"The closest table does not have “{whole}”.")
    explained = set(words_of(f"{used} {context} {every_name}")) | mentions.subject
    if any(not column.is_of_names and not telling_words(cell) & explained for column, cell in mentions.values):
        raise DoubtError
    constants = [part for term in plan.terms for part in parts_of(term) if isinstance(part, float)]
    numbers = {*values, *constants, plan.limit, *_numbers_in(used)}
    numbers |= {part for day in days for part in (day.year, day.year % 100, day.month, day.day)}
    has_dates = any(column.type is Type.DATE for column in table.columns)
    numbers |= (set() if has_dates else _numbers_in(context) - _numbers_in(every_name)) | mentions.quarters
    for figure in mentions.figures:
        is_short_year = figure.value in mentions.years and figure.value % 100 in _numbers_in(used)
        is_used = abs(figure.value) in numbers or figure.value in numbers or is_short_year
        if not is_used and figure.text.lower() not in _ALSO_PLAIN_WORDS:
            raise DoubtError
    months = {day.month for day in days} | {
        value
        for each in plan.filters
        if isinstance(each.term, Call) and each.term.name == "month"
        for value in each.values
    }
    if has_dates and (mentions.months - months or (mentions.quarters and not (months or _filters_on(plan, "quarter")))):
        raise DoubtError


def _require_named_calculation(plan: Plan, mentions: Mentions) -> None:
    """An average is no sum, and "in 2009" is not "since 2009"."""
    calls = {part.name for term in plan.terms for part in parts_of(term) if isinstance(part, Call)}
    if mentions.aggregates and not {*mentions.aggregates, "+", "distinct"} & calls:
        raise DoubtError
    if mentions.asks_for_the_oldest and plan.order is not None and type_of(plan.order) is Type.DATE and plan.descending:
        raise DoubtError  # the greatest age or length of time is never the greatest date
    signs = {each.operator[0] for each in plan.filters if each.is_about_time and each.values} & {"<", ">"}
    if len(signs) == 1 and not signs & {sign[0] for sign in mentions.open_ends}:
        raise DoubtError


def _filters_on(plan: Plan, part: str) -> bool:
    return any(isinstance(each.term, Call) and each.term.name == part for each in plan.filters)


def _days(wanted: Filter) -> list[date]:
    """Before 1 August is as much about July as about August."""
    days = [date.fromisoformat(str(value)) for value in wanted.values]
    step = {"<": -_DAY, ">": _DAY}.get(wanted.operator)
    return days + [day + step for day in days if step]


def _numbers_in(text: str) -> set[float]:
    return set(map(float, re.findall(r"\d+", text)))


def _require_clear_columns(plan: Plan) -> None:
    """A cell can be shown as it is written, and its year is the same in both readings."""
    for term in plan.terms:
        is_only_shown = isinstance(term, Column) and plan.terms.count(term) == plan.shown.count(term)
        if not is_only_shown and not (isinstance(term, Call) and term.name == "year"):
            for column in columns_of(term):
                if column.doubt:
                    raise DoubtError(f"{column.doubt} Quoth does not guess.")
