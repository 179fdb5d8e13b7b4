"""A plan's terms, conditions and figures in plain words."""

import calendar
import re
from collections.abc import Sequence
from datetime import date

from answering.tables.cells import Column, Type
from answering.tables.plan import DATE_PARTS, YEARS, Call, Filter, Term, type_of
from answering.tables.table import Table

_CALLS = {
    "count": "number of rows",
    "distinct": "number of different values of {}",
    "sum": "sum of {}",
    "avg": "average of {}",
    "median": "median of {}",
    "min": "lowest {}",
    "max": "highest {}",
    "abs": "size of {}",
    "days": "days from {1} to {0}",
    "+": "{} plus {}",
    "-": "{} minus {}",
    "*": "{} times {}",
    "/": "{} divided by {}",
    **{part: f"{part} of {{}}" for part in DATE_PARTS},
}
_OPERATORS = {"in": "is", "not in": "is not", "blank": "is blank", "filled": "is not blank"}
_OF_NUMBERS = {"<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}
_OF_DATES = {"<": "is before", "<=": "is on or before", ">": "is after", ">=": "is on or after"}
_MOST_VALUES = 6
_LONGEST_CELL = 300  # characters


def named(term: Term) -> str:
    if not isinstance(term, Call):
        return term.name if isinstance(term, Column) else figure(term)
    nested = (isinstance(each, Call) and not each.name.isalpha() for each in term.operands)
    names = (
        f"({named(each)})" if is_nested else named(each) for each, is_nested in zip(term.operands, nested, strict=True)
    )
    return _CALLS[term.name].format(*names)


def figure(number: float, unit: str = "") -> str:
    """Two decimals, and more only where a small figure would lose its digits."""
    digits = f"{abs(number):,.2f}".removesuffix(".00")
    is_sign = bool(unit) and unit[-1] in "$€£¥₹"
    if not is_sign:  # money keeps both its decimals
        digits = f"{abs(number):.3g}" if abs(number) < 1 else digits.rstrip("0") if "." in digits else digits
    text = f"{unit}{digits}" if is_sign else f"{digits}{unit if unit == '%' else f' {unit}'}".rstrip()
    return f"-{text}" if number < 0 else text


def written(cell: str) -> str:
    """The value as text, without the dots by which statistical tables indent a name."""
    return re.sub(r"^\.+(?=[A-Z][a-z])", "", cell)[:_LONGEST_CELL] or "blank"


def value(term: Term, held: float | str | None, unit: str = "") -> str:
    if held is None or type_of(term) is Type.TEXT:
        return "blank" if held is None else written(str(held))
    if isinstance(held, str):
        day = date.fromisoformat(held)
        return f"{day.day} {calendar.month_name[day.month]} {day.year}"
    part = term.name if isinstance(term, Call) else ""
    if part in ("month", "weekday", "quarter"):
        at = int(held)
        return (
            calendar.month_name[at] if part == "month" else calendar.day_name[at - 1] if part == "weekday" else f"Q{at}"
        )
    is_year = part == "year" or (isinstance(term, Column) and held in YEARS and f"{held:.0f}" in term.values)
    return f"{held:.0f}" if is_year else figure(held, unit)


def condition(wanted: Filter) -> str:
    verbs = _OPERATORS | (_OF_DATES if type_of(wanted.term) is Type.DATE else _OF_NUMBERS)
    verb, values = verbs[wanted.operator], [value(wanted.term, each) for each in wanted.values]
    if len(values) > _MOST_VALUES and wanted.words:
        verb, values = "has" if wanted.operator == "in" else "does not have", [f"“{each}”" for each in wanted.words]
    return f"{named(wanted.term)} {verb} {listed(values, 'or')}".rstrip()


def selection(filters: Sequence[Filter], table: Table) -> str:
    """Follows "the rows", as in "dated July 2014 where weather is rain"."""
    dates = [column for column in table.columns if column.type is Type.DATE]
    periods = [Call("month", (*dates,)), Call("year", (*dates,)), *dates] if len(dates) == 1 else []
    dated = [each for term in periods for each in filters if (each.term, each.operator) == (term, "in")]
    period = " ".join(listed([value(each.term, held) for held in each.values], "or") for each in dated)
    others = " and ".join(condition(each) for each in filters if each not in dated)
    return f"{f' dated {period}' if period else ''}{f' where {others}' if others else ''}"


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)
