"""Finds the keys by which a row of one table points to one row of another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from answering.tables.cells import Type
from answering.tables.table import Table

_CONTAINED = 0.9  # of a column's values; exports have a few that point nowhere


@dataclass(frozen=True)
class Join:
    child: Table
    column: str
    parent: Table
    key: str


def joins_from(base: Table, tables: Sequence[Table]) -> list[Join]:
    """The shortest way to each table that can be reached. None repeats a row of `base`."""
    joins: list[Join] = []
    reached = [base]
    for child in reached:
        for parent in tables:
            if parent not in reached and (join := next(_joins(child, parent), None)):
                joins.append(join)
                reached.append(parent)
    return joins


def path_to(table: Table, joins: Sequence[Join]) -> list[Join]:
    last = next((each for each in joins if each.parent is table), None)
    return [*path_to(last.child, joins), last] if last else []


def _joins(child: Table, parent: Table) -> Iterator[Join]:
    """Small numbers are in every column, so those must be named alike too."""
    for key, keys in list(parent.columns.items())[:2]:
        if len(keys.distinct) == len(parent) > 1 and keys.type in (Type.TEXT, Type.INTEGER):
            for name, column in child.columns.items():
                stem = name.lower().removesuffix("id").rstrip("_")
                is_named = name.lower() == key.lower() != "id" or (len(stem) > 2 and stem in parent.name)
                if column.type is keys.type and (column.type is Type.TEXT or (is_named and keys.is_identifier)):
                    shared = len(column.distinct.keys() & keys.distinct.keys())
                    if shared > 1 and shared >= _CONTAINED * len(column.distinct):
                        yield Join(child, name, parent, key)
