"""What a language model is told in order to plan. It sees a table's columns and a few values, never its rows."""

from collections.abc import Iterable

from answering.tables.cells import Column, Type
from answering.tables.mentions import Mentions
from answering.tables.table import Table
from core.models.llm import Messages

_MOST_COLUMNS = 24
_MOST_MENTIONS = 8
_LONGEST_VALUE = 60  # characters
_LONGEST_QUESTION = 600

_RULES = (
    "Write one SQL query on the table t that answers the question. Use only its columns, and only the conditions that "
    "the question states. If the table has no column for what is asked, reply NONE."
)
_EXAMPLE_TABLE = """-- ships, a row for each ship
CREATE TABLE t (
ship TEXT, -- such as 'Aurora'
owner TEXT, -- such as 'Nordline'
kind TEXT, -- 'ferry', 'tanker'
launched DATE,
crew REAL, -- 4 to 60
trips_2020 REAL, -- 0 to 310
trips_2021 REAL, -- 0 to 290
);"""
_EXAMPLES = """-- How many trips did the Aurora make in 2021?
SELECT trips_2021 FROM t WHERE ship = 'Aurora';
-- How many ferries were launched in May 1998?
SELECT COUNT(*) FROM t WHERE kind = 'ferry' AND YEAR(launched) = 1998 AND MONTH(launched) = 5;
-- How many people work on all the ships together?
SELECT SUM(crew) FROM t;
-- How many ships made no trips in 2020?
SELECT COUNT(*) FROM t WHERE trips_2020 = 0;
-- What is the average speed of the tankers?
NONE
-- Which ship gained the most trips from 2020 to 2021?
SELECT ship FROM t ORDER BY trips_2021 - trips_2020 DESC LIMIT 1;
-- Which ships have a crew of over 20?
SELECT ship FROM t WHERE crew > 20;
-- Which owner has the most ships?
SELECT owner, COUNT(*) FROM t GROUP BY owner ORDER BY COUNT(*) DESC LIMIT 1;
-- Which kind of ship made the most trips in 2021?
SELECT kind, SUM(trips_2021) FROM t GROUP BY kind ORDER BY SUM(trips_2021) DESC LIMIT 1;
-- Which has the larger crew, Aurora or Vega, and by how much?
SELECT ship, crew FROM t WHERE ship IN ('Aurora', 'Vega');"""


def planning(name: str, table: Table, mentions: Mentions) -> Messages:
    """The examples stand in the system's turn. As turns of their own, they are mixed up with the real table."""
    columns = shown_columns(table, mentions)
    names = {column: each for each, column in columns.items()}
    named = sorted({f"{names[own]} = {quoted(cell)}" for own, cell in mentions.near_values if own in names})
    lines = [
        f"-- {name}, a row for each {table.label.name[:_LONGEST_VALUE]}",
        "CREATE TABLE t (",
        *(f"{each} {_described(column, table)}" for each, column in columns.items()),
        ");",
        f"\n(In the table: {'; '.join(named[:_MOST_MENTIONS])})" if named else "",
        f"\nWrite the SQL query for this question: {mentions.question[:_LONGEST_QUESTION]}",
    ]
    return [
        {"role": "system", "content": f"{_RULES}\n\nExamples:\n{_EXAMPLE_TABLE}\n{_EXAMPLES}"},
        {"role": "user", "content": "\n".join(lines)},
    ]


def comparing(question: str, condition: str) -> Messages:
    task = "Does the question itself state this condition, in these words or in others? Reply Yes or No."
    return [{"role": "user", "content": f"Question: {question[:_LONGEST_QUESTION]}\nCondition: {condition}\n\n{task}"}]


def measuring(question: str, columns: Iterable[Column], measure: Column) -> Messages:
    task = f'Does the column "{measure.name[:_LONGEST_VALUE]}" hold what this question asks about?'
    return _about_columns(question, columns, task)


def sufficing(question: str, columns: Iterable[Column]) -> Messages:
    return _about_columns(question, columns, "Can this question be answered from these columns alone?")


def _about_columns(question: str, columns: Iterable[Column], task: str) -> Messages:
    names = ", ".join(column.name[:_LONGEST_VALUE] for column in columns)
    asked = f"A table has the columns: {names}\n\nQuestion: {question[:_LONGEST_QUESTION]}\n\n{task} Reply Yes or No."
    return [{"role": "user", "content": asked}]


def shown_columns(table: Table, mentions: Mentions) -> dict[str, Column]:
    """Of a wide table, the first ones and those whose names or cells share most with the question."""
    known = {each: column for each, column in table.identifiers.items() if column in mentions.columns}
    named = {column for column, _ in mentions.values}
    shared = {each: len(mentions.words_for(column)) + (column in named) for each, column in known.items()}
    shown = dict.fromkeys([*list(known)[: _MOST_COLUMNS // 3], *sorted(known, key=lambda each: -shared[each])])
    return {each: column for each, column in known.items() if each in list(shown)[:_MOST_COLUMNS]}


def _described(column: Column, table: Table) -> str:
    cells = dict.fromkeys(map(column.cells.__getitem__, table.data))
    values = [column.values[cell] for cell in cells if cell in column.values]
    if column.type is Type.DATE or not values:
        return f"{column.type.upper()},"
    if column.type is Type.NUMBER:
        return f"REAL, -- {min(values):.10g} to {max(values):.10g}"
    return f"TEXT, -- {', '.join(map(quoted, values)) if column.has_few_values else f'such as {quoted(values[0])}'}"


def quoted(value: float | str) -> str:
    return "'{}'".format(str(value)[:_LONGEST_VALUE].replace("'", "''"))
