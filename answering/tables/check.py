"""Reads a query and reports what may make its result other than what was meant. It never rewrites."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from answering.tables.cells import Type
from answering.tables.syntax import Source, Syntax, quoted
from core.text.numbers import CURRENCY
from core.text.words import counted, listed

Mask = np.ndarray[Any, np.dtype[np.bool_]]
ADDING = (exp.Sum, exp.Avg, exp.Median)
_MATCHING = (exp.EQ, exp.NEQ, exp.In, exp.Like, exp.ILike)
_BOUNDING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_AFTER_THE_ROWS = ("distinct", "group", "having", "qualify", "windows", "order", "limit", "offset")


class Issue(StrEnum):
    ABSENT = "absent"  # no row has a value that the query names
    ELSEWHERE = "elsewhere"  # only a column with like values has it, as an origin that is no destination
    UNCLEAR = "unclear"  # the cells give no one figure
    MEANINGLESS = "meaningless"  # identifiers are added up, or rows several times
    TIED = "tied"
    BLANKS = "blanks"


class Finding(NamedTuple):
    issue: Issue
    message: str


class Check:
    """Its `probes` are run after the query, and tell which rows were read and which conditions no row meets."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._scopes = [scope for scope in syntax.scopes if any(syntax.reads(scope))]
        self._conditions = list(self._on_one_column())
        self._ranking = self._ranked()
        self.probes = [self._rows_read(scope) for scope in self._scopes]
        self.probes += [_any_row(condition, source) for condition, source in self._conditions]
        self.probes += self._ranking
        self.rows: dict[int, Mask] = {}  # by the id of each place that reads a table
        self.repeated: set[int] = set()  # the places whose rows a join repeats
        self.first_rows: list[list[int]] = []  # that LIMIT kept, for each table of the outermost SELECT
        self.tied = 0  # rows beyond the limit that rank with the last

    def findings(self, probed: Sequence[Any]) -> list[Finding]:
        results = iter(probed)
        for scope, result in zip(self._scopes, results, strict=False):
            for at, read in enumerate(self._syntax.reads(scope)):
                size = len(self._syntax.tables[read.name])
                bits = (result[2 * at][0].as_py() or "0" * size) if result else "1" * size
                self.rows[id(read)] = np.frombuffer(bits.encode(), np.uint8)[:size] == ord("1")
                if result and result[2 * at + 1][0].as_py() > self.rows[id(read)].sum():
                    self.repeated.add(id(read))
        found = [
            self._absent(*each)
            for each, met in zip(self._conditions, results, strict=False)
            if met is not None and not met
        ]
        if self._ranking and (ranked := next(results)):
            self.tied = max(len(ranked) - int(self._syntax.tree.args["limit"].expression.name), 0)
            self.first_rows = [each.to_pylist() for each in ranked.columns[len(self._syntax.tree.expressions) :]]
        if self.tied:
            found.append(Finding(Issue.TIED, f"LIMIT left out {counted(self.tied, 'row')} that tied with the last."))
        return list(dict.fromkeys([*found, *self._of_columns(), *self._of_sums()]))

    def _rows_read(self, scope: Scope) -> str:
        select = scope.expression.copy()
        for clause in _AFTER_THE_ROWS:
            select.set(clause, None)
        terms = []
        for read in self._syntax.reads(scope):
            row, size = (
                exp.column("rowid", read.alias_or_name, quoted=True).sql("duckdb"),
                len(self._syntax.tables[read.name]),
            )
            terms += [f"bitstring_agg({row}, 0, {size})::TEXT", f"count({row})"]
        select.set("expressions", [exp.Var(this=term) for term in terms])
        if not select.args.get("with_") and (ctes := self._syntax.tree.args.get("with_")):
            select.set("with_", ctes.copy())
        return select.sql("duckdb")

    def _ranked(self) -> list[str]:
        """The query with all rows that tie within its limit, and with their numbers unless it groups them."""
        tree = self._syntax.tree
        limit, order = tree.args.get("limit"), tree.args.get("order")
        is_plain = isinstance(tree, exp.Select) and not any(map(tree.args.get, ("offset", "qualify", "distinct")))
        if not (is_plain and limit and order and limit.expression and limit.expression.is_int and self._syntax.scopes):
            return []
        ranked, keys = tree.copy(), order.copy()
        for key, own in zip(keys.expressions, order.expressions, strict=True):
            key.set("this", self._syntax.resolved(own.this).copy())
        ranked.set("limit", None)
        ranked.set("qualify", exp.Qualify(this=exp.Window(this=exp.Rank(), order=keys) <= limit.expression))
        if not tree.args.get("group"):
            for read in self._syntax.reads(self._syntax.scopes[-1]):
                ranked.append("expressions", exp.column("rowid", read.alias_or_name, quoted=True))
        return [ranked.sql("duckdb")]

    def _on_one_column(self) -> Iterator[tuple[exp.Expr, Source]]:
        """The conditions that name a text, an identifier or a time. That no amount passes a limit is an answer."""
        for node in self._syntax.tree.find_all(*_MATCHING, *_BOUNDING):
            columns = list(node.find_all(exp.Column))
            if (
                len(columns) != 1
                or node.find(exp.Select, exp.AggFunc)
                or not (source := self._syntax.source(columns[0]))
            ):
                continue
            names_one = isinstance(node, _MATCHING) and (source.column.type is Type.TEXT or source.column.is_identifier)
            if not (names_one or source.column.is_date):
                continue
            if isinstance(node, exp.In | exp.NEQ):
                for value in node.expressions or [node.expression]:
                    yield exp.EQ(this=node.this.copy(), expression=value.copy()), source
            else:
                yield node, source

    def _absent(self, condition: exp.Expr, source: Source) -> Finding:
        from rapidfuzz import fuzz, process, utils

        table, name, column, _ = source
        literal = condition.find(exp.Literal)
        if column.type is not Type.TEXT or not literal:
            ends = f"It runs from {min(column.distinct)} to {max(column.distinct)}." if column.distinct else ""
            return Finding(
                Issue.ABSENT,
                f"No row of {table.name} has {_bare(condition, name).sql('duckdb', identify=False)}. {ends}".replace(
                    '"', ""
                ),
            )
        text, message = literal.name.strip("%"), f"No cell of {name} in {table.name} is {quoted(literal.name)}."
        if others := {other: each for other, each in table.columns.items() if other != name and text in each.distinct}:
            is_of_its_kind = any(each.distinct.keys() & column.distinct.keys() for each in others.values())
            return Finding(
                Issue.ELSEWHERE if is_of_its_kind else Issue.ABSENT, f"{message} It stands in {listed([*others])}."
            )
        if any(text in row.text for part in table.parts for row in part.totals):
            return Finding(Issue.ABSENT, f"{message} It names a row of totals, which is not in the table.")
        near = process.extract(
            text,
            list(column.distinct),
            scorer=fuzz.WRatio,
            processor=utils.default_process,
            limit=5,
            score_cutoff=0 if len(column.distinct) <= 5 else 75,
        )
        return Finding(
            Issue.ABSENT,
            message + (f" The nearest: {listed([quoted(each[0][:80]) for each in near])}." if near else ""),
        )

    def _of_columns(self) -> Iterator[Finding]:
        for node in self._syntax.tree.find_all(exp.Column):
            if not (source := self._syntax.source(node)):
                continue
            column, user = source.column, node.parent
            if isinstance(user, exp.Is) or (isinstance(user, exp.Count) and column.type is Type.TEXT):
                continue
            is_filter = isinstance(node.find_ancestor(exp.Where, exp.Select), exp.Where)
            is_measure = isinstance(node.find_ancestor(exp.AggFunc, exp.Ordered, exp.Select), exp.AggFunc | exp.Ordered)
            read = self.rows.get(id(source.read), np.ones(len(source.table), bool))
            if column.doubt and not isinstance(user, exp.Count) and not node.find_ancestor(exp.Year):
                yield Finding(Issue.UNCLEAR, column.doubt)
            if (is_measure or is_filter) and len(set(column.units) - {""}) > 1 and not isinstance(user, exp.Count):
                units = sorted(set(np.asarray(column.units)[read].tolist()) - {""})
                if units[1:]:
                    yield Finding(
                        Issue.UNCLEAR,
                        f"The cells of {column.name} mix {listed(units[:4])}, so they cannot be compared or added.",
                    )
            is_compared = is_filter and (column.type is not Type.TEXT or bool(node.find_ancestor(exp.NEQ, exp.Not)))
            if (is_compared or (is_measure and column.type is not Type.TEXT)) and column.array.null_count:
                blanks = column.array.is_null().to_numpy(zero_copy_only=False)
                if count := int((blanks if is_compared else blanks & read).sum()):
                    yield Finding(Issue.BLANKS, f"Left out: {counted(count, 'row')} with no value for {column.name}.")

    def _of_sums(self) -> Iterator[Finding]:
        for node in self._syntax.tree.find_all(*ADDING):
            sources, select = self._syntax.sources(node), node.parent_select
            if (only := self._syntax.source(node.this)) and only.column.is_identifier:
                yield Finding(Issue.MEANINGLESS, f"{only.column.name} seems to be an identifier, not a quantity.")
            if sources and all(id(each.read) in self.repeated for each in sources):
                yield Finding(
                    Issue.MEANINGLESS,
                    f"The join repeats rows of {sources[0].table.name}, so some count more than once.",
                )
            for table, _, column, read in sources[:1] if select else ():
                used = [each.column for each in self._syntax.sources(select or node)]
                for other in table.columns.values():
                    is_currency = other.type is Type.TEXT and all(
                        re.fullmatch(CURRENCY, each) for each in other.distinct
                    )
                    if is_currency and other not in used and id(read) in self.rows:
                        units = sorted(set(np.asarray(other.cells)[self.rows[id(read)]].tolist()) - {""})
                        if units[1:]:
                            yield Finding(
                                Issue.UNCLEAR,
                                f"The rows of {column.name} mix {listed(units[:4])}. Group them by {other.name}.",
                            )


def _bare(condition: exp.Expr, name: str) -> exp.Expr:
    return condition.transform(lambda node: exp.column(name, quoted=True) if isinstance(node, exp.Column) else node)


def _any_row(condition: exp.Expr, source: Source) -> str:
    table = exp.table_(source.table.name, quoted=True)
    return exp.select("1").from_(table).where(_bare(condition, source.name)).limit(1).sql("duckdb")
