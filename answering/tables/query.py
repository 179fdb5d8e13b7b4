"""Runs one query over the tables in view, and says what it read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow

from answering.tables import engine
from answering.tables.check import Check, Finding
from answering.tables.directory import Tables
from answering.tables.stacking import shared_rows
from answering.tables.syntax import Syntax
from answering.tables.table import Part, Table
from core.text.words import counted, listed

_MOST_FILES = 12  # that a notice names

Value = str | int | float | bool | None


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: list[list[Value]]
    notices: list[str]  # what the check found, and which files were used where that is not plain
    query: str = field(repr=False)
    is_cut: bool = field(repr=False)  # there are more rows
    findings: list[Finding] = field(repr=False)
    syntax: Syntax = field(repr=False)
    check: Check = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {"columns": self.columns, "rows": self.rows} | ({"notices": self.notices} if self.notices else {})

    def rows_read(self) -> Iterator[tuple[Part, list[int]]]:
        """The rows behind the result, for each file. A subquery's count only for a table that nothing else reads."""
        masks: dict[str, Any] = {}
        for scope in sorted(reversed(self.syntax.scopes), key=lambda scope: scope.is_subquery):
            for at, read in enumerate(self.syntax.reads(scope)):
                mask = self.check.rows[id(read)]
                if scope.is_root and self.check.first_rows:
                    mask = np.isin(np.arange(len(mask)), self.check.first_rows[at])
                if not (scope.is_subquery and read.name in masks):
                    masks[read.name] = masks.get(read.name, False) | mask
        for name, table in self.syntax.tables.items():
            mask, start = masks.get(name, np.ones(len(table), bool)), 0
            for part in table.parts:
                yield part, np.flatnonzero(mask[start : (start := start + len(part.rows))]).tolist()


def run_query(tables: Tables, query: str, most_rows: int) -> QueryResult:
    engine.warm_up()
    query = query.encode(errors="replace").decode().strip()
    syntax = Syntax(query, tables)
    check = Check(syntax)
    arrow = {name: _as_arrow(table) for name, table in syntax.tables.items()}
    output = engine.execute(arrow, query, check.probes, most_rows)
    findings = check.findings(output.probed)
    notices = [each.message for each in findings] + list(files_used(tables, syntax))
    if is_cut := len(output.rows) > most_rows:
        notices.append(f"These are the first {most_rows:,} rows.")
    rows = [list(map(_plain, row)) for row in output.rows[:most_rows]]
    return QueryResult(output.names, rows, notices, query, is_cut, findings, syntax, check)


def files_used(tables: Tables, syntax: Syntax) -> Iterator[str]:
    """So that no copy is counted twice unseen, and one year does not pass for the whole."""
    used = {part.origin for table in syntax.tables.values() for part in table.parts}
    for table in syntax.tables.values():
        labels = [part.origin.label for part in table.parts]
        if table.is_stacked:
            yield f"The table {table.name} holds {_some(labels)}."
            if count := shared_rows(table.parts):
                yield f"{counted(count, 'row')} of it {'stands' if count == 1 else 'stand'} in more than one of them."
            for origin, kept in table.left_out[:_MOST_FILES]:
                yield f"{origin.label} was left out, as a copy or another version of {kept.label}."
        elif (stack := tables.stack_of.get(table.parts[0].origin)) and (
            others := [each.label for each in tables.origins[stack] if each not in used]
        ):
            yield f"This uses {labels[0]} and not {_some(others)}, with the same columns. The table {stack} stacks them."


def _some(labels: list[str]) -> str:
    return listed(
        labels if len(labels) <= _MOST_FILES else [*labels[:_MOST_FILES], f"{len(labels) - _MOST_FILES:,} more"]
    )


def _as_arrow(table: Table) -> Any:
    arrays = {name: column.array for name, column in table.columns.items()}
    return pyarrow.table({"rowid": np.arange(len(table))} | {n: a for n, a in arrays.items() if n.lower() != "rowid"})


def _plain(value: Any) -> Value:
    """As JSON can hold it. Fifteen digits hide the error of binary fractions."""
    if isinstance(value, float | Decimal):
        return float(f"{value:.15g}") if math.isfinite(value) else None
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        return f"{'-' if value < timedelta() else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".rstrip(
            "0"
        ).rstrip(".")
    return value if isinstance(value, str | int | None) else str(value)
