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
from answering.tables.totals import is_total_label
from core.text.analyzer import document_terms, is_stop_word, plain_latin
from core.text.paths import stamps_in

_WORD = re.compile(r"[^\W_]+")
_YEAR = re.compile(r"(?<![\d.,$€£])(?:1[89]|2[01])\d\d(?![.,]?\d)")
_NUMERIC_DATE = re.compile(r"\b(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b")
_QUARTER = re.compile(r"\bQ([1-4])\b|\b(first|second|third|fourth) quarter", re.IGNORECASE)
_SUBJECT = re.compile(r"(?:[Ww]hich|[Hh]ow many|(?:cent|centage|%|share|proportion) of(?: the| all| our)*) ([a-z]+)")
_TOTALLED = re.compile(r"\btotal (?:of )?(\w+)", re.IGNORECASE)
_COUNTING = re.compile(r"\b(?:how many|how often|number of|count)\b", re.IGNORECASE)
_EACH_PERIOD = re.compile(
    r"\b(?:per|by|each|every|which|what|\w+est) (year|quarter|month|weekday|day of the week)\b|\b(quarter|month)ly\b"
)
_RANKING = re.compile(
    r"\b(?:\w+est|most|least|best|worst|more|less|or|top|bottom|first|last|max\w*|min\w*|peak|record|lead\w*|win\w*|won"
    r"|rank\w*|sort\w*|order\w* by|recent\w*|current\w*|main|number one)\b",
    re.IGNORECASE,
)
_A_TIME = re.compile(r"\b(?:after|before|since|until) (\d{4})\b", re.IGNORECASE)
_RANKS = re.compile(r"\b(?:top|bottom|first|last|the|which) \w+", re.IGNORECASE)
_SHARE = r"\bwhat(?:'s| is| was)?(?: the)? (?:%|per ?cent(?:age)?|share|proportion|fraction) of\b"
_RATE = r"%|\bper ?cent(?:age)?\b"
_AGGREGATES = {
    r"\b(?:average|avg)\b|\bthe mean\b": ["avg"],
    r"\bmedian\b": ["median"],
    rf"\b(?:total|sum|add up|combined|altogether)\b|{_SHARE}": ["sum", "count"],
}
_OPEN_ENDS = {
    ">": r"\b(?:after|(?:later|newer|younger) than)\b",
    ">=": r"\b(?:since|from|starting|onwards?|or later|or after)\b",
    "<": r"\b(?:before|prior to|(?:earlier|older) than)\b",
    "<=": r"\b(?:until|till|through|up to|by|or earlier|or before)\b",
}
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
        telling, written = telling_words(self.question), set(_WORD.findall(plain_latin(self.question).lower()))
        found = [
            (column, cell, own)
            for column in self._table.columns
            if column.type is Type.TEXT
            for cell in cells_with(column, telling)
            if (own := telling_words(cell)) and own <= telling and not is_total_label(cell)
            # Among many names, one will share a stem with any word by chance.
            if len(own) > 1 or not column.is_of_names or written & set(_WORD.findall(plain_latin(cell).lower()))
        ]
        return [(column, cell) for column, cell, own in found if not any(own < other for _, _, other in found)]

    def words_for(self, column: Column) -> set[str]:
        """The words of a column's name that the question has. A year may be cut to two digits there."""
        return telling_words(column.name) & (self.words | {f"{year % 100:02}" for year in self.years})

    def share_of(self, column: Column) -> float:
        """How much of its name the question has. Figures alone name nothing."""
        own = {word for word in telling_words(re.sub(r"\(.*?\)", "", column.name)) if not word.isdigit()}
        return len(own & self.words) / max(len(own), 1)

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that it may mean.

        Where it says "sales in 2021", neither "Sales 2020" nor "Costs 2021" is meant.
        """
        fits = {each: self.words_for(each) for each in self._table.columns if each.type is Type.NUMBER}

        def is_outdone(column: Column, other: Column) -> bool:
            is_looser = fits[column] == fits[other] and self.share_of(column) < self.share_of(other) == 1
            return fits[column] < fits[other] or is_looser

        outdone = {each for each in fits for other in fits if fits[each] and is_outdone(each, other)}
        years = {each: set(map(int, _YEAR.findall(each.name))) for each in fits}
        if any(own & self.years for own in years.values()):
            outdone |= {each for each, own in years.items() if own and not own & self.years}
        ends = [each for each, own in years.items() if len(own) == 1 and own < self.years]
        if len({re.sub(r"\d", "", each.name) for each in ends}) < len(ends):  # a change can be worked out from these
            outdone -= set(ends)
        return [each for each in self._table.columns if each not in outdone]

    @cached_property
    def subject(self) -> set[str]:
        """What is counted or picked, as "states" in "how many states". It is no value to look for."""
        return set(words_of(" ".join(_SUBJECT.findall(self.question))))

    @property
    def asks_for_a_share(self) -> bool:
        """Whether it asks for a share of the rows, or of a column's sum."""
        return self._asks_for(_SHARE)

    @property
    def asks_for_a_rate(self) -> bool:
        return self._asks_for(_RATE) and not self.asks_for_a_share

    @cached_property
    def aggregates(self) -> list[str]:
        """Where it calls a calculation by its name, a plan must have one of these."""
        return next((names for words, names in _AGGREGATES.items() if self._asks_for(words)), [])

    @property
    def may_rank(self) -> bool:
        """English marks a ranking: by a superlative, a comparison or a word for an end."""
        return bool(_RANKING.search(self.question)) or not self.question.isascii()

    @property
    def asks_for_the_oldest(self) -> bool:
        return bool(self.words & set(words_of("oldest eldest longest earliest")))

    @property
    def asks_who(self) -> bool:
        return bool(re.match(r"who\b", self.question, re.IGNORECASE))

    @property
    def asks_which(self) -> bool:
        return bool(re.match(r"(?:which|who)\b", self.question, re.IGNORECASE))

    @property
    def asks_how_much(self) -> bool:
        return bool(re.match(r"how m(?:uch|any)\b", self.question, re.IGNORECASE))

    @property
    def period_of_groups(self) -> str:
        """The part of a date in "per month" or "which year", if any."""
        found = _EACH_PERIOD.search(self.question.lower())
        return (found[1] or found[2]).replace("day of the week", "weekday") if found else ""

    def may_count_rows(self, rows_name: str) -> bool:
        """ "Total orders" may be their number, and "total bonus" is not."""
        totalled = set(words_of(" ".join(_TOTALLED.findall(self.question))))
        return not totalled or bool(_COUNTING.search(self.question) or totalled & set(words_of(rows_name)))

    def _asks_for(self, words: str) -> bool:
        """Not where a column has that word, since "Average price" is to be looked up and not worked out."""
        found = re.search(words, self.question, re.IGNORECASE)
        return found is not None and not any(telling_words(found[0]) & self.words_for(each) for each in self.columns)

    @cached_property
    def limits(self) -> list[Figure]:
        """The figures that a column of amounts may be compared with."""
        ranks = {each.value for found in _RANKS.findall(self.question) for each in figures_in(found)}
        times = set(map(float, _A_TIME.findall(self.question)))
        plain = [each for each in self.figures if each.value not in times]
        return [each for each in plain if each.bound or not (self.is_year(each) or each.value in ranks)]

    @cached_property
    def near_values(self) -> list[tuple[Column, str]]:
        """Also the few cells that hold a name of the question and more, as "Ann Lee" does for Lee."""
        found = list(self.values)
        whole = {word for _, cell in found for word in telling_words(cell)}
        for name in sorted(set(words_of(" ".join(self.names))) - whole):
            texts = (column for column in self._table.columns if column.type is Type.TEXT)
            holding = [(each, cell) for each in texts for cell in cells_with(each, [name]) if name in words_of(cell)]
            found += holding if len(holding) <= 2 else []
        return found

    def is_year(self, figure: Figure) -> bool:
        return abs(figure.value) in self.years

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

    @property
    def months_meant(self) -> set[int]:
        """The months that it names, with those of the quarters that it names."""
        return self.months | {3 * at - back for at in self.quarters for back in range(3)}

    @property
    def weekday_names(self) -> list[str]:
        return [calendar.day_name[at - 1] for at in self.weekdays]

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
    def open_ends(self) -> list[str]:
        """The comparisons with a time that it states. "In 2009" states none."""
        return [sign for sign, words in _OPEN_ENDS.items() if re.search(words, self.question, re.IGNORECASE)]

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
