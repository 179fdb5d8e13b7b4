"""Finds print in a scanned table that OCR passed over, as it does shaded cells and lone digits."""

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from ingestion.readers.pdf.geometry import Span, bounds
from ingestion.readers.pdf.pages import Layer
from ingestion.readers.pdf.tables import split_at_tables

_PIXELS_AN_EM = 16
_CONTRAST = 60  # grey levels
_FEWEST_MARKS = 2


def has_unread_cells(page: pdfium.PdfPage, layer: Layer) -> bool:
    tables = [[line.whole for line in lines] for is_table, lines in split_at_tables(layer.lines) if is_table]
    if not (tables := [rows for rows in tables if len(rows) > 1]):
        return False
    em = tables[0][0].size
    scale = min(_PIXELS_AN_EM / em, 4000 / max(page.get_size()))
    picture = page.render(scale, rotation=-layer.angle % 360, grayscale=True).to_pil().convert("L")
    strokes = _strokes(np.asarray(picture, dtype=np.int16))

    def area(spans: list[Span], across: float, down: float) -> tuple[slice, slice]:
        left, top, right, bottom = (side * scale for side in bounds(spans))
        across, down = across * em * scale, down * em * scale
        return slice(max(int(top - down), 0), int(bottom + down)), slice(
            max(int(left - across), 0), int(right + across)
        )

    for line in layer.lines:
        for span in line.spans:
            strokes[area([span], 0.4, 0.4)] = False
    # A header that was missed lies above the rows that were read.
    return any(_marks(strokes[area(rows, 10, 3)]) >= _FEWEST_MARKS for rows in tables)


def _strokes(pixels: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Upright edges, without those that run on for longer than a letter: the rules."""
    edges = np.zeros(pixels.shape, bool)
    edges[:, 1:-1] = abs(pixels[:, 2:] - pixels[:, :-2]) > _CONTRAST
    near = _sum_around(edges.T, 2).T > 0  # a scan's rules are never quite upright
    in_rule = _sum_around(near, _PIXELS_AN_EM) > 1.6 * _PIXELS_AN_EM
    edges[_sum_around(in_rule, _PIXELS_AN_EM) > 0] = False
    return edges


def _sum_around(marks: NDArray[np.bool_], reach: int) -> NDArray[np.int32]:
    """Over the rows that lie within reach above and below."""
    sums = np.cumsum(np.pad(marks, ((reach + 1, reach), (0, 0))), axis=0, dtype=np.int32)
    return sums[2 * reach + 1 :] - sums[: -2 * reach - 1]


def _marks(strokes: NDArray[np.bool_]) -> int:
    """The squares of one em that hold about a letter's worth."""
    rows, columns = (side // _PIXELS_AN_EM for side in strokes.shape)
    squares = strokes[: rows * _PIXELS_AN_EM, : columns * _PIXELS_AN_EM].reshape(
        rows, _PIXELS_AN_EM, columns, _PIXELS_AN_EM
    )
    return int((squares.sum(axis=(1, 3)) > 2 * _PIXELS_AN_EM).sum())
