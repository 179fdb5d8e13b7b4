"""What liteparse does not tell of a page, from PDFium itself: single letters, and pictures."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from ingestion.readers.pdf.geometry import Box
from ingestion.readers.pictures import may_hold_text

_FIGURE = re.compile(r"[-−–+]?\d+")
_SCALE = 100  # PDFium's device has whole coordinates
_SMALLEST_PICTURE = 0.03  # of the page


class Exponent(NamedTuple):
    base: str  # the character before it
    text: str
    x: float  # of the end of the base, on the page as it is shown
    y: float


def exponents(page: pdfium.PdfPage) -> Iterator[Exponent]:
    """liteparse joins a raised figure to its word, and keeps no trace of it."""
    letters = page.get_textpage()
    text = re.sub("[^\0-\uffff]", "??", letters.get_text_range(errors="replace"))  # PDFium counts in UTF-16

    def baseline(at: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(letters, raw.FPDFText_GetCharIndexFromTextIndex(letters, at), x, y)
        return y.value

    for figure in _FIGURE.finditer(text):
        start, end = figure.span()
        top = baseline(end - 1)
        if end - start > 1 and top - baseline(start) >= 1:
            start = next(at for at in range(start, end) if top - baseline(at) < 1)
        # PDFium may take the step up for the end of a line.
        base = start - 1 - text.endswith("\r\n", 0, start) * 2
        if base < 0 or not (text[base].isalnum() or text[base] == ")") or (rise := top - baseline(base)) < 1:
            continue
        first, second = (raw.FPDFText_GetCharIndexFromTextIndex(letters, at) for at in (base, start))
        left, bottom, right, upper = letters.get_charbox(first, loose=True)
        gap, height = letters.get_charbox(second, loose=True)[0] - right, max(upper - bottom, 1)
        if (
            abs(raw.FPDFText_GetCharAngle(letters, first)) < 0.01
            and 0.12 < rise / height < 0.7
            and abs(gap) < height / 3
        ):
            x, y = _shown(page, (left + right) / 2, (upper + bottom) / 2)
            yield Exponent(text[base], text[start:end], x, y)


def pictures_of_text(page: pdfium.PdfPage) -> Iterator[Box]:
    for picture in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        # Inside a form, the bounds are not in the page's units.
        if picture.level or (right - left) * (top - bottom) > _SMALLEST_PICTURE * page.get_width() * page.get_height():
            with suppress(pdfium.PdfiumError):
                if may_hold_text(picture.get_bitmap().to_pil()):
                    xs, ys = zip(_shown(page, left, top), _shown(page, right, bottom), strict=True)
                    yield min(xs), min(ys), max(xs), max(ys)


def _shown(page: pdfium.PdfPage, x: float, y: float) -> tuple[float, float]:
    across, down = ctypes.c_int(), ctypes.c_int()
    width, height = (round(side * _SCALE) for side in page.get_size())
    raw.FPDF_PageToDevice(page, 0, 0, width, height, 0, x, y, across, down)
    return across.value / _SCALE, down.value / _SCALE
