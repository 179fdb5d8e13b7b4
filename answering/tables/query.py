"""Runs one query over the tables in view, and says what it read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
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
    remarks: list[str]  # what the check found, and which files were used where that is not plain
    query: str = field(repr=False)
    is_cut: bool = field(repr=False)  # there are more rows
    findings: list[Finding] = field(repr=False)
    syntax: Syntax = field(repr=False)
    check: Check = field(repr=False)

    @property
    def notices(self) -> list[str]:
        if not self.is_cut:
            return self.remarks
        return [*self.remarks, f"The result is cut off after {counted(len(self.rows), 'row')}."]

    def first(self, count: int) -> "QueryResult":
        return replace(self, rows=self.rows[:count], is_cut=self.is_cut or len(self.rows) > count)

    def to_json(self) -> dict[str, Any]:
        return {"columns": self.columns, "rows": self.rows} | ({"notices": self.notices} if self.notices else {})

    def rows_read(self) -> Iterator[tuple[Part, list[int]]]:
        """The rows behind the result, for each file. A subquery's count only for a table that nothing else reads."""
        masks: dict[str, Any] = {}
        outermost_first = self.syntax.scopes[::-1]
        for scope in sorted(outermost_first, key=lambda scope: scope.is_subquery):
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
    remarks = [each.message for each in findings] + [*files_used(tables, syntax), *_read_as_shown(syntax)]
    columns = map(_without_midnights, zip(*output.rows, strict=True))
    rows = [list(map(_plain, row)) for row in zip(*columns, strict=True)]
    return QueryResult(output.names, rows, remarks, query, False, findings, syntax, check).first(most_rows)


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
            unused = _some(others)
            yield f"This uses {labels[0]} and not {unused}, with the same columns. The table {stack} stacks them."


def _read_as_shown(syntax: Syntax) -> Iterator[str]:
    origins = (part.origin for table in syntax.tables.values() for part in table.parts)
    workbooks = (each.document for each in origins if each.outline.header.place.sheet)
    if old := {each.source for each in workbooks if not each.has_stored_values}:
        yield (
            f"An older Quoth read {_some(sorted(old))}, and kept the figures as they are shown, perhaps rounded. "
            "For the exact ones, run `quoth ingest` again."
        )


def _some(labels: list[str]) -> str:
    return listed(labels, most=_MOST_FILES)


def _as_arrow(table: Table) -> Any:
    arrays = {name: column.array for name, column in table.columns.items()}
    return pyarrow.table({"rowid": np.arange(len(table))} | {n: a for n, a in arrays.items() if n.lower() != "rowid"})


def _without_midnights(column: Sequence[Any]) -> Sequence[Any]:
    """DuckDB gives a date's month, or a date plus some days, as a moment."""
    if all(each is None or (isinstance(each, datetime) and each.time() == time()) for each in column):
        return [each and each.date() for each in column]
    return column


def _plain(value: Any) -> Value:
    """As JSON can hold it. Fifteen digits hide the error of binary fractions."""
    if isinstance(value, float | Decimal):
        return float(f"{value:.15g}") if math.isfinite(value) else None
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        length = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".rstrip("0").rstrip(".")
        return f"-{length}" if value < timedelta() else length
    return value if isinstance(value, str | int | None) else str(value)
