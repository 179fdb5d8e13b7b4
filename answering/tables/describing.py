"""A query's result as an answer: what was done, in words where that is simple, and the rows that it read."""

import calendar
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sqlglot import exp

from answering.answer import Answer, Computation, Sentence, Verdict
from answering.citing import cite_rows
from answering.tables.cells import Column, Type
from answering.tables.query import QueryResult, Value
from core.text.words import counted, listed

_SHOWN_ROWS = 25
_LONGEST_CELL = 300  # characters
_WORDS: dict[type[exp.Expr], str] = {
    exp.Sum: "sum of {}",
    exp.Avg: "average of {}",
    exp.Median: "median of {}",
    exp.Min: "lowest {}",
    exp.Max: "highest {}",
    exp.Count: "number of cells of {}",
    exp.Year: "year of {}",
    exp.Quarter: "quarter of {}",
    exp.Month: "month of {}",
    exp.Day: "day of {}",
    exp.Dayname: "weekday of {}",
    exp.Monthname: "month of {}",
    exp.Abs: "size of {}",
    exp.Paren: "({})",
    exp.Neg: "-{}",
    exp.Not: "not ({})",
    exp.Add: "{} plus {}",
    exp.Sub: "{} minus {}",
    exp.Mul: "{} times {}",
    exp.Div: "{} divided by {}",
    exp.And: "{} and {}",
    exp.Or: "{} or {}",
    exp.EQ: "{} is {}",
    exp.NEQ: "{} is not {}",
    exp.GT: "{} is above {}",
    exp.GTE: "{} is at least {}",
    exp.LT: "{} is below {}",
    exp.LTE: "{} is at most {}",
    exp.Like: "{} is like {}",
    exp.ILike: "{} is like {}",
    exp.Between: "{} is from {} to {}",
}
_OF_DATES = {"above": "after", "at least": "on or after", "below": "before", "at most": "on or before"}
_SAME_UNIT = (exp.Sum, exp.Avg, exp.Median, exp.Min, exp.Max, exp.Round, exp.Abs, exp.Paren, exp.Add, exp.Sub)


class _NoWordsError(Exception):
    """The query is not simple enough to be told."""


def as_answer(result: QueryResult) -> Answer:
    read = list(result.rows_read())
    read = [each for each in read if each[1]] or [(part, list(range(len(part.rows)))) for part, _ in read if part.rows]
    cited = [
        cite_rows(part.origin.document, part.origin.outline.header, {part.positions[r]: part.rows[r] for r in rows}, n)
        for n, (part, rows) in enumerate(read, 1)
    ]
    description = Description(result)
    first, *lines = description.lines()
    sentences = [Sentence(text=first, verdict=Verdict.COMPUTED, citations=tuple(each.n for each in cited))]
    sentences += [
        Sentence(text=line, verdict=Verdict.COMPUTED, gap="\n" if at else "\n\n") for at, line in enumerate(lines)
    ]
    gap = "\n\n" if lines else " "
    for notice in [*description.difference(), *result.remarks]:
        sentences.append(Sentence(text=notice, gap=gap, verdict=Verdict.COMPUTED))
        gap = " "
    computation = Computation(query=result.query, columns=description.names, rows=result.rows, is_cut=result.is_cut)
    return Answer(sentences=sentences, cited=cited, computations=[computation])


class Description:
    def __init__(self, result: QueryResult) -> None:
        self._result, self._syntax, self._tree = result, result.syntax, result.syntax.tree
        terms = self._tree.expressions if isinstance(self._tree, exp.Select) else []
        self._terms: Sequence[exp.Expr | None] = (
            terms if len(terms) == len(result.columns) else [None] * len(result.columns)
        )
        self.names = [self._name(term, name) for term, name in zip(self._terms, result.columns, strict=True)]

    def lines(self) -> list[str]:
        """A sentence, and under it a Markdown table where there are several rows."""
        rows = [
            [self._shown(*cell) for cell in zip(self._terms, row, strict=True)]
            for row in self._result.rows[:_SHOWN_ROWS]
        ]
        what = self.what
        opening = what if what[0].isupper() or "_" in what.partition(" ")[0] else what[0].upper() + what[1:]
        if not rows:
            return [f"{opening}: there is none."]
        if len(rows) == 1:
            values = (
                rows[0]
                if len(rows[0]) == 1
                else [f"{name} is {cell}" for name, cell in zip(self.names, rows[0], strict=True)]
            )
            return [f"{opening}: {listed(values).removesuffix('.')}."]
        count = f"{'over ' if self._result.is_cut else ''}{len(self._result.rows):,}"
        more = f" The first {len(rows)} of {count} are shown." if self._result.rows[_SHOWN_ROWS:] else ""
        return [f"{opening}.{more}" if more else f"{opening}:", *markdown_table(self.names, rows)]

    def difference(self) -> Iterator[str]:
        """Where two named things are set side by side."""
        if self._tree.find(exp.In) and list(map(len, self._result.rows)) == [2, 2] and self._terms[1]:
            (name, first), (other, second) = self._result.rows
            source = self._syntax.source(self._terms[1].unalias())
            is_quantity = not source or (source.column.is_number and not source.column.is_identifier)
            if is_quantity and isinstance(first, int | float) and isinstance(second, int | float) and first != second:
                higher = self._shown(self._terms[0], name if first > second else other)
                yield f"{higher} is higher by {self._figure(self._terms[1].unalias(), abs(first - second))}."

    @property
    def what(self) -> str:
        """What the query does."""
        with suppress(_NoWordsError):
            if isinstance(self._tree, exp.Select) and self._tree.args.get("from_"):
                return self._select(self._tree)
        return "result of the query"

    def _select(self, select: exp.Select) -> str:
        if any(map(select.args.get, ("with_", "qualify", "offset", "sample"))) or not isinstance(
            select.args["from_"].this, exp.Table
        ):
            raise _NoWordsError
        keys = list(map(self._words, select.args["group"].expressions)) if select.args.get("group") else []
        terms = [words for each in select.expressions if (words := self._words(each.unalias())) not in keys]
        is_summed = any(each.find(exp.AggFunc) for each in select.expressions)
        where = f" where {self._words(select.args['where'].this)}" if select.args.get("where") else ""
        reads = list(select.find_all(exp.Table))
        size = (
            int(self._result.check.rows[id(reads[0])].sum())
            if len(reads) == 1 and id(reads[0]) in self._result.check.rows
            else 0
        )
        tables = listed(list(dict.fromkeys(each.name for each in reads)))
        rows = f"the {'row' if size == 1 else counted(size, 'row') if size else 'rows'} of {tables}{where}"
        if terms == ["number of rows"] and not keys:
            return f"number of rows of {tables}{where}"
        match select.expressions[0].unalias():
            case exp.Div(
                this=exp.Mul(this=part, expression=exp.Literal(this="100.0")), expression=exp.Subquery() as whole
            ) if not (keys or terms[1:]):
                return f"{self._words(part)} of {tables}{where}, in per cent of {self._words(whole)}"
        having = f" whose {self._words(select.args['having'].this)}" if select.args.get("having") else ""
        if select.args.get("limit") and select.args.get("order"):
            key = select.args["order"].expressions[0]
            ranked = self._syntax.resolved(key.this)
            source = self._syntax.source(ranked)
            is_place = isinstance(ranked, exp.Column) and ranked.name == "rowid"
            ends = (
                ("first", "last")
                if is_place
                else ("earliest", "latest")
                if source and source.column.is_date
                else ("lowest", "highest")
            )
            count = self._words(select.args["limit"].expression)
            end = ends[bool(key.args.get("desc"))]
            rows += "" if count == "1" else f" (the top {count})"
            others = [each for each in terms if each != self._words(ranked)]
            if is_place or not (keys or others):
                return f"{listed(terms)}, {end} of {rows}" if is_place else f"{end} {listed(terms)} among {rows}"
            return f"{listed(keys or others)}{having} with the {end} {self._words(ranked)}, among {rows}"
        if select.args.get("limit"):
            rows = f"the first of {rows}"
        if keys:
            return (
                f"{listed(terms)} for each {listed(keys)}{having}, over {rows}"
                if terms
                else f"{listed(keys)}{having}, among {rows}"
            )
        return f"{listed(terms)} {'over' if is_summed else 'in'} {rows}"

    def _words(self, node: exp.Expr) -> str:
        node = self._syntax.resolved(node)
        operands = list(node.iter_expressions())
        if source := self._syntax.source(node):
            return source.column.name
        match node:
            case exp.Column() | exp.Literal() | exp.Boolean():
                return "place" if node.name == "rowid" else node.name or node.sql().lower()
            case exp.Count(this=exp.Star()):
                return "number of rows"
            case exp.Count(this=exp.Distinct(expressions=[counted_one])):
                return f"number of different values of {self._words(counted_one)}"
            case exp.Cast() | exp.Round() | exp.TsOrDsToDate():
                return self._words(node.this)
            case exp.DateTrunc() | exp.TimestampTrunc():
                return f"{node.text('unit').lower()} of {self._words(node.this)}"
            case exp.Filter():
                return f"{self._words(node.this)} where {self._words(node.expression.this)}"
            case exp.Is(expression=exp.Null()):
                return f"{self._words(node.this)} is {'not ' * bool(node.args.get('negate'))}blank"
            case exp.Not(this=exp.Is(expression=exp.Null())):
                return f"{self._words(node.this.this)} is not blank"
            case exp.In() if node.expressions:
                return f"{self._words(node.this)} is {listed(list(map(self._words, node.expressions)), 'or')}"
            case exp.Subquery(this=exp.Select()):
                return f"the {self._select(node.this)}"
        if (
            (template := _WORDS.get(type(node), "")).count("{}") != len(operands)
            or not template
            or node.args.get("negate")
        ):
            raise _NoWordsError
        if (source := self._syntax.source(operands[0])) and source.column.is_date:
            for plain, dated in _OF_DATES.items():
                template = template.replace(plain, dated)
        return template.format(*map(self._words, operands))

    def _name(self, term: exp.Expr | None, name: str) -> str:
        with suppress(_NoWordsError):
            if term and (self._syntax.source(term) or not name.isidentifier()):
                return self._words(term.unalias())
        return name

    def _shown(self, term: exp.Expr | None, value: Value) -> str:
        """A cell's own value is given as the cell has it, unless the workbook shows it rounded."""
        node = term.unalias() if term else exp.Null()
        source = self._syntax.source(node.this if isinstance(node, exp.Min | exp.Max) else node)
        if value is None or isinstance(value, bool):
            return "blank" if value is None else "yes" if value else "no"
        is_as_shown = source and not (source.column.is_stored and any(self._units(node)))
        if source and is_as_shown and (cell := _cell_with(source.column, value)):
            return cell[:_LONGEST_CELL]
        if isinstance(value, str):
            return value[:_LONGEST_CELL]
        if isinstance(node, exp.Month):
            return calendar.month_name[int(value)]
        if isinstance(node, exp.Year):
            return str(value)
        return self._figure(node, value, is_exact=bool(source))

    def _figure(self, node: exp.Expr, value: float, *, is_exact: bool = False) -> str:
        units = set(self._units(node))
        unit, is_fraction = units.pop() if len(units) == 1 else ("", False)
        return figure(100 * value if is_fraction else value, unit, is_exact=is_exact)

    def _units(self, node: exp.Expr) -> Iterator[tuple[str, bool]]:
        """Of the cells that were read, each with whether a percentage is stored as a fraction."""
        if source := self._syntax.source(node):
            column, read = source.column, self._result.check.rows.get(id(source.read))
            units = {unit for row, unit in enumerate(column.units) if unit and (read is None or read[row])}
            yield from ((unit, unit == "%" and column.is_stored) for unit in units)
        elif isinstance(node, _SAME_UNIT):
            for operand in node.iter_expressions():
                yield from self._units(operand)


def _cell_with(column: Column, value: Value) -> str:
    if column.type is Type.TEXT or (column.is_stored and column.type is Type.REAL):
        return ""
    if column.is_number:
        return (
            ""
            if column.is_stored and not column.is_identifier and abs(float(value or 0)) > 9999
            else column.distinct.get(value, "")
        )
    return next((cell for own, cell in column.distinct.items() if str(own) == value), "")


def figure(number: float, unit: str = "", *, is_exact: bool = False) -> str:
    """Two decimals, and more where it is a cell's own value or a small figure would lose its digits."""
    is_money = unit[-1:] in tuple("$€£¥₹")
    digits = f"{abs(number):,.2f}".removesuffix(".00")
    if (is_exact and round(number, 2) != number) or 0 < abs(number) < 1 - is_money:
        digits = f"{abs(number):,.{12 if is_exact else 3}g}"
    elif "." in digits and not is_money:
        digits = digits.rstrip("0")
    text = f"{unit}{digits}" if is_money else f"{digits}{unit if unit == '%' else f' {unit}'}".rstrip()
    return f"-{text}" if number < 0 else text


def markdown_table(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [[" ".join(cell.replace("|", "｜").split()) for cell in line] for line in (names, *rows)]
    widths = [min(max(3, *map(len, column)), 40) for column in zip(*lines, strict=True)]
    header, *body = (f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
    return [header, f"|{'|'.join('-' * (width + 2) for width in widths)}|", *body]
