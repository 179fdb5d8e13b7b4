"""The sentences that give a result, and say what was done to get it and what was left out."""

from collections.abc import Iterator
from dataclasses import replace

from answering.tables import engine
from answering.tables.cells import Column, Type
from answering.tables.engine import Line, Result
from answering.tables.plan import COUNT, Call, DoubtError, Plan, Term, columns_of, is_aggregate, parts_of, type_of
from answering.tables.table import Table
from answering.tables.wording import condition, figure, listed, named, selection, value, written
from core.text.words import counted

_MOST_WORDS = 100  # of a list


class Telling:
    def __init__(self, plan: Plan, table: Table, result: Result) -> None:
        self._plan, self._table, self._result = plan, table, result
        count = len(result.rows)
        self._which = selection(plan.row_filters, table)
        self._rows = f"the {counted(count, 'row')}{self._which}" if count != 1 else f"the row{self._which}"

    def sentences(self, *, with_shares: bool = False) -> list[str]:
        plan, lines = self._plan, self._result.lines
        is_figure = any(map(is_aggregate, plan.shown)) and not plan.groups
        if is_figure:
            main = [self._figure(term, held) for term, held in zip(plan.shown, lines[0].values, strict=True)]
        elif not lines:
            main = [self._nothing()]
        else:
            main = [self._list(), *self._difference()]
        if is_figure:
            main += self._shares() if with_shares else self._repeats()
        return [*map(_as_sentence, [*main, *self._left_out()])]

    def _figure(self, term: Term, held: float | str | None) -> str:
        if term == COUNT:
            return f"number of rows{self._which}: {held:,}"
        if held is None:
            raise DoubtError(f"None of {self._rows} has a figure for that." if self._result.rows else self._no_rows)
        return f"{named(term)} over {self._rows}: {self._value(term, held)}"

    def _nothing(self) -> str:
        """That no row is above a limit is an answer. That none has the name or the date is not."""
        if not any(each.operator[0] in "<>" and type_of(each.term) is Type.NUMBER for each in self._plan.filters):
            raise DoubtError(self._no_rows if not self._result.rows else "")
        conditions = " and ".join(condition(each) for each in self._plan.filters)
        return f"there is none where {conditions}"

    @property
    def _no_rows(self) -> str:
        return f"The closest table has no row{self._which}."

    def _list(self) -> str:
        plan, result = self._plan, self._result
        if len(result.rows) == 1 and plan.order is None and not plan.groups:
            cells = zip(plan.shown, self._cells(result.lines[0]), strict=True)
            return f"in {self._rows}, {listed([f'{named(term)} is {cell}' for term, cell in cells])}"
        items: list[str] = []
        words = 0
        for item in (every := list(dict.fromkeys(map(self._item, result.lines)))):
            if (words := words + len(item.split())) > _MOST_WORDS and items:
                break
            items.append(item)
        whole = len(every) + result.count - len(result.lines)
        more = f"; and {whole - len(items):,} more, {whole:,} in all" if whole > len(items) else ""
        return f"{self._heading()}: {'; '.join(items)}{more}"

    def _heading(self) -> str:
        plan = self._plan
        keys = plan.groups or plan.shown[:1]
        details = [term for term in plan.shown if term not in keys]
        having = [condition(each) for each in plan.filters if is_aggregate(each.term)]
        subject = listed(list(map(named, keys))) + (f" whose {listed(having)}" if having else "")
        if plan.order is not None and plan.limit:
            ends = ("latest", "earliest") if type_of(plan.order) is Type.DATE else ("highest", "lowest")
            others = [named(term) for term in details if term != plan.order]
            ranked = f"{ends[not plan.descending]} {named(plan.order)}"
            return f"{subject} with the {ranked}{f' ({listed(others)})' if others else ''}, among {self._rows}"
        if plan.groups and details:
            return f"{listed(list(map(named, details)))} for each {subject}, over {self._rows}"
        return f"{subject}{f' ({listed(list(map(named, details)))})' if details else ''} of {self._rows}"

    def _item(self, line: Line) -> str:
        cells, keys = self._cells(line), len(self._plan.groups) or 1
        return " ".join(cells[:keys]) + (f" ({', '.join(cells[keys:])})" if cells[keys:] else "")

    def _cells(self, line: Line) -> list[str]:
        """A cell is given as it is written."""
        return [
            written(term.cells[line.row]) if isinstance(term, Column) else self._value(term, held)
            for term, held in zip(self._plan.shown, line.values, strict=True)
        ]

    def _value(self, term: Term, held: float | str | None) -> str:
        names = {part.name for part in parts_of(term) if isinstance(part, Call)}
        return value(term, held, self._unit(term) if names <= {"sum", "avg", "median", "min", "max", "+", "-"} else "")

    def _unit(self, term: Term) -> str:
        columns = [column for column in columns_of(term) if column.units]
        units = {column.units.get(column.cells[row], "") for column in columns for row in self._result.rows} - {""}
        if len(units) > 1:
            raise DoubtError(f"The rows mix {listed(sorted(units)[:4])}, so their figures cannot be compared or added.")
        return "".join(units)

    def _difference(self) -> Iterator[str]:
        """Two lines with one figure each are a comparison, and a few sums have a sum."""
        plan, lines = self._plan, self._result.lines
        if len(plan.shown) != 2 or plan.limit or type_of(term := plan.shown[1]) is not Type.NUMBER:
            return
        if any(line.values[1] is None for line in lines) or not any(each.values[1:] for each in plan.filters):
            return
        if len(lines) == 2:
            low, high = sorted(lines, key=lambda line: line.values[1])
            lead = high.values[1] - low.values[1]
            yield f"{self._cells(high)[0]} is higher by {self._lead(term, lead)}" if lead else "they are equal"
        if isinstance(term, Call) and term.name in ("sum", "count"):
            yield f"together: {self._value(term, sum(line.values[1] for line in lines))}"

    def _lead(self, term: Term, lead: float) -> str:
        return figure(lead, "points" if (unit := self._unit(term)) == "%" else unit)

    def _shares(self) -> Iterator[str]:
        """With several conditions, any of them may be the one whose share is asked for."""
        plan, part = self._plan, self._result.lines[0].values[0]
        for term in dict.fromkeys(each.term for each in plan.filters):
            others = tuple(each for each in plan.filters if each.term != term)
            if whole := engine.run(replace(plan, filters=others), self._table, self._table.data).lines[0].values[0]:
                base = f"{self._value(plan.shown[0], whole)} for all rows{selection(others, self._table)}"
                yield f"that is {figure(100 * part / whole, '%')} of the {base}"

    def _repeats(self) -> Iterator[str]:
        """Some tables give a thing several rows, as a film one for each of its roles. Then both figures are given."""
        table, term, label = self._table, self._plan.shown[0], self._table.label
        first = {label.cells[row]: row for row in reversed(self._result.rows)}
        if label.type is not Type.TEXT or len(first) == len(self._result.rows) or not table.has_repeats:
            return
        if isinstance(term, Call) and term.name in ("count", "sum", "avg"):
            own = columns_of(term)
            if all(each.cells[row] == each.cells[first[label.cells[row]]] for each in own for row in self._result.rows):
                once = engine.run(self._plan, table, list(first.values())).lines[0].values[0]
                yield f"with each {label.name} counted once: {self._value(term, once)}"

    def _left_out(self) -> Iterator[str]:
        plan, table = self._plan, self._table
        if plan.order is not None:
            self._unit(plan.order)
        measured = columns_of(*(term for term in plan.terms if is_aggregate(term) or term == plan.order))
        compared = columns_of(*(each.term for each in plan.row_filters if each.values))
        for column in dict.fromkeys([*measured, *compared]):
            rows = table.data if column in compared else self._result.rows
            if column.type is not Type.TEXT and (count := sum(column.cells[row] not in column.values for row in rows)):
                verb = "was left out as not a" if count == 1 else "were left out as not"
                yield f"{counted(count, 'cell')} of {column.name} {verb} {column.type}{'s' * (count > 1)}"
        if table.totals and len(self._result.rows) > 1 and not any(each.words for each in plan.filters):
            verb = "was" if len(table.totals) == 1 else "were"
            yield f"{counted(len(table.totals), 'row')} of totals {verb} left out"


def _as_sentence(text: str) -> str:
    """A column's name keeps its case."""
    is_name = not text.partition(" ")[0].rstrip(":").isalpha()
    return f"{text if is_name else text[0].upper() + text[1:]}{'' if text.endswith('.') else '.'}"
