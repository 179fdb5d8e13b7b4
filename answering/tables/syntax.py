"""A query's syntax tree, with each column traced to its table. The tree is only read: the query runs as written."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from answering.tables.cells import Column
from answering.tables.directory import Tables
from answering.tables.engine import QueryError
from answering.tables.table import Table

LONGEST_QUERY = 20_000  # characters


class Source(NamedTuple):
    table: Table
    name: str
    column: Column
    read: exp.Table  # the place in the query that reads the table


class Syntax:
    def __init__(self, query: str, tables: Tables) -> None:
        self.tree = _parse(query)
        named = [each.name.lower() for each in self.tree.find_all(exp.Table) if each.name]
        own = {each.alias.lower() for each in self.tree.find_all(exp.CTE)}
        if unknown := [name for name in named if name not in tables and name not in own]:
            from rapidfuzz import process

            near = ", ".join(name for name, *_ in process.extract(unknown[0], list(tables), limit=8))
            raise QueryError(
                f"There is no table {unknown[0]}. " + (f"The nearest are: {near}." if near else "None is in view.")
            )
        self.tables = {name: tables[name] for name in named if name in tables}
        self.scopes: list[Scope] = []
        self._sources: dict[int, Source] = {}
        schema: dict[str, object] = {
            name: dict.fromkeys(map(_quoted, table.columns), "UNKNOWN") for name, table in self.tables.items()
        }
        with suppress(SqlglotError):  # the engine will say what is wrong, and better
            self.tree = qualify(self.tree, dialect="duckdb", schema=schema, validate_qualify_columns=False)
            self.scopes = traverse_scope(self.tree)
        for scope in self.scopes:
            for column in scope.find_all(exp.Column):
                if source := self._trace(column, scope):
                    self._sources[id(column)] = source

    def source(self, node: exp.Expr) -> Source | None:
        """The table's column that the node is, if it is no more than that."""
        node = node.unalias().unnest()
        if isinstance(node, exp.Coalesce) and all(each.name == node.this.name for each in node.expressions):
            node = node.this  # a key in USING has been spelled out so
        return self._sources.get(id(node))

    def sources(self, node: exp.Expr) -> list[Source]:
        return list(filter(None, map(self.source, node.find_all(exp.Column))))

    def reads(self, scope: Scope) -> Iterator[exp.Table]:
        for _, source in scope.selected_sources.values():
            if isinstance(source, exp.Table) and source.name in self.tables:
                yield source

    def resolved(self, node: exp.Expr) -> exp.Expr:
        """The expression that a name in ORDER BY stands for."""
        select = node.parent_select
        if isinstance(node, exp.Column) and not node.table and select:
            return next((each.unalias() for each in select.selects if each.alias == node.name), node)
        return node

    def _trace(self, node: exp.Expr, scope: Scope | None) -> Source | None:
        if not (scope and isinstance(column := self.resolved(node), exp.Column)):
            return None
        source = scope.sources.get(column.table)
        if isinstance(source, Scope):
            inner = source.set_operation_scopes[0] if source.set_operation_scopes else source
            selects = inner.expression.selects if isinstance(inner.expression, exp.Select) else []
            passed = (each.unalias() for each in selects if each.alias_or_name == column.name)
            return next((self._trace(each, inner) for each in passed), None)
        if source is None:
            return self._trace(column, scope.parent) if column.table else None
        table = self.tables.get(source.name)
        names = [name for name in table.columns if name.lower() == column.name] if table else []
        return Source(table, names[0], table.columns[names[0]], source) if table and names else None


def sums_up(query: str) -> bool:
    """Whether it counts, adds or ranks, which takes all the rows."""
    return bool(_parse(query).find(exp.AggFunc, exp.Order))


def quoted(text: str) -> str:
    return exp.Literal.string(text).sql("duckdb")


def _quoted(name: str) -> str:
    return f'"{name}"'


def _parse(query: str) -> exp.Expr:
    if len(query) > LONGEST_QUERY:
        raise QueryError(f"The query is longer than {LONGEST_QUERY:,} characters. Shorten it.")
    try:
        statements = [each for each in sqlglot.parse(query, "duckdb") if each and not isinstance(each, exp.Semicolon)]
    except (SqlglotError, RecursionError) as error:
        near = next((f" near “{each['highlight']}”" for each in getattr(error, "errors", ())), "")
        advice = "A name needs double quotes if it starts with a digit or is a word of SQL, such as order."
        raise QueryError(f"The query is not valid SQL{near}. {advice}") from error
    if len(statements) != 1 or not isinstance(
        statements[0], exp.Query | exp.Describe | exp.Summarize | exp.Pivot | exp.Values
    ):
        raise QueryError("Tables can only be read. Write one SELECT.")
    return statements[0]
