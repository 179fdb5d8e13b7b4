"""Highlights are checked against the drawn picture: the quoted words alone are printed in red."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

from answering.answer import Line
from app.web import source_view
from app.web.drawing.pages import draw_pages
from core.settings import IngestSettings
from ingestion.readers import formats
from ingestion.readers.context import Context

QUOTE = "The valve is red."


def pdf(rotation=0):
    canvas = Canvas(output := io.BytesIO(), pagesize=(600, 600))
    canvas.drawString(72, 500, "This first page is about something else.")
    canvas.showPage()
    canvas.setPageRotation(rotation)
    text = canvas.beginText(72, 500)
    for words, red in (("The pump is blue. ", 0), (QUOTE, 0.8), (" The fan is grey.", 0)):
        text.setFillColorRGB(red, 0, 0)
        text.textOut(words)
    canvas.drawText(text)
    canvas.save()
    return output.getvalue()


def scan(rotation=0, form="PDF"):
    picture = Image.new("RGB", (1700, 1100), "white")
    for top, words, colour in ((200, "The pump is blue.", "black"), (270, QUOTE, "#b00"), (340, "It hums.", "black")):
        ImageDraw.Draw(picture).text((200, top), words, colour, font_size=44)
    picture.rotate(rotation, expand=True).save(output := io.BytesIO(), form, resolution=200)
    return output.getvalue()


def quoted_line(name, data):
    block = next(block for block in formats.read(name, data, Context()).blocks if QUOTE in block.text)
    marked = block.text.index(QUOTE), block.text.index(QUOTE) + len(QUOTE)
    return Line(kind=block.kind, text=block.text, marked=marked, page=block.place.page, box=block.place.box)


@pytest.mark.parametrize(("make", "rotation"), [(pdf, 0), (pdf, 90), (scan, 0), (scan, 90)])
def test_the_highlight_lies_on_the_quoted_words(make, rotation):
    data = make(rotation)
    [drawing] = draw_pages("a.pdf", data, [quoted_line("a.pdf", data)], IngestSettings())
    pixels = np.asarray(Image.open(io.BytesIO(drawing.webp))).astype(int)
    down, across = np.nonzero(pixels[..., 0] - pixels[..., 1] > 80)
    width, height = drawing.size
    red = across.min() / width, down.min() / height, across.max() / width, down.max() / height
    boxes = np.array(drawing.words)
    assert [*boxes[:, :2].min(0), *boxes[:, 2:].max(0)] == pytest.approx(red, abs=0.015)
    assert red[2] - red[0] > red[3] - red[1]  # it is shown upright
    assert red[1] < 0.5


def test_a_picture_is_a_page_too():
    data = scan(form="PNG")
    [drawing] = draw_pages("a.png", data, [quoted_line("a.png", data)], IngestSettings())
    [(_, top, _, bottom)] = drawing.words
    assert 270 < top * 1100 < bottom * 1100 < 330


def test_words_that_are_not_found_get_their_block():
    line = Line(kind="paragraph", text="Quite other words", marked=(0, 17), page=2, box=(70, 90, 300, 120))
    [drawing] = draw_pages("a.pdf", pdf(), [line], IngestSettings())
    assert (drawing.number, drawing.words, drawing.blocks[0][1::2]) == (2, [], (0.15, 0.2))


def test_a_row_is_marked_in_its_table():
    lines = [Line(kind="columns", text="Part | Price"), Line(kind="row", text="<fan> | $3", marked=(0, 10), row=7)]
    assert "7</th><td><mark>&lt;fan&gt;</mark></td><td><mark>$3</mark></td>" in source_view.section([], lines)
