"""What a language model is told in order to plan. It sees a table's columns and a few values, never its rows."""

from answering.tables.cells import Column, Type
from answering.tables.mentions import Mentions, cells_with, telling_words, words_of
from answering.tables.table import Table
from core.models.llm import Messages

_MOST_COLUMNS = 24
_FEW_VALUES = 8  # up to which a column's values are all shown
_MOST_MENTIONS = 8
_LONGEST_VALUE = 40  # characters

_RULES = (
    "Write one SQL query on the table t that answers the question. Use only its columns, and only the conditions that "
    "the question states. If the table has no column for what is asked, reply NONE."
)
_EXAMPLE_TABLE = """Table t: ships.csv, a row for each ship
ship TEXT, such as 'Aurora'
owner TEXT, such as 'Nordline'
kind TEXT: 'ferry', 'tanker'
launched DATE
crew NUMBER, 4 to 60
trips_2020 NUMBER, 0 to 310
trips_2021 NUMBER, 0 to 290"""
_EXAMPLES = {
    "How many trips did the Aurora make in 2021?": "SELECT trips_2021 FROM t WHERE ship = 'Aurora';",
    "How many ferries were launched in May 1998?": (
        "SELECT COUNT(*) FROM t WHERE kind = 'ferry' AND YEAR(launched) = 1998 AND MONTH(launched) = 5;"
    ),
    "How many people work on all the ships together?": "SELECT SUM(crew) FROM t;",
    "How many ships made no trips in 2020?": "SELECT COUNT(*) FROM t WHERE trips_2020 = 0;",
    "What is the average speed of the tankers?": "NONE",
    "Which ship gained the most trips from 2020 to 2021?": (
        "SELECT ship FROM t ORDER BY trips_2021 - trips_2020 DESC LIMIT 1;"
    ),
    "Which ships have a crew of over 20?": "SELECT ship FROM t WHERE crew > 20;",
    "Which owner has the most ships?": "SELECT owner, COUNT(*) FROM t GROUP BY owner ORDER BY COUNT(*) DESC LIMIT 1;",
    "Which has the larger crew, Aurora or Vega, and by how much?": (
        "SELECT ship, crew FROM t WHERE ship IN ('Aurora', 'Vega');"
    ),
}


def planning(name: str, table: Table, mentions: Mentions) -> Messages:
    messages = [{"role": "system", "content": _RULES}]
    for at, (question, query) in enumerate(_EXAMPLES.items()):
        messages.append({"role": "user", "content": question if at else f"{_EXAMPLE_TABLE}\n\n{question}"})
        messages.append({"role": "assistant", "content": query})
    named = _named_values(table, mentions)
    hint = f"\n(In the table: {'; '.join(named)})" if named else ""
    asked = f"{schema(name, table, mentions)}\n\n{mentions.question[:600]}{hint}"
    return [*messages, {"role": "user", "content": asked}]


def schema(name: str, table: Table, mentions: Mentions) -> str:
    """Of a wide table, the first columns and those whose names share most with the question."""
    known = table.identifiers
    closest = sorted(known, key=lambda each: -len(mentions.words.intersection(words_of(known[each].name))))
    shown = {*list(known)[: _MOST_COLUMNS // 3], *closest[: _MOST_COLUMNS * 2 // 3]}
    lines = [f"{each} {_described(column, table)}" for each, column in known.items() if each in shown]
    return "\n".join([f"Table t: {name}, a row for each {table.label.name[:_LONGEST_VALUE]}", *lines])


def _described(column: Column, table: Table) -> str:
    values = [
        column.values[cell]
        for cell in dict.fromkeys(map(column.cells.__getitem__, table.data))
        if cell in column.values
    ]
    if column.type is Type.DATE or not values:
        return column.type.upper()
    if column.type is Type.NUMBER:
        return f"NUMBER, {min(values):.10g} to {max(values):.10g}"
    if len(values) <= _FEW_VALUES:
        return f"TEXT: {', '.join(map(_quoted, values))}"
    return f"TEXT, such as {_quoted(values[0])}"


def _named_values(table: Table, mentions: Mentions) -> list[str]:
    """Also the few cells that hold a name of the question and more, as "Ann Lee" does for Lee."""
    found = list(mentions.values)
    whole = {word for _, cell in found for word in telling_words(cell)}
    for name in set(words_of(" ".join(mentions.names))) - whole:
        texts = (column for column in table.columns if column.type is Type.TEXT)
        holding = [(each, cell) for each in texts for cell in cells_with(each, [name]) if name in words_of(cell)]
        found += holding if len(holding) <= 2 else []
    names = {column: identifier for identifier, column in table.identifiers.items()}
    return sorted({f"{names[column]} = {_quoted(cell)}" for column, cell in found})[:_MOST_MENTIONS]


def _quoted(value: float | str) -> str:
    return "'{}'".format(str(value)[:_LONGEST_VALUE].replace("'", "''"))
