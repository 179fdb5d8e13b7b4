"""What is to be done with a table. It can name nothing but that table's columns."""

from collections.abc import Iterator
from dataclasses import dataclass

from answering.tables.cells import Column, Type

AGGREGATES = ("count", "distinct", "sum", "avg", "median", "min", "max")
DATE_PARTS = ("year", "quarter", "month", "weekday")
YEARS = range(1800, 2200)


class DoubtError(Exception):
    """The plan may not be what was asked for. The message, if any, is for the person who asked."""


class WrongColumnError(DoubtError):
    """The plan's column holds something else than what was asked for."""


@dataclass(frozen=True)
class Call:
    name: str  # an aggregate, a part of a date, `days` between two dates, `abs`, or one of + - * /
    operands: tuple["Term", ...] = ()


Term = Column | Call | float
COUNT = Call("count")


@dataclass(frozen=True)
class Filter:
    term: Term
    operator: str  # in, not in, has, lacks, <, <=, >, >=, blank or filled
    values: tuple[float | str, ...] = ()
    words: tuple[str, ...] = ()  # by which those values were found among the cells

    @property
    def is_about_time(self) -> bool:
        are_years = self.operator == "in" and all(value in YEARS for value in self.values)
        is_a_span = isinstance(self.term, Call) and self.term.name == "days"
        return are_years or (not is_a_span and any(column.type is Type.DATE for column in columns_of(self.term)))


@dataclass(frozen=True)
class Plan:
    shown: tuple[Term, ...]
    filters: tuple[Filter, ...] = ()  # all must hold; one on an aggregate is for groups
    groups: tuple[Term, ...] = ()
    order: Term | None = None
    descending: bool = False
    limit: int | None = None

    @property
    def terms(self) -> list[Term]:
        ordered = [] if self.order is None else [self.order]
        return [*self.shown, *self.groups, *ordered, *(each.term for each in self.filters)]

    @property
    def lists_rows(self) -> bool:
        """Whether it lists rows, as opposed to groups or a figure over many rows."""
        return not self.groups and not any(map(is_aggregate, self.shown))

    @property
    def row_filters(self) -> list[Filter]:
        return [each for each in self.filters if not is_aggregate(each.term)]


def parts_of(term: Term) -> Iterator[Term]:
    yield term
    for operand in term.operands if isinstance(term, Call) else ():
        yield from parts_of(operand)


def columns_of(*terms: Term) -> list[Column]:
    return list(dict.fromkeys(part for term in terms for part in parts_of(term) if isinstance(part, Column)))


def is_aggregate(term: Term) -> bool:
    return any(isinstance(part, Call) and part.name in AGGREGATES for part in parts_of(term))


def type_of(term: Term) -> Type:
    if isinstance(term, Call) and term.name in ("min", "max"):
        return type_of(term.operands[0])
    return term.type if isinstance(term, Column) else Type.NUMBER
