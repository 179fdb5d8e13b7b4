"""A table as a query sees it: typed columns over the data rows of one or more documents."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from answering.tables.cells import Column, Type, text_column, typed_columns
from answering.tables.totals import total_rows
from answering.units import without_struck
from core.documents import CELL_SEPARATOR, Block, Stored
from core.storage.documents import Document
from core.tables import TableOutline
from core.text.paths import composed

FILE_COLUMN = "file"


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a table stands."""

    document: Document
    outline: TableOutline
    label: str  # its document's source, and which table of it if there are several


class Part:
    """One table of one document."""

    def __init__(self, origin: Origin, blocks: Sequence[Block]) -> None:
        self.origin = origin
        positions = list(origin.outline.positions) if blocks else []  # the document may just have been removed
        columns = _typed(origin.outline.names, [(origin.outline.names, [blocks[at] for at in positions])])
        totals = total_rows(columns)
        self.totals = [blocks[positions[row]] for row in sorted(totals)]
        data = [row for row in _filled_rows(columns) if row not in totals]
        data = [row for row in data if blocks[positions[row]].text != origin.outline.header.text]
        self.positions = [positions[row] for row in data]  # among the document's blocks
        self.rows = [blocks[at] for at in self.positions]
        self.columns = columns if len(data) == len(positions) else [each.of_rows(data) for each in columns]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    parts: Sequence[Part]
    left_out: Sequence[tuple[Origin, Origin]] = ()  # copies and older versions, each with the one that stands for it
    is_stacked: bool = False

    def __len__(self) -> int:
        return sum(len(part.rows) for part in self.parts)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By their names in SQL. A column with words among its numbers or dates is also given as text."""
        columns = list(self.parts[0].columns)
        if self.is_stacked:
            columns = _typed(self.parts[0].origin.outline.names, [(p.origin.outline.names, p.rows) for p in self.parts])
            columns.append(
                text_column(FILE_COLUMN, [part.origin.label for part in self.parts for _ in part.rows], is_added=True)
            )
        columns += [text_column(f"{each.name} text", each.cells, is_added=True) for each in columns if _has_words(each)]
        names = [sql_name(each.name.replace("%", " percent")) or "column" for each in columns]
        spelled = [each.name if each.name.lower() == name else name for each, name in zip(columns, names, strict=True)]
        return dict(zip(numbered(spelled), columns, strict=True))

    @property
    def is_dated(self) -> bool:
        return any(each.is_date for each in self.columns.values())

    @cached_property
    def label(self) -> str:
        """The column by which a person would name a row."""
        naming = [name for name, each in self.columns.items() if not each.is_number or each.is_identifier]
        distinct = [name for name in naming if not self.columns[name].recurs]
        worded = [name for name in distinct[:2] if is_worded(self.columns[name].cells[0])]
        return next(iter([*worded, *distinct, *naming, *self.columns]))


def is_worded(cell: str) -> bool:
    """Whether it is a name, and no code or date."""
    return not cell.isupper() and not any(map(str.isdigit, cell))


def sql_name(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", composed(text).lower()))


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with a number on each that an earlier one has taken."""
    given: dict[str, str] = {}
    for name in names:
        options = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
        free = next(option for option in options if option.lower() not in given)
        given[free.lower()] = free
    return list(given.values())


def _typed(names: list[str], pieces: Sequence[tuple[list[str], Sequence[Block]]]) -> list[Column]:
    """Each piece is rows under their own header, which has these names in any order."""
    keys = numbered(map(sql_name, names))
    lines: list[list[str]] = []
    stored: dict[int, dict[int, Stored]] = {}
    for header, rows in pieces:
        order = list(map(numbered(map(sql_name, header)).index, keys))
        is_in_order = order == sorted(order)
        for row in rows:
            cells = [cell.strip() for cell in without_struck(row.text).split(CELL_SEPARATOR)]
            cells += [""] * (len(order) - len(cells))
            for at, value in row.stored:
                if cells[at]:
                    stored.setdefault(order.index(at) if at < len(order) else at, {})[len(lines)] = value
            lines.append(cells if is_in_order else [*(cells[at] for at in order), *cells[len(order) :]])
    columns = dict(enumerate(itertools.zip_longest(*lines, fillvalue=""))) or dict.fromkeys(range(len(names)), ())
    headers = dict(enumerate(names))
    kept = [at for at, cells in columns.items() if headers.get(at) or any(cells)]
    shown = [headers.get(at) or ("name" if at == kept[0] else f"column {at + 1}") for at in kept]
    return typed_columns(shown, [columns[at] for at in kept], [stored.get(at, {}) for at in kept])


def _filled_rows(columns: Sequence[Column]) -> list[int]:
    """The rows that are no notes or headings. Those fill one cell of a wide table, with words unlike its others."""
    lines = list(zip(*(column.cells for column in columns), strict=True))
    lone = [row for row, cells in enumerate(lines) if sum(map(bool, cells)) == 1] if len(columns) > 2 else []
    first = columns[0] if columns else None
    notes = {
        row
        for row in lone
        if first and first.cells[row] and (first.values[row] is None or _is_unlike(first.cells[row], first.cells[:50]))
    }
    return [row for row, cells in enumerate(lines) if any(cells) and row not in notes]


def _is_unlike(cell: str, others: Sequence[str]) -> bool:
    """A heading ends in a colon or is alone in capitals, a note is far longer than the names, and a rule is signs."""
    if not any(map(str.isalnum, cell)):
        return True
    usual = sorted(others, key=len)[len(others) * 3 // 4 - 1]
    return cell.endswith(":") or (cell.isupper() and not usual.isupper()) or len(cell) > 2 * len(usual) + 5


def _has_words(column: Column) -> bool:
    if column.type is Type.TEXT:
        return False
    return any(value is None and any(map(str.isalnum, cell)) for value, cell in zip(column.values, column.cells))  # noqa: B905
