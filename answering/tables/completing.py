"""Makes a plan answer all that was asked, and show what a reader needs to judge its result."""

from dataclasses import replace

from answering.tables import engine
from answering.tables.cells import Type
from answering.tables.finding import Found
from answering.tables.mentions import words_of
from answering.tables.plan import Call, Plan, columns_of, is_aggregate, type_of
from answering.tables.table import Table

_COUNT = (Call("count"),)
_MOST_ADDED = 3


def completed(plan: Plan, found: Found) -> Plan:
    """With the columns that the question names and the plan passes over."""
    table, mentions = found.table, found.mentions
    named = [each for each in mentions.columns if mentions.share_of(each) > 0 and each is not table.label]
    unused = [each for each in named if each not in columns_of(*plan.terms)]
    figures = [each for each in named if each.type is Type.NUMBER and mentions.share_of(each) == 1]
    count = len(engine.run(plan, table, table.data).rows)
    if mentions.asks_for_a_share and not plan.groups and not figures:
        is_of_rows = mentions.subject & set(words_of(f"{found.context} {table.label.name}"))
        return replace(plan, shown=_COUNT) if is_of_rows else plan
    if plan.shown == _COUNT and len(figures) == 1:  # "How many seats has the Aurora?" counts no rows
        if count == 1 and any(each.term is table.label for each in plan.filters):
            return replace(plan, shown=(*figures,))
        if figures[0] in unused and mentions.subject & mentions.words_for(figures[0]):
            return replace(plan, shown=(Call("sum", (*figures,)),))
    compared = [each for each in plan.filters if each.operator == "in" and len(each.words) > 1]
    if any(each.term in plan.groups or len(each.words) == count for each in compared):
        plan = replace(plan, limit=None)  # a comparison shows both sides
    if count == 1 and not plan.groups and not any(map(is_aggregate, plan.shown)):
        return replace(plan, shown=(*unused[:_MOST_ADDED], *plan.shown))
    return plan


def with_details(plan: Plan, table: Table) -> Plan:
    """A row is shown under its name, and with the figures that it was picked by."""
    if plan.groups or any(map(is_aggregate, plan.shown)):
        return plan
    compared = [each.term for each in plan.filters if each.operator[0] in "<>"]
    compared += [] if plan.order is None else [plan.order]
    asked = {each.term for each in plan.filters if each.operator == "in" and len(each.words or each.values) == 1}
    picked = [each.term for each in plan.filters if each.words[1:] and each.operator == "in"]
    names = [term for term in plan.shown if type_of(term) is not Type.NUMBER and term not in {*asked, *compared}]
    first = picked[:1] or ([] if table.label in asked else names[:1] or [table.label])
    return replace(plan, shown=tuple(dict.fromkeys([*first, *plan.shown, *compared])))
