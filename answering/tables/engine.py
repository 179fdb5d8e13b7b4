"""Runs a plan on SQLite, in memory. Code writes the query, and values reach it only as parameters."""

import sqlite3
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from answering.tables.cells import Column
from answering.tables.plan import Call, DoubtError, Filter, Plan, Term, columns_of, is_aggregate
from answering.tables.table import Table

_SECONDS = 20
_MOST_RESULTS = 1000  # that are fetched; all are counted
_CALLS = {
    "count": "COUNT(*)",
    "distinct": "COUNT(DISTINCT {})",
    "year": "CAST(strftime('%Y', {}) AS INTEGER)",
    "quarter": "((strftime('%m', {}) + 2) / 3)",
    "month": "CAST(strftime('%m', {}) AS INTEGER)",
    "weekday": "((strftime('%w', {}) + 6) % 7 + 1)",
    "days": "(julianday({}) - julianday({}))",
    "/": "(1.0 * {} / {})",
    **{sign: f"({{}} {sign} {{}})" for sign in "+-*"},
    **{name: f"{name}({{}})" for name in ("sum", "avg", "median", "min", "max", "abs")},
}


@dataclass(frozen=True)
class Line:
    row: int  # of the table; one of them, for a group
    values: tuple[Any, ...]  # of the plan's `shown`


@dataclass(frozen=True)
class Result:
    rows: list[int]  # that passed the filters
    lines: list[Line]
    count: int  # of lines, those that were not fetched included


def run(plan: Plan, table: Table, rows: Sequence[int]) -> Result:
    """`rows` are those of the table that take part. Lines that tie with the last one are all given."""
    query = _Query(columns_of(*plan.terms))
    source = f"FROM t WHERE {query.conditions(plan.row_filters)}"
    order = "NULL" if plan.order is None else query.term(plan.order)
    ranking = f"{order} {'DESC' if plan.descending else 'ASC'} NULLS LAST"
    shown = ", ".join(["row" if plan.lists_rows else "MIN(row)", *map(query.term, plan.shown)])
    lines = f"SELECT RANK() OVER (ORDER BY {ranking}) AS place, {order} AS key, {shown} {source}"
    if plan.groups:
        keys = list(map(query.term, plan.groups))
        having = query.conditions([each for each in plan.filters if is_aggregate(each.term)])
        lines += f" AND {' AND '.join(f'{key} NOTNULL' for key in keys)} GROUP BY {', '.join(keys)} HAVING {having}"
    kept = f"WHERE key NOTNULL AND place <= {int(plan.limit)}" if plan.limit else ""
    with _database(query.columns, rows) as database:
        passed = [row for (row,) in database.execute(f"SELECT row {source}", query.parameters)]
        whole = f"SELECT COUNT(*) OVER (), * FROM ({lines}) {kept} ORDER BY 2, 4 LIMIT {_MOST_RESULTS}"
        found = database.execute(whole, query.parameters).fetchall()
    return Result(passed, [Line(row, tuple(values)) for _, _, _, row, *values in found], found[0][0] if found else 0)


class _Query:
    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns
        self.parameters: dict[str, float | str] = {}

    def term(self, term: Term) -> str:
        if isinstance(term, Call):
            return _CALLS[term.name].format(*map(self.term, term.operands))
        return f"c{self.columns.index(term)}" if isinstance(term, Column) else self._parameter(term)

    def conditions(self, filters: Sequence[Filter]) -> str:
        return " AND ".join(map(self._condition, filters)) or "1"

    def _condition(self, wanted: Filter) -> str:
        term, values = self.term(wanted.term), ", ".join(map(self._parameter, wanted.values))
        forms = {
            "blank": f"{term} ISNULL",
            "filled": f"{term} NOTNULL",
            "in": f"{term} IN ({values})",
            "not in": f"({term} ISNULL OR {term} NOT IN ({values}))",
            **{operator: f"{term} {operator} {values}" for operator in ("<", "<=", ">", ">=")},
        }
        return forms[wanted.operator]

    def _parameter(self, value: float | str) -> str:
        self.parameters[name := f"p{len(self.parameters)}"] = value
        return f":{name}"


class _Median:
    def __init__(self) -> None:
        self._values: list[float] = []

    def step(self, value: float | None) -> None:
        self._values += [] if value is None else [value]

    def finalize(self) -> Any:
        return statistics.median(self._values) if self._values else None


@contextmanager
def _database(columns: list[Column], rows: Sequence[int]) -> Iterator[sqlite3.Connection]:
    """It holds only the columns that the plan names, and can neither be changed nor open a file."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        database.create_aggregate("median", 1, _Median)
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute(f"CREATE TABLE t (row INTEGER PRIMARY KEY{''.join(f', c{at}' for at in range(len(columns)))})")
        values = ([column.values.get(column.cells[row]) for row in rows] for column in columns)
        database.executemany(f"INSERT INTO t VALUES (?{', ?' * len(columns)})", zip(rows, *values, strict=True))
        database.execute("PRAGMA query_only = ON")
        deadline = time.monotonic() + _SECONDS
        database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            yield database
        except sqlite3.OperationalError as error:
            raise DoubtError(f"The calculation was given up: {error}.") from error
