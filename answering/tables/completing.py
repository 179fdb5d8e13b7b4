"""Completes a query of the built-in model before it is run. No other model's query is touched."""

import sqlglot
from sqlglot import exp

from answering.tables.cells import Column, Type
from answering.tables.finding import Found
from answering.tables.joins import path_to
from answering.tables.measures import Measure
from answering.tables.prompt import identifier
from answering.tables.table import Table, is_worded


def completed(query: str, found: Found, measure: Measure | None, *, wants_a_sum: bool, wants_each: bool) -> str:
    """With the joins that its columns need, and with what a reader needs to judge the result."""
    tree = _parsed(query.replace(" LIKE '", " ILIKE '"))
    for column in list(tree.find_all(exp.Column)):
        if measure and identifier(column.name) == measure.name:
            formula = sqlglot.parse_one(measure.formula, "duckdb")
            for operand in formula.find_all(exp.Column):
                operand.set("table", exp.to_identifier(found.table.name, quoted=True))
            column.replace(exp.paren(formula) if isinstance(column.parent, exp.Binary) else formula)
    if tree.args.get("from_"):
        _as_either(tree)
        _relate_to_subquery(tree)
        _as_ranking(tree, wants_each)
        _show_details(tree, found, wants_a_sum)
    for select in list(tree.find_all(exp.Select)):
        if select.args.get("from_"):
            _join(select, found)
    return tree.sql("duckdb")


def with_ties(query: str, tied: int) -> str:
    tree = _parsed(query)
    return tree.limit(int(tree.args["limit"].expression.name) + tied).sql("duckdb")


def added_up(query: str, found: Found) -> str:
    """A ranking of rows by an amount, as one of the groups that it names by their sums. Nothing for other queries."""
    tree = _parsed(query)
    if tree.find(exp.AggFunc) or not tree.args.get("limit") or len(tree.expressions) != 2:
        return ""
    key, amount = tree.expressions
    if not (_is_a_quantity(amount, found) and (column := _column(key, found)) and column.recurs):
        return ""
    total, order = exp.Sum(this=amount.copy()), tree.args["order"].expressions[0]
    order.set("this", total.copy())
    return tree.select(key.copy(), total, append=False).group_by(key.copy()).limit(1).sql("duckdb")


def _parsed(query: str) -> exp.Select:
    tree = sqlglot.parse_one(query, "duckdb")
    assert isinstance(tree, exp.Select)  # the grammar allows nothing else
    return tree


def _as_either(select: exp.Select) -> None:
    """A cell has one value, so `a = 1 AND a = 2` means the rows with either. So does `OR`, whatever stands before."""
    for pair in reversed(list(select.find_all(exp.And, exp.Or))):
        left, right = pair.this.expression if isinstance(pair.this, exp.And) else pair.this, pair.expression
        are_values = all(
            isinstance(each, exp.EQ) and isinstance(each.expression, exp.Literal) for each in (left, right)
        )
        if are_values and left.this == right.this:
            left.replace(exp.In(this=left.this, expressions=[left.expression, right.expression]))
            pair.replace(pair.this)


def _relate_to_subquery(select: exp.Select) -> None:
    """`x = (SELECT MAX(x) ...)` is a ranking of the rows that meet the conditions inside and outside it.

    `x = (SELECT x ...)` asks for other rows than the one inside.
    """
    conditions = _conditions(select)
    is_of_rows = not any(each.find(exp.AggFunc) for each in select.expressions)
    for condition in (each for each in conditions if isinstance(each, exp.EQ)):
        if isinstance(inner := condition.expression.unnest(), exp.Select):
            term, own = inner.expressions[0], _conditions(inner)
            rest = [each for each in conditions if each not in own]
            if isinstance(term, exp.Min | exp.Max) and is_of_rows:
                rest = [each for each in [*rest, *own] if each is not condition]
                _rank(select, term)
            elif term == condition.this and term.name != "rowid":
                rest.append(exp.not_(exp.and_(*own)))
            else:
                continue
            select.set("where", exp.Where(this=exp.and_(*rest)) if rest else None)
            return


def _conditions(select: exp.Select) -> list[exp.Expr]:
    where = select.args["where"].this if select.args.get("where") else None
    return list(where.flatten()) if isinstance(where, exp.And) else [where] if where else []


def _rank(select: exp.Select, call: exp.Expr) -> None:
    ordered = exp.Ordered(this=call.this.copy(), desc=isinstance(call, exp.Max))
    select.set("group", None)
    select.order_by(ordered, append=False, copy=False).limit(1, copy=False)


def _as_ranking(select: exp.Select, wants_each: bool) -> None:
    """The model has learnt SQLite, where the columns beside a MAX are those of the row that has it."""
    calls = [each for each in select.expressions if each.find(exp.AggFunc)]
    is_grouped = select.args.get("group") and (wants_each or select.args.get("having") or select.find(exp.In))
    if len(calls) == 1 and isinstance(calls[0], exp.Min | exp.Max) and not (is_grouped or select.args.get("order")):
        _rank(select, calls[0])
        calls[0].replace(calls[0].this)


def _show_details(select: exp.Select, found: Found, wants_a_sum: bool) -> None:
    """A ranking shows its figures, groups their keys, single rows whose they are, and a comparison both sides."""
    terms, where = list(select.expressions), select.args.get("where") or exp.Where()
    keys = list(select.args["group"].expressions) if select.args.get("group") else []
    ranked = [each.this for each in select.args["order"].expressions] if select.args.get("order") else []
    ranked = [each for each in ranked if each.name != "rowid"]
    conditions = [each for each in where.find_all(exp.In, exp.EQ) if each.parent_select is select]
    lists = [each for each in conditions if isinstance(each, exp.In) and not isinstance(each.parent, exp.Not)]
    sides = [each.this for each in lists[:1]]
    if sides and (ranked[:1] or keys == sides) and len(lists[0].expressions) == 2:
        select.set("limit", None)
    if keys or any(each.find(exp.AggFunc) for each in [*terms, *ranked]):
        plain = [each for each in terms if not each.find(exp.AggFunc) and not _is_a_quantity(each, found)]
        terms = [each if each.find(exp.AggFunc) or each in [*plain, *keys] else exp.Sum(this=each) for each in terms]
        for at, each in enumerate(ranked):
            if _is_a_quantity(each, found) and not each.find(exp.AggFunc) and each not in keys:
                ranked[at] = each.replace(exp.Sum(this=each.copy()))
        if keys := list(dict.fromkeys([*_names_of([*keys, *plain], found), *keys, *plain, *sides * (not wants_a_sum)])):
            select.set("group", exp.Group(expressions=[each.copy() for each in keys]))
        terms = [*keys, *terms, *ranked]
    elif not select.args.get("distinct"):
        labels = _names_of(terms, found) or _own_names(found)
        is_given = any(
            isinstance(each, exp.EQ) and each.expression.is_string and each.this in labels for each in conditions
        )
        is_named = any(_is_worded(_column(each, found)) for each in terms)
        terms = [*sides, *([] if is_given or is_named or sides else labels), *terms, *ranked]
    select.set("expressions", [each.copy() for each in dict.fromkeys(terms)])


def _column(term: exp.Expr, found: Found) -> Column | None:
    named = (
        each.columns.get(term.name)
        for each in found.tables
        if isinstance(term, exp.Column) and term.table in ("", each.name)
    )
    return next(filter(None, named), None)


def _is_a_quantity(term: exp.Expr, found: Found) -> bool:
    column = _column(term, found)
    return isinstance(term, exp.Binary) or bool(column and column.is_amount)


def _is_worded(column: Column | None) -> bool:
    cells = column.cells[:5] if column and column.type is Type.TEXT else ()
    return any(map(is_worded, cells))


def _own_names(found: Found) -> list[exp.Expr]:
    """A row that is known by a number or a date is also shown by its first words."""
    table = found.table
    worded = [name for name, each in table.columns.items() if _is_worded(each)]
    names = [] if table.columns[table.label].recurs else [table.label, *worded[: table.label not in worded]]
    return [_named(table, name, found) for name in names]


def _names_of(terms: list[exp.Expr], found: Found) -> list[exp.Expr]:
    """The names of the rows that keys among the terms point to."""
    pointed = (each for each in found.joins if any(term.name == each.column for term in terms))
    return [_named(each.parent, each.parent.label, found) for each in pointed if each.parent.label != each.key]


def _named(table: Table, name: str, found: Found) -> exp.Expr:
    merged = sum(name.lower() == each.key.lower() == each.column.lower() for each in found.joins)  # by USING
    is_shared = sum(name.lower() in map(str.lower, each.columns) for each in found.tables) - merged > 1
    return sqlglot.parse_one(f"{identifier(table.name)}." * is_shared + identifier(name), "duckdb")


def _join(select: exp.Select, found: Found) -> None:
    """The model sees the tables as one. A join that keeps every row changes no count, so only the needed are made."""
    columns = [each for each in select.find_all(exp.Column) if each.parent_select is select]
    owners = (
        next(
            (table for table in found.tables if column.table in ("", table.name) and column.name in table.columns), None
        )
        for column in columns
    )
    needed = [join for table in owners if table for join in path_to(table, found.joins)]
    for join in (each for each in found.joins if each in needed):
        child, parent = identifier(join.child.name), identifier(join.parent.name)
        if join.column.lower() == join.key.lower():
            select.join(parent, using=[identifier(join.key)], join_type="left", dialect="duckdb", copy=False)
        else:
            condition = f"{child}.{identifier(join.column)} = {parent}.{identifier(join.key)}"
            select.join(parent, on=condition, join_type="left", dialect="duckdb", copy=False)
    for column in columns if needed else ():
        if column.name == "rowid":
            column.set("table", exp.to_identifier(found.table.name, quoted=True))
