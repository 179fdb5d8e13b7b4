import io

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context

WORDS = "The ferry leaves the north quay at seven"


def picture(text=WORDS, mode="L", paper="white"):
    image = Image.new(mode, (900, 300), paper)
    ImageDraw.Draw(image).text((40, 60), text, "black", ImageFont.load_default(36))
    return image


def saved(image, kind, **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def pdf(*pages):
    """Each page is an image that fills it, or None, with a line of real text."""
    output = io.BytesIO()
    canvas = Canvas(output, pagesize=(450, 150))
    for image, text in pages:
        if image:
            canvas.drawImage(ImageReader(image), 0, 0, 450, 150)
        canvas.drawString(20, 20, text)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def read(name, data, **options):
    return [(block.place.page, block.text) for block in formats.read(name, data, Context(**options)).blocks]


def test_scanned_and_typed_pages_together():
    data = pdf((None, "Typed words."), (picture(), ""), (picture(), "Stamp 0042"))
    assert read("a.pdf", data) == [(1, "Typed words."), (2, WORDS), (3, WORDS), (3, "Stamp 0042")]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_scan(angle):
    image = picture().rotate(angle, expand=True)
    [block] = formats.read("a.pdf", saved(image, "PDF", resolution=144), Context()).blocks
    assert block.text == WORDS
    ink = image.point(lambda value: 255 - value).getbbox()
    assert block.place.box == pytest.approx([pixels / 2 for pixels in ink], abs=4)


def test_typed_text_needs_no_data_for_ocr(tmp_path):
    output = io.BytesIO()
    canvas = Canvas(output)
    canvas.drawImage(ImageReader(picture()), 72, 400, 300, 100)
    canvas.drawString(72, 380, "Figure 1")
    canvas.save()
    assert read("a.pdf", output.getvalue(), ocr_data=tmp_path) == [(1, "Figure 1")]


def test_pages_that_show_something_but_give_no_text_are_named():
    photo = Image.linear_gradient("L")
    data = pdf((None, "Typed words."), (photo, ""), (photo, ""), (None, ""), (picture(""), ""))
    assert formats.read("a.pdf", data, Context()).warnings == ["No text could be read on pages 2-3."]


def test_a_missing_language_is_named():
    with pytest.raises(UnreadableError, match=r"xyz\.traineddata is not in"):
        read("a.png", saved(picture(), "PNG"), ocr_language="eng+xyz")


@pytest.mark.parametrize("kind", ["png", "jpeg", "tiff", "bmp", "webp"])
def test_images(kind):
    assert read(f"a.{kind}", saved(picture(), kind)) == [(None, WORDS)]


def test_transparent_deep_and_tagged_images():
    exif = Image.Exif()
    exif[0x0112] = 6  # turned by the camera
    deep = picture().convert("I").point(lambda value: value * 200 + 5000).convert("I;16")
    assert read("a.png", saved(picture(mode="RGBA", paper=(0, 0, 0, 0)), "PNG")) == [(None, WORDS)]
    assert read("a.png", saved(deep, "PNG")) == [(None, WORDS)]
    assert read("a.jpg", saved(picture().rotate(90, expand=True), "JPEG", exif=exif)) == [(None, WORDS)]


def test_a_tiff_of_several_pages():
    data = saved(picture(), "TIFF", save_all=True, append_images=[picture("Tickets are sold on board")])
    assert read("a.tif", data) == [(1, WORDS), (2, "Tickets are sold on board")]
    with pytest.raises(UnreadableError, match="2 pages"):
        read("a.tif", data, max_pages=1)


def test_an_image_cut_short():
    with pytest.raises(UnreadableError, match="damaged"):
        read("a.png", saved(picture(), "PNG")[:900])


def test_a_picture_on_a_typed_page_is_read_and_named_like_a_scan():
    canvas = Canvas(output := io.BytesIO())
    canvas.drawImage(ImageReader(picture()), 50, 300, 450, 150)
    for line in range(8):
        canvas.drawString(50, 700 - 14 * line, "These words are typed, and there are enough of them to fill a line.")
    canvas.save()
    typed = formats.read("a.pdf", output.getvalue(), Context())
    assert typed.blocks[-1].text == f"Text in a picture:\n{WORDS}"
    [scanned] = formats.read("a.pdf", pdf((None, "Typed words."), (picture(), "")), Context()).warnings
    assert (typed.warnings[0][:27], scanned[:15]) == ("OCR read pictures on page 1", "OCR read page 2")
