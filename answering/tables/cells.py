"""Gives a column its type and its cells their values. What can be read in two ways is said to be so."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow
from dateutil import parser
from pydantic import TypeAdapter

from core.documents import Stored
from core.text.analyzer import plain_latin
from core.text.numbers import Number, narrowed, parse_number

YEARS = range(1800, 2200)
_TYPED_SHARE = 0.6  # of the cells that hold anything
_SAMPLE = 50  # distinct cells that are tried before a whole column is
_EXACT_DIGITS = 15  # of a float; a longer run of digits is a code
_CLOCK = r"(?:[T, ]+(?P<clock>\d\d?:\d\d.*))?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)(?:[-/.](\d\d?){_CLOCK}|(?<=-\d\d))")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_CLOCK}")
_LENGTH = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?(\.\d+)?")
_CENTURY_TURN = 69  # as POSIX reads a year of two digits
_GERMAN_MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
_ISO_LENGTH = TypeAdapter(timedelta)


class Type(StrEnum):
    TEXT = "TEXT"
    INTEGER = "BIGINT"
    REAL = "DOUBLE"
    DATE = "DATE"
    TIMESTAMP = "TIMESTAMP"
    INTERVAL = "INTERVAL"


_ARROW_TYPES = dict(zip(Type, ["string", "int64", "double", "date32", "timestamp[us]", "duration[us]"], strict=True))


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # as its header has it
    type: Type
    cells: Sequence[str]  # as they are shown
    values: Sequence[Any]  # None for a blank, and for a word among numbers or dates
    units: Sequence[str] = ()  # of each cell, if any states one
    doubt: str = ""  # how its cells can be read in two ways
    is_stored: bool = False  # its values are a workbook's own, so 12% is 0.12
    is_added: bool = False  # by Quoth

    @property
    def is_number(self) -> bool:
        return self.type in (Type.INTEGER, Type.REAL)

    @property
    def is_date(self) -> bool:
        return self.type in (Type.DATE, Type.TIMESTAMP)

    @property
    def is_of_years(self) -> bool:
        return self.type is Type.INTEGER and all(value in YEARS for value in self.distinct)

    @property
    def is_amount(self) -> bool:
        return self.is_number and not self.is_identifier and not self.is_of_years

    @property
    def recurs(self) -> bool:
        """Whether its values name groups of rows rather than single ones."""
        return 2 * len(self.distinct) <= len(self.values)

    @cached_property
    def distinct(self) -> dict[Any, str]:
        """Each value with a cell that has it."""
        return {value: cell for value, cell in zip(self.values, self.cells, strict=True) if value is not None}

    @cached_property
    def folded(self) -> dict[str, str]:
        """Each cell in lower case and without accents."""
        return {cell: (cell if cell.isascii() else plain_latin(cell)).lower() for cell in self.distinct.values()}

    @cached_property
    def array(self) -> Any:
        return pyarrow.array(self.values, pyarrow.type_for_alias(_ARROW_TYPES[self.type]))

    @cached_property
    def is_identifier(self) -> bool:
        """Whether its whole numbers name things: its header says so, or they run on from row to row."""
        if self.type is not Type.INTEGER or self.units:
            return False
        if re.search(r"(?:(?<![A-Za-z])(?i:id|no|nr|code|zip)\.?|[a-z](?:ID|Id)|#)$", self.name):
            return True
        steps = np.diff([value for value in self.values if value is not None])
        return len(steps) > 3 and steps.min() > 0 and 4 * (steps == 1).sum() > 3 * len(steps)

    def of_rows(self, rows: Sequence[int]) -> "Column":
        units = [self.units[row] for row in rows] if self.units else ()
        return replace(self, cells=[self.cells[r] for r in rows], values=[self.values[r] for r in rows], units=units)


def text_column(name: str, cells: Sequence[str], *, is_added: bool = False) -> Column:
    return Column(name, Type.TEXT, cells, [cell or None for cell in cells], is_added=is_added)


def typed_columns(
    names: Sequence[str], cells: Sequence[Sequence[str]], stored: Sequence[Mapping[int, Stored]]
) -> list[Column]:
    """`stored` has each column's values by row. Columns are read together, since one may settle another's notation."""
    counts = [Counter(own[row] for row in range(len(own)) if row not in kept) for own, kept in zip(cells, stored)]  # noqa: B905
    counts = [Counter({cell: n for cell, n in count.items() if any(map(str.isalnum, cell))}) for count in counts]
    numbers, times = list(map(_numbers, counts)), list(map(_times, counts))
    marks = {mark for own in numbers for mark in _decimal_marks(own.values())}
    orders = {order for own in times if len(own) == 1 for order in own}
    columns = []
    for name, own, kept, count, its_numbers, its_times in zip(
        names, cells, stored, counts, numbers, times, strict=True
    ):
        options = [
            _number_column(name, own, kept, its_numbers, marks),
            _time_column(name, own, kept, its_times, orders),
        ]
        needed = max(_TYPED_SHARE * (count.total() + len(kept)), 1)
        typed = (each for each in options if each and len(own) - each.values.count(None) >= needed)
        columns.append(next(typed, None) or text_column(name, own))
    return columns


def _numbers(count: Counter[str]) -> dict[str, Number]:
    if not any(parse_number(cell) for cell, _ in count.most_common(_SAMPLE)):
        return {}
    found = {cell: number for cell in count if (number := parse_number(cell))}
    with_a_word = {cell for cell, number in found.items() if number.unit.isalpha() and not number.unit.isupper()}
    if len(letters := {cell[-1] for cell in found if re.fullmatch(r"\d+[A-Z]", cell)}) > 1 and letters - set("KMB"):
        return {}  # classes and seats, such as 7A and 7C
    if 2 * sum(count[cell] for cell in with_a_word) < count.total():  # "3 approx" among plain numbers has no unit
        return {cell: number for cell, number in found.items() if cell not in with_a_word}
    return found


def _decimal_marks(numbers: Collection[Number]) -> set[str]:
    return {mark for number in numbers if len(number.readings) == 1 for mark in number.readings}


def _number_column(
    name: str, cells: Sequence[str], stored: Mapping[int, Stored], found: dict[str, Number], marks: set[str]
) -> Column | None:
    kept = {row: value for row, value in stored.items() if not isinstance(value, str)}
    codes = (cell for cell in cells if cell.isdecimal() and cell[1:] and (cell[0] == "0" or cell[_EXACT_DIGITS:]))
    if not (found or kept) or any(codes):
        return None
    marks = _decimal_marks(found.values()) or marks
    unclear = (cell for cell, number in found.items() if len(set(number.readings.values())) > 1)
    example = next((cell for cell in unclear if "." in cell or marks), "") if len(marks) != 1 else ""
    mark = next(iter(marks)) if len(marks) == 1 else "."
    shown = {cells[row]: parse_number(cells[row]) for row in kept} | found
    units = {cell: number.unit for cell, number in shown.items() if number and number.unit}
    read = {
        cell: float((own.get(mark) or next(iter(own.values()))) / (100 if kept and unit == "%" else 1))
        for cell, (own, unit) in found.items()
    }
    values: list[Any] = [kept.get(row, read.get(cell)) for row, cell in enumerate(cells)]
    if is_whole := all(value.is_integer() and abs(value) < 10**_EXACT_DIGITS for value in {*values} - {None}):
        values = [None if value is None else int(value) for value in values]
    doubt = f"“{example}” in {name} may have a decimal mark or a separator of thousands." if example else ""
    each_unit = [units.get(cell, "") for cell in cells] if units else ()
    return Column(name, Type.INTEGER if is_whole else Type.REAL, cells, values, each_unit, doubt, bool(kept))


def _times(count: Counter[str]) -> dict[bool | None, dict[str, datetime | timedelta]]:
    """The best readings, by whether the day comes first. None stands for cells whose order is in no question."""
    if not any(_time(cell, order) for cell, _ in count.most_common(_SAMPLE) for order in (True, False)):
        return {}
    has_order = any(
        found[2] != "." for found in map(_YEAR_LAST.fullmatch, map(narrowed, count)) if found
    )  # dots: day first
    readings: dict[bool | None, dict[str, datetime | timedelta]] = {
        order: {cell: read for cell in count if (read := _time(cell, order is not False)) is not None}
        for order in ((False, True) if has_order else (None,))
    }
    best = {order: own for order, own in readings.items() if all(own.keys() >= r.keys() for r in readings.values())}
    return best or readings


def _time_column(
    name: str,
    cells: Sequence[str],
    stored: Mapping[int, Stored],
    readings: dict[bool | None, dict[str, datetime | timedelta]],
    orders: set[bool | None],
) -> Column | None:
    kept = {row: _stored_time(value) for row, value in stored.items() if isinstance(value, str)}
    if not (readings or kept):
        return None
    read, *rivals = [own for order, own in readings.items() if {order} == orders - {None}] or readings.values() or [{}]
    example = next((cell for own in rivals for cell in own if own[cell] != read.get(cell)), "")
    doubt = f"“{example}” in {name} may have the day or the month first." if example else ""
    values: list[Any] = [kept.get(row, read.get(cell)) for row, cell in enumerate(cells)]
    moments = {value for value in values if isinstance(value, datetime)}
    if not moments:
        return Column(name, Type.INTERVAL, cells, values)
    if any(moment.time() != time() for moment in moments):
        return Column(name, Type.TIMESTAMP, cells, [each if each in moments else None for each in values], doubt=doubt)
    return Column(name, Type.DATE, cells, [each.date() if each in moments else None for each in values], doubt=doubt)


def _stored_time(value: str) -> datetime | timedelta | None:
    with suppress(ValueError):
        return (
            _ISO_LENGTH.validate_python(value) if "P" in value else datetime.fromisoformat(value).replace(tzinfo=None)
        )
    return None


class _Months(parser.parserinfo):
    MONTHS = [(*names, other, other[:3]) for names, other in zip(parser.parserinfo.MONTHS, _GERMAN_MONTHS.split())]  # type: ignore[misc]  # noqa: B905, RUF012


def _time(cell: str, day_first: bool) -> datetime | timedelta | None:
    cell = narrowed(cell)
    with suppress(ValueError, OverflowError):
        if found := _LENGTH.fullmatch(cell):
            # Two parts are hours and minutes, unless a fraction shows that the last is seconds.
            parts = ["0", found[1], found[2]] if found[4] and not found[3] else [found[1], found[2], found[3] or "0"]
            return timedelta(hours=int(parts[0]), minutes=int(parts[1]), seconds=float(parts[2] + (found[4] or "")))
        if found := _YEAR_FIRST.fullmatch(cell):
            day = date(int(found[1]), int(found[2]), int(found[3] or 1))
        elif found := _YEAR_LAST.fullmatch(cell):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            year += 0 if year > 99 else 1900 if year >= _CENTURY_TURN else 2000
            day = date(year, second, first) if day_first else date(year, first, second)
        elif len(cell) < 40 and re.search(r"[^\W\d]{3}", cell) and re.search(r"\d\d", cell):
            # What a cell does not state comes from the default, so two defaults tell whether it states enough.
            one, other = (parser.parse(cell, _Months(), default=datetime(at, at, 1), ignoretz=True) for at in (4, 8))
            return one if one == other else None
        else:
            return None
        return datetime.combine(day, parser.parse(found["clock"], ignoretz=True).time() if found["clock"] else time())
    return None
