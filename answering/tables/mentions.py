"""The exact things that a question names: a table's values, figures, and years, months and days."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import cached_property

from answering.check.figures import Figure, figures_in
from answering.tables.cells import Column, Type
from answering.tables.table import Table
from core.text.analyzer import document_terms, is_stop_word, plain_latin
from core.text.paths import stamps_in

_WORD = re.compile(r"[^\W_]+")
_YEAR = re.compile(r"(?<![\d.,$€£])(?:1[89]|2[01])\d\d(?![.,]?\d)")
_NUMERIC_DATE = re.compile(r"\b(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b")
_QUARTER = re.compile(r"\bQ([1-4])\b|\b(first|second|third|fourth) quarter", re.IGNORECASE)
_STEM = 4  # letters that all forms of a word are taken to share


def words_of(text: str) -> list[str]:
    """One stem for each word, whatever its case and accents."""
    return [term for word in _WORD.findall(re.sub(r"['’]s\b", "", text)) for term in document_terms(word)[:1]]


def telling_words(text: str) -> set[str]:
    telling = (word for word in _WORD.findall(text) if not is_stop_word(word) or (word.isupper() and word[1:]))
    return set(words_of(" ".join(telling)))


def cells_with(column: Column, words: Iterable[str]) -> list[str]:
    """The column's distinct cells that may hold one of these words. Stemming every cell would take seconds."""
    starts = "|".join(
        re.escape(word[: max(min(len(word) - 1, _STEM), 2)] if word.isalpha() else word) for word in words
    )
    search = re.compile(starts, re.IGNORECASE).search
    return [
        cell
        for cell in (column.values if starts else ())
        if search(cell) or search((cell if cell.isascii() else plain_latin(cell)).replace("-", ""))
    ]


class Mentions:
    def __init__(self, question: str, table: Table) -> None:
        self.question, self._table = question, table
        self.words = set(words_of(question))
        self.years = set(map(int, _YEAR.findall(question)))
        self.weekdays = {at for at, name in enumerate(calendar.day_name, 1) if self.words & set(words_of(name))}
        ordinals = ["first", "second", "third", "fourth"]
        self.quarters = {int(n) if n else ordinals.index(word.lower()) + 1 for n, word in _QUARTER.findall(question)}

    @cached_property
    def values(self) -> list[tuple[Column, str]]:
        """The cells whose words all stand in the question, without those that are part of a longer one."""
        telling = telling_words(self.question)
        found = [
            (column, cell, own)
            for column in self._table.columns
            if column.type is Type.TEXT
            for cell in cells_with(column, telling)
            if (own := telling_words(cell)) and own <= telling
        ]
        return [(column, cell) for column, cell, own in found if not any(own < other for _, _, other in found)]

    @cached_property
    def names(self) -> list[str]:
        """Words with a capital inside a sentence, other than those of the calendar."""
        if self.question.istitle() or self.question.isupper():
            return []
        dated = {
            name.lower() for names in (calendar.month_name, calendar.month_abbr, calendar.day_name) for name in names
        }
        found = re.findall(r"(?<![.?!:] )(?<!^)\b[A-ZÀ-Þ][a-zß-ÿ]+\b", self.question)
        return [name for name in found if not {name.lower(), name.lower()[:-1]} & dated and not is_stop_word(name)]

    @cached_property
    def figures(self) -> list[Figure]:
        text = re.sub(r"\ban? (?=hundred|thousand|million|billion)", "1 ", self.question, flags=re.IGNORECASE)
        text = re.sub(r"(?<=\d)[kK]\b", " thousand", re.sub(r"(?<=\d)M\b", " million", text))
        return figures_in(text)

    @cached_property
    def months(self) -> set[int]:
        """May and March are words too, so they need a capital, a year or a day."""
        named = set()
        for at in range(1, 13):
            name, short = calendar.month_name[at], calendar.month_abbr[at]
            spelled = rf"(?<!^){name}|(?i:in {name})" if name in ("May", "March") else rf"(?i:{name})|{short}"
            named |= {at} if re.search(rf"\b(?:{spelled})\b", self.question) else set()
        return named | {stamp.month for stamp in stamps_in(self.question) if stamp.month}

    @cached_property
    def days(self) -> set[date]:
        """Both readings of 3/4/2020."""
        stamps = [stamp for stamp in stamps_in(self.question) if stamp.day]
        parts = [(year, each.month, each.day) for each in stamps for year in ([each.year] if each.year else self.years)]
        for first, second, year in (map(int, found) for found in _NUMERIC_DATE.findall(self.question)):
            years = [year] if year > 99 else [1900 + year, 2000 + year]
            parts += [(each, *order) for each in years for order in ((first, second), (second, first))]
        days = set()
        for part in parts:
            with suppress(ValueError):
                days.add(date(*part))
        return days

    @cached_property
    def periods(self) -> list[tuple[date, date]]:
        """The first and the last day of each stretch of time that it may mean."""
        spans = [(1, 12), *((month, month) for month in self.months), *((3 * at - 2, 3 * at) for at in self.quarters)]
        spans += [(1, 6), (7, 12)] if "half" in self.words else []
        return [(day, day) for day in self.days] + [
            (date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1]))
            for year in self.years
            for first, last in spans
        ]
