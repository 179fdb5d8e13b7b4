"""CSV and TSV, whatever their separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from core.documents import Parsed
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.grid import Grid, grid_blocks
from ingestion.readers.grid_regions import ROWS_PER_STEP
from ingestion.readers.listing import some_of

_SEPARATORS = "\t;|,"  # a tie goes to the one that is rarest inside a cell
_NO_SEPARATOR = "\x1f"
_STATED_SEPARATOR = re.compile(r'"?sep=([^"\n])"?[,;\t ]*\n?', re.IGNORECASE)
_QUOTE_AT_A_SEPARATOR = re.compile(r'[\t;|,]"|"[\t;|,]')
_SAMPLE_ROWS = 200

csv.field_size_limit(2**31 - 1)


class DelimitedRow(NamedTuple):
    number: int  # as a spreadsheet program counts
    line: int  # of the file, where the row starts
    cells: list[str]
    has_unclosed_quote: bool = False  # the quote was kept as text, and the row ends with its line


def read(data: bytes, context: Context) -> Parsed:
    grid, unclosed = Grid(), []
    for row in read_rows(data, context):
        grid.add(row.number, enumerate(row.cells, 1))
        if row.has_unclosed_quote:
            unclosed.append(row.line)
        if row.number % ROWS_PER_STEP == 0:
            context.keep_alive()
    warning = f"A quote is never closed on {some_of('line', unclosed)}, so it was read as text. Close or remove it."
    return Parsed(list(grid_blocks(grid, context)), warnings=[warning] if unclosed else [])


def read_rows(data: bytes, context: Context | None = None) -> Iterator[DelimitedRow]:
    """Every row that holds text, titles and header included."""
    lines = [f"{line}\n" for line in decode(data, context).split("\n")]
    if stated := _STATED_SEPARATOR.fullmatch(lines[0]):
        return _rows(lines, stated[1], start=1)
    fits = {separator: _fit(list(islice(_rows(lines, separator), _SAMPLE_ROWS))) for separator in _SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator])
    return _rows(lines, best if fits[best] else _NO_SEPARATOR)


def _fit(rows: list[DelimitedRow]) -> float:
    """The right separator splits most rows, into equally many cells, and leaves no quotes beside another."""
    split = [row for row in rows if len(row.cells) > 1]
    if not split or (3 * len(split) < len(rows) and split[0] is not rows[0]):
        return 0
    alike = max(Counter(len(row.cells) for row in split).values())
    garbled = sum(any(_QUOTE_AT_A_SEPARATOR.search(cell) for cell in row.cells) for row in split)
    return (len(split) + alike - garbled / 2) / len(rows)


def _rows(lines: list[str], separator: str, start: int = 0) -> Iterator[DelimitedRow]:
    number = 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=separator != " ", strict=True)
        number += 1
        try:
            row = DelimitedRow(number, start + 1, next(reader))
            start += reader.line_num
        except csv.Error:
            # The lenient mode of `csv` would drop the quotes, and take all later rows into one cell.
            cells = _split_line(lines[start].removesuffix("\n"), separator)
            row = DelimitedRow(number, start + 1, cells, has_unclosed_quote=reader.line_num > 1)
            start += 1
        if any(cell.strip() for cell in row.cells):
            yield row


def _split_line(line: str, separator: str) -> list[str]:
    """Quotes that do not enclose a whole cell are text."""
    mark = re.escape(separator)
    cells = re.findall(f' *"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}', line + separator)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]
