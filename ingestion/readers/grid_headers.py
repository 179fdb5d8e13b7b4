"""Tells a grid's titles and column names from its data, by what the cells show."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from core.documents import Stored, join_cells

LOOKAHEAD = 30  # rows that a decision may look at, which keeps the work linear
_MOST_LEVELS = 3
_LONGEST_NAME = 200
_LONGEST_LONE_NAME = 40

_PERIOD = re.compile(r"(19|20)\d\d|\d{1,4}([-/.])\d\d?\2\d{1,4}([ T].*)?|(\d\d?[- ])?[A-Z][a-z]{2}[- ]\d\d(\d\d)?")
_FIGURE = re.compile(r"[-+−(\s]*([$€£¥₹]|[A-Z]{3} )?[-(\s]*[.,]?\d[\d\s.,:'’/-]*([eE][-+]?\d+)?[%$€£¥₹)\s-]*")
_NO_VALUE = re.compile(r"[-–—?.]+|n/?a|n\.a\.|nan|null|none|tb[acd]|unknown|#.+[!?]|#n/a", re.IGNORECASE)
_LABELLED = re.compile(r"([^\d:?]{1,30})[:：](?!//)\s*([^?]*)$")
_NO_AMOUNT = re.compile(r"[%@:/]|\d-\d|^0\d|^\D*$")
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|\S{1,6}")
_ADDRESS = re.compile(r"\S+@\S+\.\w+|https?://\S+")


@dataclass(slots=True)
class Row:
    number: int
    cells: dict[int, str]  # by column; only those with text
    merged_to: dict[int, int] | None = None  # the last column of each merged cell
    stored: dict[int, Stored] | None = None  # by column
    bold: set[int] | None = None  # columns
    indents: dict[int, int] | None = None  # by column
    table_corners: set[int] | None = None  # the columns in which the file says that a table's header starts

    @property
    def text(self) -> str:
        return join_cells(text for _, text in sorted(self.cells.items()))

    @property
    def is_bold(self) -> bool:
        return self.bold is not None and self.bold >= self.cells.keys()

    @property
    def is_declared_header(self) -> bool:
        return bool(self.table_corners)

    @property
    def has_only_names(self) -> bool:
        return len(self.cells) > 1 and not any(map(is_value, self.cells.values()))

    def only(self, is_kept: Callable[[int], bool]) -> "Row":
        cells = {column: text for column, text in self.cells.items() if is_kept(column)}
        return replace(self, cells=cells, table_corners=set(filter(is_kept, self.table_corners or ())))

    def repeats(self, other: "Row") -> bool:
        return len(self.cells) == len(other.cells) and all(
            text.casefold() == other.cells.get(column, "").casefold() for column, text in self.cells.items()
        )


class Shape(Enum):
    WORDS = auto()
    VALUE = auto()
    PERIOD = auto()  # a year or a date, which may be a value or a column's name
    NOTHING = auto()


def is_value(text: str) -> bool:
    return _shape(text) is Shape.VALUE


def is_period(text: str) -> bool:
    return _shape(text) is Shape.PERIOD


def is_amount(text: str) -> bool:
    """Whether it is a figure that may be summed, unlike a year, a rate or a code."""
    return is_value(text) and not _NO_AMOUNT.search(text)


def are_labels(cells: Iterable[str]) -> bool:
    """Whether a line such as "Sample: well 3 | Lab: north" says something itself, and so names no columns."""
    filled = [cell for cell in cells if cell.strip()]
    matches = [match for cell in filled if (match := _LABELLED.match(cell))]
    labelled = (
        [match[1] for match in matches]
        if any(" " in match[0] or not match[0].isascii() for match in matches if match[2])
        else []
    )
    # Columns may be named "Cost: low" and "Cost: high".
    return len(filled) > 1 and 2 * len(labelled) > len(filled) and len(set(labelled)) == len(labelled)


def count_titles(rows: Sequence[Row]) -> int:
    """How many rows stand above the table that starts among `rows`."""
    cells_by_width = Counter(len(row.cells) for row in rows if len(row.cells) > 1 for _ in row.cells)
    if not cells_by_width:
        if rows and all(row.text.count(" ") > 1 for row in rows) and len(rows) < 4 and rows[0].text.endswith("."):
            return len(rows)
        is_set_off = len(rows) > 2 and rows[0].number + 1 < rows[1].number == rows[2].number - 1
        return int(is_set_off and len(header_rows(rows[1:])) > 0 and " " in rows[0].text)
    for index, (above, row, below) in enumerate(zip(rows, rows[1:], rows[2:], strict=False), 1):
        # A form's labels stand above a header that is far wider, however few of its columns are filled in.
        if len(row.cells) < 2 * max(2, len(above.cells)) or row.number == above.number + 1:
            continue
        is_wider = all(len(row.cells) >= 2 * len(each.cells) for each in rows[:index])
        is_over_rows = below.cells.keys() <= row.cells.keys() and is_plainly_header(rows[index:])
        if is_wider and is_over_rows and not _has_table(rows[:index]):
            return index
    width = cells_by_width.most_common(1)[0][0]
    return next(index for index in range(len(rows)) if not _is_title(rows[index:], width))


def header_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """The leading rows that name the columns: none, one, or one for each level."""
    levels = 1
    while levels < min(_MOST_LEVELS, len(rows)) and _groups_columns(rows[levels - 1 :]):
        levels += 1
    return rows[:levels] if levels > 1 or _names_columns(rows) else []


def is_plainly_header(rows: Sequence[Row]) -> bool:
    """Whether the leading rows are a header that its type, or the figures under it, set apart."""
    header = header_rows(rows)
    if not header or not all(row.has_only_names for row in header[-1:]) or len(rows) == len(header):
        return False
    names, below = header[-1], rows[len(header)]
    if names.is_bold and not below.is_bold:
        return True
    is_full = below.cells.keys() - {min(below.cells)} <= names.cells.keys()
    return is_full and (len(header) > 1 or not _has_twins(names)) and _evidence(rows[len(header) - 1 :]) > 0


def units(rows: Sequence[Row]) -> dict[int, str] | None:
    """By column, if the first row has no label and only says in what the figures under it are counted."""
    shapes = column_shapes(rows[1:])
    cells = rows[0].cells if shapes else {}
    if not cells or not all(shapes.get(at) is Shape.VALUE and _UNIT.fullmatch(text) for at, text in cells.items()):
        return None
    named = {at: text.strip("()[]") for at, text in cells.items() if _shape(text) is not Shape.NOTHING}
    return named if named and not any(map(is_value, cells.values())) else None


def column_names(header: Sequence[Row], columns: Sequence[int]) -> dict[int, str]:
    """Each column's names from the top level down, joined."""
    names: dict[int, list[str]] = {}
    for row in header:
        text, reach = "", 0
        for column in columns:
            if column in row.cells:
                # Without merges, as in CSV, a group's name holds until the next one.
                is_open = row is not header[-1] and not row.merged_to
                text, reach = row.cells[column], (row.merged_to or {}).get(column, columns[-1] if is_open else column)
            is_named = column in row.cells or row is header[-1] or column in header[-1].cells
            if column <= reach and is_named and text not in names.setdefault(column, []):
                names[column].append(text)
    return {column: " ".join(levels) for column, levels in names.items()}


def opens_table(rows: Sequence[Row], earlier: Sequence[Row]) -> bool:
    """Whether `rows`, which something sets off from those above, leave the table that begins with `earlier`."""
    titles = next((index for index, row in enumerate(rows) if len(row.cells) > 1), len(rows))
    rows = rows[titles:]
    if len(rows) < 2 or not _could_be_names(rows[0]):
        return False
    earlier = earlier[count_titles(earlier) :]
    old_header = header_rows(earlier)
    old_body = earlier[len(old_header) :]
    rows = _until_gap(rows)
    if not any(len(row.cells) > 1 for row in old_body) or not (header := header_rows(rows)):
        return False
    if not old_header and count_titles([*old_body, *rows]) >= len(old_body):
        return False
    names, body = header[-1], rows[len(header) :]
    if any(names.repeats(level) for level in old_header):
        return titles > 0 or not all(any(map(level.repeats, old_header)) for level in header)
    if names.is_bold and names.has_only_names and body and not body[0].is_bold:
        return True
    old_shapes, shapes = column_shapes(old_body), column_shapes(body)
    over_values = [_shape(text) for column, text in names.cells.items() if old_shapes.get(column) is Shape.VALUE]
    if Shape.VALUE in over_values:
        return False
    if over_values.count(Shape.PERIOD) > 1 or (titles and Shape.PERIOD in over_values):
        return True
    words = [column for column, text in names.cells.items() if _shape(text) is Shape.WORDS]
    if not body:
        return False
    if any(old_shapes.get(column, Shape.WORDS) is not Shape.WORDS for column in words):
        # One remark in a column of figures, such as "pending", is no header if the row is like the others.
        return titles > 0 or (not _recurs(names, old_body) and _is_unlike(names, old_shapes, body))
    old_columns = {column for row in earlier for column in row.cells}
    return len(words) == len(names.cells) and (
        any(shapes.get(column, Shape.WORDS) is not Shape.WORDS for column in words)
        or any(_recurs(names, [level]) for level in old_header)
        or (not _recurs(names, old_body) and (titles > 0 or _has_other_columns(rows, old_body, old_columns)))
    )


def renames_columns(rows: Sequence[Row], earlier: Sequence[Row]) -> bool:
    """Whether a row that nothing sets off has words for all the figures above, and is more than a remark on one."""
    earlier = earlier[count_titles(earlier) :]
    names, body, old_body = rows[0], _until_gap(rows)[1:], earlier[len(header_rows(earlier)) :]
    old, new = column_shapes(old_body), column_shapes(body)
    said = [names.cells.get(column, "") for column, shape in old.items() if shape is not Shape.WORDS]
    if not said or not new or _recurs(names, [*old_body, *body]):
        return False
    if not all(_shape(text) is Shape.WORDS for text in said) or not names.cells.keys() >= new.keys():
        return False
    has_other_columns = len(body) > 1 and any(old.get(column) is not new.get(column) for column in old | new)
    # Names are written in one style, unlike "Cy | absent | excused".
    is_named_alike = len({text.islower() for text in names.cells.values()}) == 1
    return has_other_columns or (len(said) > 1 and all(said) and is_named_alike)


def _has_table(rows: Sequence[Row]) -> bool:
    return any(
        len(row.cells) > 1 and row.cells.keys() == below.cells.keys() and _evidence(rows[at:]) > 0
        for at, (row, below) in enumerate(pairwise(rows))
        if below.number == row.number + 1
    )


def _is_unlike(names: Row, old_shapes: dict[int, Shape], body: Sequence[Row]) -> bool:
    """Names are written in one style, while a remark in lower case stands beside capitalized data."""
    remarks = [text for column, text in names.cells.items() if old_shapes.get(column) is not Shape.WORDS]
    return len(remarks) > 1 or not remarks[0].islower() or names.text.islower() or column_shapes(body) != old_shapes


def _has_other_columns(rows: Sequence[Row], old_body: Sequence[Row], old_columns: set[int]) -> bool:
    columns = {column for row in rows for column in row.cells}
    always_filled = set.intersection(*(set(row.cells) for row in old_body))
    return bool(rows[0].cells.keys() - old_columns or always_filled - columns)


def _until_gap(rows: Sequence[Row]) -> Sequence[Row]:
    """As far as the next empty row, unless that one only sets a header off from its data."""
    gaps = (index for index in range(2, len(rows)) if rows[index].number > rows[index - 1].number + 1)
    return rows[: next(gaps, len(rows))]


def _is_title(rows: Sequence[Row], width: int) -> bool:
    row, below = rows[0], rows[1:]
    if row.is_declared_header:
        return False
    if are_labels(row.cells.values()) and any(_evidence(below[at:]) > 0 for at in range(min(len(below), 3))):
        return True
    if len(row.cells) >= width or not below or _groups_columns(rows):
        return False
    if len(row.cells) == 1:
        # In a table of two columns, the corner may be empty.
        return not (width == 2 and min(row.cells) > min(below[0].cells) and not _names_columns(below))
    # A line such as "Exported | 3 May" is a title only if a full header comes after it.
    start = next((index for index, later in enumerate(below) if len(later.cells) >= width), None)
    if start is None or not _names_columns(below[start:]):
        return False
    return (
        2 * len(row.cells) <= width
        or _evidence(below[start:]) > 0
        or any(text.endswith(":") or _shape(text) is not Shape.WORDS for text in row.cells.values())
    )


def _groups_columns(rows: Sequence[Row]) -> bool:
    """Whether the first row is an upper level of the header that the second row continues."""
    upper, lower = rows[0], rows[1]
    if upper.is_declared_header:
        return False
    if lower.number > upper.number + 1 or len(lower.cells) < 2 or Shape.VALUE in map(_shape, upper.cells.values()):
        return False
    lacks_corner = min(upper.cells) > min(lower.cells)
    is_merged = any(right > left for left, right in (upper.merged_to or {}).items())
    if len(upper.cells) == 1 and not (lacks_corner and is_merged and len(upper.text) <= 2 * _LONGEST_LONE_NAME):
        return False
    spans = _has_twins(upper) or any(column > min(upper.cells) for column in lower.cells.keys() - upper.cells.keys())
    if not (is_merged or spans) or not _names_columns(rows[1:]):
        return False
    shares_a_cell = any(lower.cells.get(column, text) == text for column, text in upper.cells.items())
    if is_merged:
        return lacks_corner or shares_a_cell or _has_twins(lower) or _evidence(rows[1:]) > 0
    # "Report | | | Date: 3 May" is spread out like group names, but is a title.
    is_spread = max(upper.cells) - min(upper.cells) >= len(upper.cells) and ":" not in upper.text
    is_spread = is_spread and len(set(map(_shape, upper.cells.values()))) == 1
    return (lacks_corner or shares_a_cell or is_spread or _has_twins(lower)) and _evidence(rows[1:]) > 0


def _names_columns(rows: Sequence[Row]) -> bool:
    if rows and rows[0].is_declared_header:
        return True
    if not rows or not _could_be_names(rows[0]):
        return False
    first, below = rows[0], _until_gap(rows)[1:]
    if not below:
        return False
    if _evidence(rows) > 0:
        return True
    # Over columns of words nothing tells names from data, and most tables have names.
    if all(len(row.cells) == 1 for row in rows) and (len(first.text) > _LONGEST_LONE_NAME or first.text[-1] in ".?!"):
        return False
    return not _recurs(first, [row for row in below if not row.repeats(first) and not row.merged_to]) and all(
        _shape(text) in (Shape.WORDS, Shape.NOTHING) and len(text) <= _LONGEST_NAME for text in first.cells.values()
    )


def _could_be_names(row: Row) -> bool:
    return _counts_up(row) or 2 * sum(_shape(text) is Shape.VALUE for text in row.cells.values()) < len(row.cells)


def _counts_up(row: Row) -> bool:
    """Whether the cells count up, as in "Size | 1 | 2 | 3"."""
    corner, *rest = row.cells.values()
    if len(rest) < 3 or _shape(corner) is not Shape.WORDS or not all(t.isdecimal() and len(t) < 5 for t in rest):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(rest))


def _evidence(rows: Sequence[Row]) -> int:
    """Cells of the first row that differ in shape from the values below them, less those that are alike."""
    if _counts_up(rows[0]):
        return 1
    shapes, votes = column_shapes(_until_gap(rows)[1:]), 0
    for column, text in rows[0].cells.items():
        shape, below = _shape(text), shapes.get(column, Shape.WORDS)
        if shape is Shape.VALUE or shape is below is Shape.PERIOD:
            votes -= 1
        elif shape is not Shape.NOTHING and below is not Shape.WORDS:
            votes += 1
    return votes


def _recurs(row: Row, others: Sequence[Row]) -> bool:
    return any(other.cells.get(column) == text for other in others for column, text in row.cells.items())


def _has_twins(row: Row) -> bool:
    return len(set(row.cells.values())) < len(row.cells)


def column_shapes(rows: Sequence[Row]) -> dict[int, Shape]:
    seen: dict[int, list[Shape]] = {}
    for row in rows:
        for column, text in row.cells.items():
            if (shape := _shape(text)) is not Shape.NOTHING:
                seen.setdefault(column, []).append(shape)
    order = (Shape.VALUE, Shape.PERIOD, Shape.WORDS)
    return {column: max(order, key=shapes.count) for column, shapes in seen.items()}


@lru_cache(maxsize=4096)
def _shape(text: str) -> Shape:
    if len(text) > _LONGEST_NAME:
        return Shape.WORDS
    if _PERIOD.fullmatch(text):
        return Shape.PERIOD
    if _FIGURE.fullmatch(text) or _ADDRESS.fullmatch(text) or text.lower() in ("true", "false"):
        return Shape.VALUE
    return Shape.NOTHING if _NO_VALUE.fullmatch(text) else Shape.WORDS
