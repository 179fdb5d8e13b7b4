"""Gives a column its type and its cells their values. What can be read in two ways is said to be so."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from dateutil import parser

_TYPED_SHARE = 0.6  # of the cells that hold anything
_FEW_VALUES = 8
_OF_NAMES = 0.3  # distinct values for each cell
_SAMPLE = 50  # distinct cells that are tried before a whole column is
_MAGNITUDES = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)"
_NUMBER = re.compile(
    rf"(?P<before>[-−–+( ]*)(?P<currency>{_CURRENCY})?(?P<between>[-−–+( ]*)"
    r"(?P<digits>\d+(?:[ '’]\d{3}(?!\d))*(?:[.,]\d+)*|\.\d+)(?P<exponent>[eE][-+]?\d\d?)?(?P<closed> ?\))?"
    r"(?: ?(?P<magnitude>(?i:thousand|million|billion|bn)|k|K|M|B|(?(currency)[mb]|(?!)))\b)?"
    rf" ?(?P<unit>{_CURRENCY}|%|°?[^\W\d_]{{1,8}}(?:/\w{{1,3}})?)?(?P<after>\)|-)?[*†‡]*"
)
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
_WITH_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")
_SPACES = str.maketrans("", "", " '’")
_TIME = r"(?:[T, ]+\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)(?:[-/.](\d\d?){_TIME}|(?<=-\d\d))")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_CENTURY_TURN = 69  # as POSIX reads a year of two digits


class Type(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    DATE = "date"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Sequence[str]
    type: Type
    values: dict[str, float | str]  # of each distinct cell that has one; a date's is in ISO form
    units: dict[str, str] = field(default_factory=dict)  # of each distinct cell that states one
    doubt: str = ""  # how its cells can be read in two ways

    @property
    def has_few_values(self) -> bool:
        return len(self.values) <= _FEW_VALUES

    @property
    def is_of_names(self) -> bool:
        """Whether its cells are names and not categories, which come again and again."""
        return not self.has_few_values and len(self.values) > _OF_NAMES * len(self.cells)


def typed_columns(names: Sequence[str], cells: Sequence[Sequence[str]]) -> list[Column]:
    """Columns are read together, since one that plainly has decimal commas tells how to read 1.234 in another."""
    counts = [Counter(cell for cell in own if cell and any(map(str.isalnum, cell))) for own in cells]
    numbers = [_numbers(own) for own in counts]
    marks = {mark for own in numbers for mark in _decimal_marks(own.values())}
    return [
        _date_column(name, own, count)
        or (_number_column(name, own, found, marks) if found else None)
        or Column(name, own, Type.TEXT, {cell: cell for cell in count})
        for name, own, count, found in zip(names, cells, counts, numbers, strict=True)
    ]


def _is_mostly(count: Counter[str], typed: Iterable[str]) -> bool:
    return sum(count[cell] for cell in typed) >= max(_TYPED_SHARE * count.total(), 1)


def _numbers(count: Counter[str]) -> dict[str, re.Match[str]]:
    """Empty for a column of something else. A code such as 0042 is no number."""
    matches = ((cell, _NUMBER.fullmatch(cell)) for cell in count)
    found = {
        cell: match
        for cell, match in matches
        if match and not (cell[0] == "0" and cell.isdigit() and cell[1:]) and _marks(match)
    }
    with_a_word = [cell for cell, match in found.items() if (match["unit"] or "").isalpha()]
    lettered = {cell for cell in found if re.fullmatch(r"\d+[A-Z]", cell)}
    if lettered & set(with_a_word) and len({cell[-1] for cell in lettered}) > 1:
        return {}  # classes and seats, such as 7A and 7B
    if 2 * sum(count[cell] for cell in with_a_word) < count.total():  # "3 approx" among plain numbers has no unit
        found = {cell: found[cell] for cell in found.keys() - with_a_word}
    return found if _is_mostly(count, found) else {}


def _marks(number: re.Match[str]) -> str:
    """The decimal marks under which it is a number."""
    if (digits := number["digits"]).isdigit():
        return ".,"
    digits = digits.translate(_SPACES)
    return "." * bool(_WITH_POINT.fullmatch(digits)) + "," * bool(_WITH_COMMA.fullmatch(digits))


def _decimal_marks(numbers: Iterable[re.Match[str]]) -> set[str]:
    return set(map(_marks, numbers)) - {".,"}


def _number_column(name: str, cells: Sequence[str], found: dict[str, re.Match[str]], marks: set[str]) -> Column:
    own = _decimal_marks(found.values())
    marks, doubt = own or marks, ""
    unclear = [cell for cell, number in found.items() if not number["digits"].isdigit() and _marks(number) == ".,"]
    example = next((cell for cell in sorted(unclear) if "." in cell or (marks and "," in cell)), "")
    if example and len(marks) != 1:
        doubt = f"“{example}” in {name} may have a decimal mark or a separator of thousands."
    mark = next(iter(marks)) if len(marks) == 1 else "."
    values = {cell: _value(number, _marks(number), mark) for cell, number in found.items()}
    units = {cell: unit for cell, number in found.items() if (unit := number["currency"] or number["unit"])}
    return Column(name, cells, Type.NUMBER, dict(values), units, doubt)


def _value(number: re.Match[str], possible: str, usual: str) -> float:
    mark, digits = usual if usual in possible else possible, number["digits"]
    if not digits.isdigit():
        digits = digits.translate(_SPACES).replace("," if mark == "." else ".", "").replace(",", ".")
    size = float(digits + (number["exponent"] or "")) * _MAGNITUDES.get((number["magnitude"] or "").lower(), 1)
    signs = number["before"] + number["between"] + (number["after"] or "")
    return -size if signs.strip(" +)") else size


def _date_column(name: str, cells: Sequence[str], count: Counter[str]) -> Column | None:
    sample = [cell for cell, _ in count.most_common(_SAMPLE)]
    if not any(_day(cell, day_first=order) for cell in sample for order in (True, False)):
        return None
    is_year_last = any(map(_YEAR_LAST.fullmatch, count))
    readings = [
        {cell: day for cell in count if (day := _day(cell, day_first=order))}
        for order in ((True, False) if is_year_last else (True,))
    ]
    best = max(readings, key=len)
    if not _is_mostly(count, best):
        return None
    # With dots, the day always comes first.
    rival = {} if len(set(map(len, readings))) > 1 and best.keys() >= min(readings, key=len).keys() else readings[-1]
    example = next((cell for cell, day in rival.items() if best.get(cell) != day and "." not in cell), "")
    doubt = f"“{example}” in {name} may have the day or the month first." if example else ""
    return Column(name, cells, Type.DATE, dict(best), doubt=doubt)


def _day(cell: str, *, day_first: bool) -> str:
    with suppress(ValueError, OverflowError):
        if found := _YEAR_FIRST.fullmatch(cell):
            return date(int(found[1]), int(found[2]), int(found[3] or 1)).isoformat()
        if found := _YEAR_LAST.fullmatch(cell):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            year += 0 if year > 99 else 1900 if year >= _CENTURY_TURN else 2000
            return (date(year, second, first) if day_first else date(year, first, second)).isoformat()
        if len(cell) < 40 and re.search(r"[A-Za-z]{3}", cell) and re.search(r"\d\d", cell):
            # What a cell does not state comes from the default, so two defaults tell whether it states enough.
            one, other = (parser.parse(cell, default=datetime(at, at, 1), ignoretz=True) for at in (4, 8))
            return one.date().isoformat() if one.date() == other.date() else ""
    return ""
