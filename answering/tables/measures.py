"""A figure that the documents define, such as net sales, as a column for the built-in model to query.

Asked for the formula and the query at once, the model leaves out a part of the formula.
"""

import re
from dataclasses import dataclass

from answering.tables.cells import Column, Type
from answering.tables.finding import Found, stems
from answering.tables.prompt import identifier
from answering.write import AnswerWriter

_REQUEST = """{note}

A table has the columns {columns}. Write the SQL expression for one row's {word}, as the text above defines it. \
Reply with the expression alone."""


@dataclass(frozen=True)
class Measure:
    name: str
    formula: str

    def in_place_of(self, columns: dict[str, Column], question: str) -> dict[str, Column]:
        """Amounts that the question does not name would only be taken for it."""
        asked = stems(question)
        kept = {name: each for name, each in columns.items() if not each.is_amount or stems(each.name) <= asked}
        return kept | {self.name: Column(self.name, Type.REAL, (), ())}


def measure_of(writer: AnswerWriter, found: Found) -> Measure | None:
    if not found.note:
        return None
    names = [identifier(name) for name in found.note.columns]
    column = f"(?:{'|'.join(map(re.escape, names))})"
    factor = rf"(?:{column}|\((?:1|{column}) [-+] {column}(?: / 100)?\))"
    request = _REQUEST.format(note=found.note.text, columns=", ".join(names), word=found.note.word)
    form = f"{factor}(?: [-+*/] {factor}){{1,4}}"
    formula = writer.fill_in([{"role": "user", "content": request}], form).text
    return Measure(identifier(found.note.word), formula) if formula else None
