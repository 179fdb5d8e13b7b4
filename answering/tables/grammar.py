"""The queries that the built-in model can write, as a pattern that its every token must follow.

Left to itself, a small model names columns that are not there, and adds conditions with figures and dates of its own.
"""

import calendar
import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta

from answering.check.figures import figures_in
from answering.tables.cells import YEARS, Column, Type
from answering.tables.finding import Found, column_stems, stems, title_stems
from answering.tables.prompt import FEW_VALUES, identifier, literal

_REFUSALS = "NONE|I'm sorry"  # the second is how it refuses of its own accord
_SIGN = " (?:=|!=|<|<=|>|>=) "
_LONGEST_NAME = 4  # words
# A question that calls a function by its name gets it. The model often lists the rows instead.
_FUNCTIONS = {"average|avg|mean": "AVG", "median": "MEDIAN", "total|sum|add up|combined|altogether": "SUM|COUNT"}
# Parts of SQL that the model adds unasked. Each is offered only where the question has a word for it.
_EITHER = "or|either|and"
_ANOTHER_ROW = "same|than|as|before|after|above|below|next|previous"
_OPEN_ENDED = "before|after|since|until|till|from|by|up to|onwards?|earlier|later|prior|than"
_SEASON = "q[1-4]|quarter|half|spring|summer|autumn|fall|winter"
_EACH = "each|every|per|by|breakdown|compared?|across"
_NEGATION = r"no|not|non|none|never|n\w*ther|nothing|without|zero|out|other|except|besides|exclud\w+|\w+n['’]t|un\w+"
_EXTREME = r"\w+est|most|least|worst|max\w*|min\w*|top|bottom|first|last|peak|record|lead\w*"
_HOW_MANY = r"(?:^|\b(?:top|bottom|first|last|the|which|what|our|my|list|name|show) )(?=(\w+))"
_LONGEST_RANKING = 25


class Grammar:
    def __init__(self, question: str, found: Found, columns: Mapping[str, Column]) -> None:
        self._question, self._found, self._columns = question, found, columns
        ranked = asked_figures(", ".join(re.findall(_HOW_MANY, question, re.I))) if self._says(_EXTREME) else []
        self._limits = [each for each in ranked if each in range(1, _LONGEST_RANKING + 1)]
        self._figures = [each for each in asked_figures(question) if each not in self._limits]
        self._years = [
            int(each) for each in re.findall(r"(?<![\d.,$€£])\d{4}(?![.,]?\d)", question) if int(each) in YEARS
        ]
        self._topic = set().union(*(title_stems(each) | column_stems(each) for each in found.tables))
        words = re.findall(r"[\w&.+#/-]*[\w+#]", question)[:40]
        runs = {" ".join(words[at : at + size + 1]) for at in range(len(words)) for size in range(_LONGEST_NAME)}
        self._runs = {run: stems(run) for run in runs if stems(run.split()[0]) and stems(run.split()[-1])}
        self._capitalised = {word for word in words[1:] if word[0].isupper()}
        self.wants_each = self._says(_EACH)
        self.may_mean_sums = self._says("most|least|top")
        self.wants_a_figure = self._says("how many|how much") and not self._says(f"{_EACH}|{_EITHER}|than|{_EXTREME}")
        called = (
            names
            for words, names in _FUNCTIONS.items()
            if (word := re.search(rf"\b(?:{words})\b", question, re.I))
            and not stems(word[0]) & column_stems(found.table)
        )
        self.function = next(called, "SUM" if found.note and identifier(found.note.word) in columns else "")

    def pattern(self, *, may_count: bool = True, only_names: bool = False, one_figure: bool = False) -> str:
        """With `only_names`, a text that no cell has must be a capitalised one."""
        table, anything = re.escape(identifier(self._found.table.name)), _literally(self._columns)
        numbers, dates = self._of_type(Type.INTEGER, Type.REAL), self._of_type(Type.DATE, Type.TIMESTAMP)
        reckoned = _either(
            rf"{numbers}(?:(?: \+ {numbers})+| [-*/] {numbers}| \* {numbers} \* \(1 - {numbers}\))?",
            rf"(?:{numbers}|\({numbers} - {numbers}\)) / {numbers} \* 100",
            f"{dates} - {dates}",
        )
        period = rf"(?:YEAR|QUARTER|MONTH|DAYNAME)\({dates}\)"
        key = _either(_literally(name for name, each in self._columns.items() if self._groups(each)), period)
        operands = dict.fromkeys(["SUM", "AVG", "MEDIAN"], reckoned)
        operands |= dict.fromkeys(["MIN", "MAX"], _either(reckoned, dates, self._of_type(Type.INTERVAL)))
        operands |= {"COUNT": rf"(?:\*|DISTINCT {anything})"} if may_count else {}
        calls = {name: rf"{name}\({operand}\)" for name, operand in operands.items()}
        calls["SUM"] = _either(calls["SUM"], rf"SUM\(EPOCH\({self._of_type(Type.INTERVAL)}\)\) / 3600")
        aggregate = _either(*calls.values())
        term = _either(anything, period, reckoned, aggregate)
        on_one = (self._condition(name, only_names) for name in self._columns)
        stated = _either(*on_one, f"{numbers} [<>] {numbers}", f"{dates} [<>] {dates}")
        where = f" WHERE {stated}(?: AND {stated}){{0,3}}"
        cell = rf"\(SELECT {anything} FROM {table}{where}\)"
        figure = rf"\(SELECT {aggregate} FROM {table}(?:{where})?\)"
        related = [f"{anything}{_SIGN}{cell}", rf"rowid = \(SELECT rowid FROM {table}{where}\) [-+] 1"]
        extremes = [
            rf"{re.escape(name)} = \(SELECT (?:MIN|MAX)\({re.escape(name)}\) FROM {table}(?:{where})?\)"
            for name, each in self._columns.items()
            if each.type is not Type.TEXT
        ]
        condition = _either(
            stated,
            rf"{numbers} [<>] \(SELECT AVG\({numbers}\) FROM {table}\)",
            *(related if self._says(_ANOTHER_ROW) else ()),
            *(extremes if self._says(_EXTREME) else ()),
        )
        shown = f"(?:DISTINCT )?{term}(?:, {term}){{0,3}}"
        if called := [calls[name] for name in self.function.split("|") if name in calls]:
            may_name = self.wants_each or self._says("which|who|whose|top|highest|lowest|most|least|or")
            shown = f"(?:{_either(anything, period)}, )?" * may_name + _either(*called)
        elif one_figure:
            shown = aggregate
        elif self._says("how many|how much|difference"):
            figured = _literally(name for name, each in self._columns.items() if _has_figures(each))
            shown = f"(?:{term}, ){{0,2}}{_either(figured, reckoned, aggregate)}(?:, {term})?"
        amounts = [each for each in self._figures if each not in self._years]
        limit = _literally(map(literal, self._limits or [1] * self._says(f"{_EXTREME}|{_ANOTHER_ROW}|or")))
        having = f"(?: HAVING {aggregate}{_SIGN}{_literally(map(literal, amounts + [1] * self._says('once')))})?"
        query = (
            f"SELECT {shown} FROM {table}"
            f"(?: WHERE {condition}(?: {'(?:AND|OR)' if self._says(_EITHER) else 'AND'} {condition}){{0,3}})?"
            f"(?: GROUP BY {key}(?:, {key})?{having})?"
            f"(?: ORDER BY (?:{term}|rowid) (?:ASC|DESC)(?: LIMIT {limit}(?: OFFSET [12])?)?)?;"
        )
        share = rf"SELECT {aggregate} \* 100\.0 / {figure} FROM {table}{where};"
        gaps = (rf"\(SELECT {kind} FROM {table}{where}\)" for kind in (numbers, dates))
        return _either(_REFUSALS, query, share, *(f"SELECT {each} - {each};" for each in (*gaps, figure)))

    def takes_a_word_for_a_name(self, query: str) -> bool:
        texts = (literal(text) for run in self._unknown(False) - self._unknown(True) for text in (run, run.title()))
        return any(text in query for text in texts)

    def _unknown(self, only_names: bool) -> set[str]:
        """The question's runs of words that the table does not explain."""
        known = self._topic.union(*(each.words for each in self._found.named))
        return {
            run
            for run, own in self._runs.items()
            if any(word.isalpha() for word in own - known)
            if self._capitalised.issuperset(run.split()) or not (only_names or own & self._topic)
        }

    def _says(self, words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", self._question, re.I))

    def _groups(self, column: Column) -> bool:
        """A column in which no value recurs makes groups of one row."""
        is_own = column in self._found.table.columns.values()
        return not is_own or len(column.distinct) < len(column.values) - column.array.null_count

    def _of_type(self, *types: Type) -> str:
        return _literally(name for name, each in self._columns.items() if each.type in types and not each.is_identifier)

    def _condition(self, key: str, only_names: bool) -> str:
        name, column = re.escape(key), self._columns[key]
        blank = [f"{name} IS (?:NOT )?NULL"] if column.array.null_count else []
        if column.type is Type.TEXT:
            return _either(self._on_text(name, column, only_names), *blank)
        if column.is_date:
            return _either(*self._on_dates(name if column.type is Type.DATE else f"{name}::DATE", column), *blank)
        if not column.is_number or not column.distinct:
            return _either(*blank)
        low, high = min(column.distinct), max(column.distinct)
        values = [
            each for each in self._figures if column.is_of_years or each not in self._years or low <= each <= high
        ]
        values += [1, *(each / 100 for each in values)] if high <= 1 else []
        is_asked = bool(stems(column.name) & stems(self._question)) and not self._says(_EXTREME)
        signs = "=" * self._says(_NEGATION) + ("<>" if low < 0 else ">" if is_asked else "")
        zero = [f"{name} [{signs}] 0"] if signs and low <= 0 else []
        return _either(_against(name, _literally(map(literal, values))), *zero, *blank)

    def _on_text(self, name: str, column: Column, only_names: bool) -> str:
        """The question's own words can be written too, so that a name that no cell has is not swapped for another."""
        named = self._found.named
        cells = [
            each.value
            for each in named
            if each.column is column or each.column.distinct.keys() & column.distinct.keys()
        ]
        cells += [each for each in column.distinct if len(each) < 40] if len(column.distinct) <= 2 * FEW_VALUES else ()
        unknown = self._unknown(only_names)
        value = _literally(map(literal, [*cells, *unknown, *map(str.title, unknown)]))
        held = "\n".join(column.folded.values())
        parts = _literally(run for run, own in self._runs.items() if own - self._topic and run.lower() in held)
        tests = rf"(?:IN \({value}(?:, {value})+\)|LIKE '%{parts}%')"
        denied = [f"!= {value}", f"NOT {tests}"] if self._says(_NEGATION) else []
        return f"{name} {_either(f'= {value}', tests, *denied)}"

    def _on_dates(self, name: str, column: Column) -> list[str]:
        """Only the periods and days that the question can mean, each with its exact ends."""
        question, years = self._question, self._years or sorted({each.year for each in column.distinct})[-20:]
        months = [
            at
            for at in range(1, 13)
            if re.search(rf"\b{calendar.month_abbr[at]}(?:{calendar.month_name[at][3:]}|t)?\b", question, re.I)
        ]
        numbers = [int(each) for each in re.findall(r"(?<!\d)\d\d?(?!\d)", question)]
        is_written_out = re.search(r"\d[-/.]\d\d?[-/.]\d", question)
        days = [
            date(year, month, day)
            for year in years
            for month in months or (numbers if is_written_out else ())
            for day in numbers
            if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
        ]
        has_parts = re.search(r"\b(?:q[1-4]|quarter|half)\b", question, re.I)
        spans = (
            [(at, at) for at in months]
            or [(at, at + 2) for at in (1, 4, 7, 10) if has_parts]
            or [(1, 12)] * bool(self._years)
        )
        firsts = [*days, *(date(year, first, 1) for year in years for first, _ in spans)]
        lasts = [*days, *(date(year, last, calendar.monthrange(year, last)[1]) for year in years for _, last in spans)]
        first, last, after = (
            _literally(map(literal, each)) for each in (firsts, lasts, [day + timedelta(1) for day in lasts])
        )
        weekdays = [day for day in calendar.day_name if day.lower() in question.lower()]
        parts = {
            "YEAR": self._years,
            "MONTH": months or [*range(1, 13)] * self._says(_SEASON),
            "QUARTER": range(1, 5) if has_parts else (),
            "DAYNAME": weekdays,
        }
        since, until = f"{name} (?:>= {first}|> {last})", f"{name} (?:<= {last}|< (?:{first}|{after}))"
        return [
            f"{name} (?:= {_literally(map(literal, days))}|BETWEEN {first} AND {last})",
            *([since, until] if self._says(_OPEN_ENDED) else [f"{name} >= {first} AND {until}"]),
            *(_against(rf"{part}\({name}\)", _literally(map(literal, own))) for part, own in parts.items()),
        ]


def asked_figures(question: str) -> list[float]:
    text = re.sub(r"\ban? (?=hundred|thousand|million|billion)", "1 ", question, flags=re.IGNORECASE)
    return [each.value for each in figures_in(re.sub(r"(?<=\d)[kK]\b", " thousand", text))]


def _has_figures(column: Column) -> bool:
    return not column.is_date and any(map(str.isdigit, "".join(column.cells[:5])))


def _against(term: str, value: str) -> str:
    return rf"{term}(?:{_SIGN}{value}| BETWEEN {value} AND {value}| IN \({value}(?:, {value})+\))"


def _either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})" if patterns else r"[^\s\S]"


def _literally(texts: Iterable[str]) -> str:
    return _either(*map(re.escape, sorted(set(texts))))
