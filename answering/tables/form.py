"""The queries that the built-in model can write on a table, as a pattern that its every token must follow.

Left to itself, a small model names columns that are not there, and adds conditions with figures of its own.
"""

import re
from collections.abc import Iterable
from datetime import timedelta

from answering.tables.cells import Column, Type
from answering.tables.mentions import Mentions, telling_words, words_of
from answering.tables.plan import YEARS
from answering.tables.prompt import quoted
from answering.tables.totals import is_total_label

_REFUSALS = "NONE|I'm sorry"  # the second is how it refuses of its own accord
_COMPARED = " (?:=|!=|<|<=|>|>=) "
_NOTHING = r"[^\s\S]"
_LONGEST_NAME = 4  # words
_MOST_WORDS = 40  # of the question, that a name is looked for in
_WORD = re.compile(r"[\w&.+#/-]*[\w+#]")


def query_form(columns: dict[str, Column], mentions: Mentions, context: str, *, is_plain: bool = False) -> str:
    """`context` is what names the table. A plain query has no arithmetic, and only conditions that are spelt out."""
    texts, numbers, dates = (_literally(name for name, each in columns.items() if each.type is own) for own in Type)
    types = [each.type for each in columns.values()]
    is_reckonable = types.count(Type.NUMBER) > 1 and not is_plain
    reckoned = _either(
        numbers,
        *[f"{dates} - {dates}"] * (types.count(Type.DATE) > 1),
        *[rf"{numbers}(?:(?: \+ {numbers})+| [-*/] {numbers})"] * is_reckonable,
        *[rf"(?:{numbers}|\({numbers} - {numbers}\)) / {numbers} \* 100"]
        * (is_reckonable and mentions.asks_for_a_rate),
    )
    part = mentions.period_of_groups.replace("weekday", "dayname").upper()
    key = _either(texts, rf"{part}\({dates}\)" if part else dates)
    levels = _literally(name for name, each in columns.items() if _holds_years(each))
    plain = _either(reckoned, key)
    aggregates = {
        "count": rf"COUNT\((?:\*|DISTINCT {_either(texts, dates)})\)",
        **{name: rf"{name.upper()}\({reckoned}\)" for name in ("sum", "avg", "median")},
        "extreme": rf"(?:MIN|MAX)\({_either(reckoned, dates)}\)",
    }
    aggregate = _either(*aggregates.values())
    term = _either(plain, aggregate)
    shown = f"(?:DISTINCT )?{_run(term, ', ')}"
    if named := mentions.aggregates:
        shown = (
            f"(?:{_either(key, levels)}, ){{0,2}}{_either(*map(aggregates.__getitem__, named))}(?:, {aggregate}){{0,2}}"
        )

    words = _stretches(mentions, " ".join([context, *(column.name for column in columns.values())]))
    stated = _either(
        *(each for name, column in columns.items() for each in _conditions(re.escape(name), column, mentions, words))
    )
    implied = _either(
        f"{numbers} (?:[=<>] 0|[<>] {numbers})", f"{dates} [<>] {dates}", f"{_literally(columns)} IS (?:NOT )?NULL"
    )
    ranked = _either(numbers, dates)
    extreme = rf"{ranked} = \(SELECT (?:MIN|MAX)\({ranked}\) FROM t(?: WHERE {_run(stated, ' AND ')})?\)"
    other = stated if is_plain else _either(stated, implied, *[extreme] * (mentions.may_rank and not named))
    constant = _literally(f"{each.value:.15g}" for each in mentions.figures if not mentions.is_year(each))
    limit = f"(?: LIMIT (?:1|5|{constant})(?: OFFSET [12])?)?"
    query = (
        f"SELECT {shown} FROM t(?: WHERE (?:{stated} (?:AND|OR) ){{0,3}}{other}(?: AND {stated}){{0,3}})?"
        f"(?: GROUP BY {_run(plain, ', ')}(?: HAVING {aggregate}{_COMPARED}{constant})?)?"
        f"(?: ORDER BY {term} (?:ASC|DESC){limit * mentions.may_rank})?;"
    )
    return _either(_REFUSALS, query)


def _conditions(name: str, column: Column, mentions: Mentions, words: str) -> list[str]:
    if column.type is Type.TEXT:
        cells = [cell for own, cell in mentions.near_values if own is column]
        cells += map(str, column.values) if column.has_few_values else ()
        value = _either(_literally(quoted(cell) for cell in cells if not is_total_label(cell)), f"'{words}'")
        return [rf"{name}(?: !?= {value}| (?:NOT )?IN \({_run(value, ', ')}\)| (?:NOT )?LIKE '%{words}%')"]
    if column.type is Type.DATE:
        return _times(name, mentions)
    if _holds_years(column):
        return [_against(name, _literally(map(str, mentions.years)), mentions.open_ends)]
    figures = [each.value for each in mentions.limits]
    figures += [1] if set(column.values.values()) <= {0, 1} else []
    return [_against(name, _literally(f"{each:.15g}" for each in figures), ["!=", "<", "<=", ">", ">="])]


def _holds_years(column: Column) -> bool:
    return all(value in YEARS for value in column.values.values())


def _times(name: str, mentions: Mentions) -> list[str]:
    def days(end: int, step: int = 0) -> str:
        return _literally(quoted((period[end] + timedelta(step)).isoformat()) for period in mentions.periods)

    first, last, following = days(0), days(1), days(1, 1)
    bounds = {
        ">": f"(?:> {last}|>= {following})",
        ">=": f">= {first}",
        "<": f"< {first}",
        "<=": f"(?:<= {last}|< {following})",
    }
    parts = {"YEAR": mentions.years, "QUARTER": mentions.quarters, "MONTH": mentions.months_meant}
    return [
        f"{name} (?:BETWEEN {first} AND {last}|>= {first} AND {name} {bounds['<=']})",
        *(f"{name} {bounds[sign]}" for sign in mentions.open_ends),
        _against(name, _literally(quoted(day.isoformat()) for day in mentions.days)),
        *(
            _against(rf"{part}\({name}\)", _literally(map(str, values)), mentions.open_ends)
            for part, values in parts.items()
        ),
        _against(rf"DAYNAME\({name}\)", _literally(map(quoted, mentions.weekday_names))),
    ]


def _against(term: str, value: str, signs: Iterable[str] = ()) -> str:
    return rf"{term} (?:{_literally(['=', *signs])} {value}|BETWEEN {value} AND {value}|IN \({_run(value, ', ')}\))"


def _stretches(mentions: Mentions, known: str) -> str:
    """The question's own words, so that a name which the table lacks is noticed, and not swapped for another."""
    words, explained = _WORD.findall(mentions.question)[:_MOST_WORDS], mentions.subject | set(words_of(known))
    times = set(map(str, mentions.years))
    is_free = [word[0].isupper() or bool(telling_words(word) - explained - times) for word in words]
    spans = (slice(at, at + size + 1) for at in range(len(words)) for size in range(_LONGEST_NAME))
    runs = {" ".join(words[span]) for span in spans if all(is_free[span])}
    kept = [run for run in runs if telling_words(run) - explained and not is_total_label(run)]
    return _literally([*kept, *map(str.title, kept)])


def _run(item: str, separator: str) -> str:
    return f"{item}(?:{separator}{item})*"


def _either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns) or _NOTHING})"


def _literally(texts: Iterable[str]) -> str:
    return _either(*map(re.escape, sorted(set(texts))))
