"""What liteparse does not tell of a page, from PDFium itself: single letters, and pictures."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from ingestion.readers.pdf.geometry import Box
from ingestion.readers.pictures import may_hold_text

_FIGURE = re.compile(r"[-−–+]?\d+")
_SCALE = 100  # PDFium's device has whole coordinates
_SMALLEST_PICTURE = 0.02  # of the page


class Exponent(NamedTuple):
    base: str  # the character before it
    text: str
    x: float  # of the end of the base, on the page as it is shown
    y: float


class Letters:
    """A page's characters, by their position in its text. Boxes are PDFium's: left, bottom, right, top."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._letters = page, page.get_textpage()
        text, count = self._letters.get_text_range(errors="replace"), self._letters.count_chars()
        if len(text) != count:  # that leaves out glyphs without a name
            text = "".join(chr(raw.FPDFText_GetUnicode(self._letters, at)) for at in range(count))
        self.text = re.sub("\ufffe", lambda found: chr(raw.FPDFText_GetUnicode(self._letters, found.start())), text)

    def box(self, at: int, *, loose: bool = False) -> Box:
        """Of its ink, or else of the room that it takes."""
        left, bottom, right, top = self._letters.get_charbox(at, loose=loose)
        return left, bottom, right, top

    def baseline(self, at: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._letters, at, x, y)
        return y.value

    def font(self, at: int) -> str:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._letters, at, name, len(name), None)
        return name.value.decode("latin-1")

    def is_upright(self, at: int) -> bool:
        """Italics may be upright letters that are slanted."""
        matrix = raw.FS_MATRIX()
        return bool(raw.FPDFText_GetMatrix(self._letters, at, matrix) and abs(matrix.b) < 0.01 * matrix.a)

    def is_generated(self, at: int) -> bool:
        return bool(raw.FPDFText_IsGenerated(self._letters, at))

    def shown(self, box: Box) -> Box:
        return _shown(self._page, box)

    def picture(self, box: Box, scale: float) -> Image.Image:
        left, top, right, bottom = self.shown(box)
        width, height = self._page.get_size()
        size = [max(round(side * scale), 1) for side in (right - left, bottom - top)]
        bitmap = pdfium.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGRx)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        area = (round(side * scale) for side in (-left, -top, width, height))
        raw.FPDF_RenderPageBitmap(bitmap, self._page, *area, 0, 0)
        picture: Image.Image = bitmap.to_pil().convert("L")
        return picture.rotate(self._page.get_rotation(), expand=True)


def exponents(letters: Letters) -> Iterator[Exponent]:
    """liteparse joins a raised figure to its word, and keeps no trace of it."""
    text, baseline = letters.text, letters.baseline
    for figure in _FIGURE.finditer(text):
        start, end = figure.span()
        top = baseline(end - 1)
        if end - start > 1 and top - baseline(start) >= 1:
            start = next(at for at in range(start, end) if top - baseline(at) < 1)
        # PDFium may take the step up for the end of a line.
        base = start - 1 - text.endswith("\r\n", 0, start) * 2
        if base < 0 or not (text[base].isalnum() or text[base] == ")") or (rise := top - baseline(base)) < 1:
            continue
        left, bottom, right, upper = letters.box(base, loose=True)
        gap, height = letters.box(start, loose=True)[0] - right, max(upper - bottom, 1)
        if letters.is_upright(base) and 0.12 < rise / height < 0.7 and abs(gap) < height / 3:
            left, top, right, bottom = letters.shown((left, bottom, right, upper))
            yield Exponent(text[base], text[start:end], (left + right) / 2, (top + bottom) / 2)


def pictures_of_text(page: pdfium.PdfPage) -> Iterator[tuple[Box, Image.Image]]:
    for picture in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        box, form = picture.get_bounds(), picture.container
        while form:  # inside which the bounds are not in the page's units
            box, form = form.get_matrix().on_rect(*box), form.container
        left, bottom, right, top = box
        if (right - left) * (top - bottom) > _SMALLEST_PICTURE * page.get_width() * page.get_height():
            with suppress(pdfium.PdfiumError):
                if may_hold_text(bitmap := picture.get_bitmap().to_pil()):
                    yield _shown(page, box), bitmap.copy()


def _shown(page: pdfium.PdfPage, box: Box) -> Box:
    """From the top left of the page as it is shown."""
    across, down = ctypes.c_int(), ctypes.c_int()
    width, height = (round(side * _SCALE) for side in page.get_size())
    xs, ys = [], []
    for x, y in (box[:2], box[2:]):
        raw.FPDF_PageToDevice(page, 0, 0, width, height, 0, x, y, across, down)
        xs.append(across.value / _SCALE)
        ys.append(down.value / _SCALE)
    return min(xs), min(ys), max(xs), max(ys)
