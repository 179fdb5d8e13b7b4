"""Says in each row the labels that a sheet shows once for several, since any row may be retrieved alone."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ingestion.readers.grid_headers import LOOKAHEAD, Row, Shape, column_shapes

_TOTAL = re.compile(r"\b(?:totals?|gesamt|summe|totale?)\b", re.I)


def spread_across(body: Sequence[Row], names: dict[int, str]) -> None:
    """A value that is merged over columns with names of their own holds for each of them."""
    first = min(names, default=0)
    for row in body:
        for left, right in (row.merged_to or {}).items():
            if left > first and left in row.cells and len(row.cells) > 1:
                for column in (at for at, name in names.items() if left < at <= right and name != names.get(left)):
                    row.cells.setdefault(column, row.cells[left])
                    if row.stored and left in row.stored:
                        row.stored = {column: row.stored[left], **row.stored}


def fill_groups(body: Sequence[Row], columns: Sequence[int]) -> None:
    """Pivot tables and reports name a group once: in a column of its own, or above its indented members."""
    shapes = column_shapes(body[: 10 * LOOKAHEAD])
    for depth, (column, inner) in enumerate(pairwise(columns)):
        if Shape.VALUE in (shapes.get(column), shapes.get(inner)) or not _names_groups(
            body, columns[: depth + 1], inner
        ):
            break
        for above, row in pairwise(body):
            is_grand_total = (row is body[-1] or row.number > above.number + 1) and _TOTAL.search(row.text)
            is_member = all(row.cells.get(outer) == above.cells.get(outer) for outer in columns[:depth])
            goes_on = column in above.cells and not is_grand_total
            if column not in row.cells and is_member and goes_on and not _TOTAL.search(above.cells[column]):
                row.cells[column] = above.cells[column]
                if above.stored and column in above.stored:
                    row.stored = {column: above.stored[column], **(row.stored or {})}
    if columns:
        _name_parents(body, columns[0])


def _names_groups(body: Sequence[Row], columns: Sequence[int], inner: int) -> bool:
    """Whether the last of the columns has each label once, with gaps under it. Merely missing values show no order."""
    column = columns[-1]
    labels = [tuple(map(row.cells.get, columns)) for row in body if column in row.cells]
    groups = sum(column in above.cells and column not in row.cells for above, row in pairwise(body))
    members = [row.cells[inner] for row in body if inner in row.cells]
    is_outline = len(set(labels)) == len(labels) and any(column in row.cells for row in body[:2]) and groups > 0
    recur = groups > 1 and len(set(members)) <= 0.7 * len(members)
    return is_outline and (recur or 2 * len(labels) <= len(body))


def _name_parents(body: Sequence[Row], column: int) -> None:
    """Only where indented labels recur, so that they do not tell their rows apart."""
    members = [row.cells[column] for row in body if row.indents and column in row.indents and column in row.cells]
    if len(set(members)) > 0.8 * len(members):
        return
    parents: list[tuple[int, str]] = []
    for row in body if members else ():
        if column in row.cells:
            indent = (row.indents or {}).get(column, 0)
            parents = [*(parent for parent in parents if parent[0] < indent), (indent, row.cells[column])]
            row.cells[column] = " / ".join(label for _, label in parents)
