"""What the chat adds to a computed answer: a chart of its rows, and their download."""

import re

from answering.answer import Answer, Computation
from app.web import downloads, plots
from app.web.visit import Visit

_MOST_BARS = 25
_TIME = re.compile(r"(?:1[6-9]|2[01])\d\d(?:-\d\d){0,2}(?: [\d:.]+)?")


def chart(answer: Answer) -> None:
    """A series is a line, and a ranking is bars. Both have a label first and a figure last."""
    if not (result := _with_rows(answer)) or len(result.columns) < 2 or len(result.rows) < 3:
        return
    points = [(str(row[0]), row[-1]) for row in result.rows if type(row[-1]) in (int, float) and row[0] is not None]
    if len(dict(points)) < len(result.rows):
        return
    if all(_TIME.fullmatch(label) for label, _ in points):
        plots.series(sorted(points), result.columns[0], result.columns[-1])
    elif len(points) <= _MOST_BARS:
        plots.ranking(points, result.columns[-1])


def offer_rows(visit: Visit, exchange_id: int, answer: Answer) -> None:
    if _with_rows(answer):
        downloads.offer("CSV", "rows.csv", collection=visit.collection, chat=visit.chat, exchange=str(exchange_id))


def _with_rows(answer: Answer) -> Computation | None:
    return next((each for each in answer.computations[-1:] if len(each.rows) > 1), None)
