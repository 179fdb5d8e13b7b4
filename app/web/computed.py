"""What the chat adds to a computed answer: a chart of its rows, and their download."""

import re
from collections.abc import Callable
from functools import partial

from answering.answer import Answer, Computation
from answering.layout import blocks_of
from app.web import downloads, plots
from app.web.visit import Visit
from core.documents import Kind

_FEWEST_POINTS = 3
_TIME = re.compile(r"(?:1[6-9]|2[01])\d\d(?:-\d\d){0,2}(?: [\d:.]+)?")
_COMPARES = re.compile(r"\b(?:GROUP|ORDER)\s+BY\b", re.IGNORECASE)


def chart(answer: Answer) -> Callable[[], None] | None:
    """What draws a series as a line, or a ranking as bars. Both have a label first and a figure last."""
    if not (result := _with_rows(answer)) or len(result.columns) < 2:
        return None
    figures = {at: row[-1] for at, row in enumerate(result.rows) if type(row[-1]) in (int, float)}
    times = {str(result.rows[at][0]): figure for at, figure in figures.items()}
    if len(times) < max(len(figures), _FEWEST_POINTS) or result.is_cut:
        return None
    if all(map(_TIME.fullmatch, times)):
        return partial(plots.series, sorted(times.items()), result.columns[0], result.columns[-1])
    # Bars are named as the table names its rows, March and not 3, and only where it shows them all.
    labels = [row.cells[0] for block in blocks_of(answer) if block.kind is Kind.ROW for row in block.pieces[1:]]
    if len(labels) == len(result.rows) and _COMPARES.search(result.query):
        return partial(plots.ranking, [(labels[at], figure) for at, figure in figures.items()], result.columns[-1])
    return None


def offer_rows(visit: Visit, exchange_id: int, answer: Answer) -> None:
    if _with_rows(answer):
        downloads.offer("CSV", "rows.csv", collection=visit.collection, chat=visit.chat, exchange=str(exchange_id))


def _with_rows(answer: Answer) -> Computation | None:
    return next((each for each in answer.computations[-1:] if len(each.rows) > 1), None)
