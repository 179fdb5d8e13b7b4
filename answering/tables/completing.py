"""Makes a plan answer all that was asked, and show what a reader needs to judge its result."""

from dataclasses import replace

from answering.tables import engine
from answering.tables.cells import Column, Type
from answering.tables.finding import Found
from answering.tables.mentions import Mentions, words_of
from answering.tables.plan import COUNT, DATE_PARTS, Call, DoubtError, Plan, Term, columns_of, type_of
from answering.tables.table import Table

_ROWS_OF_A_CATEGORY = 2  # at least, on average
_MOST_ADDED = 3


def completed(plan: Plan, found: Found) -> Plan:
    table, mentions = found.table, found.mentions
    rows = engine.run(plan, table, table.data).rows
    named = [each for each in mentions.columns if mentions.share_of(each) > 0 and each is not table.label]
    unused = [each for each in named if each not in columns_of(*plan.terms)]
    figures = [each for each in named if each.type is Type.NUMBER and mentions.share_of(each) == 1]
    plan = _as_rate(plan) if mentions.asks_for_a_rate else plan
    last = plan.shown[-1] if plan.groups and plan.order is None and mentions.asks_which else None
    if isinstance(last, Call) and last.name in ("min", "max"):  # one of the groups is asked for
        plan = replace(plan, order=last, descending=last.name == "max", limit=1)
    if plan.groups == (table.label,) and len({table.label.cells[row] for row in rows}) == len(rows) > 2:
        plan = _ungrouped(plan, figures, mentions)
    if mentions.asks_for_a_share and not plan.groups and not figures:
        is_of_rows = mentions.subject & set(words_of(f"{found.context} {table.label.name}"))
        return replace(plan, shown=(COUNT,)) if is_of_rows else plan
    if plan.shown == (COUNT,) and len(figures) == 1:  # "How many seats has the Aurora?" counts no rows
        if len(rows) == 1 and any(each.term is table.label for each in plan.filters):
            return replace(plan, shown=(*figures,))
        if figures[0] in unused and mentions.subject & mentions.words_for(figures[0]):
            return replace(plan, shown=(Call("sum", (*figures,)),))
    compared = [each for each in plan.filters if each.operator == "in" and len(each.words) > 1]
    if any(each.term in plan.groups or len(each.words) == len(rows) for each in compared):
        return replace(plan, limit=None)  # a comparison shows both sides
    if plan.lists_rows:
        if len(rows) == 1:
            asked = [each for each in unused if not mentions.words_for(each) <= _words_used(plan, mentions)]
            return replace(plan, shown=(*asked[:_MOST_ADDED], *plan.shown))
        plan = _summed(plan, found)
    return _with_years(plan, table)


def _as_rate(plan: Plan) -> Plan:
    """A change that is asked for in percent."""

    def rate(term: Term) -> Term:
        if (
            not isinstance(term, Call)
            or term.name != "-"
            or any("%" in each.units.values() for each in columns_of(term))
        ):
            return term
        return Call("*", (Call("/", (term, term.operands[1])), 100.0))

    return replace(plan, shown=tuple(map(rate, plan.shown)), order=None if plan.order is None else rate(plan.order))


def _ungrouped(plan: Plan, figures: list[Column], mentions: Mentions) -> Plan:
    """Each group has one row, so its count says nothing, and neither does an average "per" such a thing."""
    if plan.order == COUNT:
        if len(figures) != 1:
            raise DoubtError
        return replace(plan, shown=plan.groups, groups=(), order=figures[0])
    if plan.order is None and mentions.aggregates == ["avg"] and len(plan.filters) == len(plan.row_filters):
        return replace(plan, shown=plan.shown[1:], groups=())
    return plan


def _words_used(plan: Plan, mentions: Mentions) -> set[str]:
    return {word for column in columns_of(*plan.terms) for word in mentions.words_for(column)}


def _summed(plan: Plan, found: Found) -> Plan:
    """Amounts of many rows, with nothing to tell the rows apart, are wanted as a sum."""
    if plan.limit:
        return plan
    *keys, amount = plan.shown
    if not isinstance(amount, Column) or amount.type is not Type.NUMBER or amount is found.table.label:
        return plan
    if any(each.term in plan.shown and each.operator[0] in "<>" for each in plan.filters):
        return plan
    if is_category(keys[0], found.table) if len(keys) == 1 else not keys and _are_events(found):
        return replace(plan, shown=(*keys, Call("sum", (amount,))), groups=(*keys,), order=None)
    return plan


def _are_events(found: Found) -> bool:
    """Payments add up. The salaries of some people are wanted one by one, unless the question is how much."""
    return found.mentions.asks_how_much or (found.table.label.type is Type.DATE and found.table.has_repeats)


def _with_years(plan: Plan, table: Table) -> Plan:
    """The Marches of several years are not added up."""
    part = next((each for each in plan.groups if isinstance(each, Call) and each.name in ("month", "quarter")), None)
    if part is None or any(isinstance(each, Call) and each.name == "avg" for each in plan.shown):
        return plan
    year = Call("year", part.operands)
    if year in plan.groups or engine.run(Plan((year,), (*plan.row_filters,), (year,)), table, table.data).count < 2:
        return plan
    return replace(plan, groups=(*plan.groups, year), shown=(*plan.groups, year, *plan.shown[len(plan.groups) :]))


def is_category(term: Term, table: Table) -> bool:
    if isinstance(term, Column):
        return term.type is Type.TEXT and len(term.values) * _ROWS_OF_A_CATEGORY <= len(table.data)
    return isinstance(term, Call) and term.name in DATE_PARTS


def by_sum(plan: Plan, table: Table) -> Plan | None:
    """The other reading of "the biggest customer": not that of the largest order, but of the largest sum."""
    order = plan.order if plan.order is not None else plan.shown[-1]
    is_extreme = isinstance(order, Call) and order.name in ("min", "max")
    amount = order.operands[0] if isinstance(order, Call) and is_extreme else order
    key = next((each for each in plan.shown if is_category(each, table)), None)
    if (
        key is None
        or not isinstance(amount, Column)
        or amount.type is not Type.NUMBER
        or not (plan.limit or is_extreme)
    ):
        return None
    if any(each.term == key and not each.words[1:] for each in plan.filters):
        return None
    total = Call("sum", (amount,))
    is_descending = plan.descending if plan.order is not None else order == Call("max", (amount,))
    return _with_years(Plan((key, total), (*plan.row_filters,), (key,), total, is_descending, plan.limit or 1), table)


def with_details(plan: Plan, table: Table) -> Plan:
    """A row is shown under its name, and with the figures that it was picked by."""
    if not plan.lists_rows:
        return plan
    compared = [each.term for each in plan.filters if each.operator[0] in "<>"]
    compared += [] if plan.order is None else [plan.order]
    asked = {each.term for each in plan.filters if each.operator == "in" and len(each.words or each.values) == 1}
    picked = [each.term for each in plan.filters if each.words[1:] and each.operator == "in"]
    names = [term for term in plan.shown if type_of(term) is not Type.NUMBER and term not in {*asked, *compared}]
    first = picked[:1] or ([] if table.label in asked else names[:1] or [table.label])
    return replace(plan, shown=tuple(dict.fromkeys([*first, *plan.shown, *compared])))
