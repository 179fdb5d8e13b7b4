"""The data of a slide's chart, as a table with a row for each category."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from core.documents import Block, Kind, Place, join_cells
from ingestion.readers.zipped_xml import paragraph_texts


def chart_blocks(chart: Any, place: Place) -> Iterator[Block]:
    """Raises for the types of chart that python-pptx does not know, after giving the titles."""
    for text in paragraph_texts(chart.element):
        yield Block(Kind.PARAGRAPH, text, place)
    for plot in chart.plots:
        series = list(plot.series)
        labels = [" ".join(label) for label in plot.categories.flattened_labels]
        if labels or not any(_x_values(one) for one in series):
            yield from _table("Category", labels, series, place)
        else:
            for one in series:
                yield from _table("X", _x_values(one), [one], place)


def _x_values(series: Any) -> list[str]:
    return [point.text or "" for point in series._element.iterfind("{*}xVal//{*}v")]


def _table(name: str, labels: list[str], series: list[Any], place: Place) -> Iterator[Block]:
    columns = [[_shown(number, one) for number in one.values] for one in series]
    yield Block(Kind.COLUMNS, join_cells([name, *(one.name for one in series)]), place)
    for cells in zip_longest(labels, *columns, fillvalue=""):
        yield Block(Kind.ROW, join_cells(cells), place)


def _shown(number: float | None, series: Any) -> str:
    if number is None:
        return ""
    is_share = (series._element.findtext("{*}val//{*}formatCode") or "").endswith("0%")
    return f"{number * 100:.12g}%" if is_share else f"{number:.15g}"
