"""Tells pictures that may hold text from photographs and icons, and makes them fit for OCR."""

import io

from PIL import Image, ImageOps

# Pillow would hand some other formats, such as EPS, to outside programs.
FORMATS = ("BMP", "JPEG", "PNG", "TIFF", "WEBP")
DPI = 200  # at which OCR reads
_NARROWEST, _LOWEST = 300, 40  # pixels
_SMALL_SIDE = 1600  # pixels; the letters of a smaller picture are read better at twice their size


def may_hold_text(picture: Image.Image) -> bool:
    """Print is a little ink on a plain ground, with many sharp edges."""
    import numpy as np

    if picture.width < _NARROWEST or picture.height < _LOWEST:
        return False
    grey = as_grey(picture)
    pixels = np.asarray(grey.reduce(max(grey.width // 1000, 1)), dtype=np.int16)
    is_plain = (abs(pixels - np.median(pixels)) < 20).mean() > 0.55
    edges_a_row = (abs(pixels[:, 2:] - pixels[:, :-2]) > 60).sum(axis=1)
    return bool(is_plain and (edges_a_row > 40).sum() >= 6)


def as_pdf(frame: Image.Image) -> bytes:
    picture = as_grey(ImageOps.exif_transpose(frame))
    # A fax has half as many dots down the page as across it.
    across, down = map(float, frame.info.get("dpi", (1, 1)))
    if across > 1.5 * down > 0:
        picture = picture.resize((picture.width, round(picture.height * across / down)))
    output = io.BytesIO()
    picture.save(output, "PDF", resolution=DPI / 2 if max(picture.size) < _SMALL_SIDE else DPI, quality=95)
    return output.getvalue()


def as_grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        return picture.convert("I").point(lambda value: value / 256).convert("L")
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture.convert("L")
