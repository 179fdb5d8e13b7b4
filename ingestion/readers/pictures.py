"""Tells pictures that may hold text from photographs and icons, so that what was not read can be named."""

import io
import zipfile
from contextlib import suppress

from PIL import Image

from ingestion.readers.context import Context

# Pillow would hand some other formats, such as EPS, to outside programs.
FORMATS = ("BMP", "JPEG", "PNG", "TIFF", "WEBP")
_NARROWEST, _LOWEST = 300, 40  # pixels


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


def note_pictures(archive: zipfile.ZipFile, context: Context) -> None:
    for name in archive.namelist():
        if "/media/" in name:
            with (
                suppress(OSError, Image.DecompressionBombError),
                Image.open(io.BytesIO(archive.read(name)), formats=FORMATS) as picture,
            ):
                if may_hold_text(picture):
                    context.warn(
                        "Text in its pictures was not read. Add a picture as a file of its own to have it read."
                    )
                    return


def as_grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        return picture.convert("I").point(lambda value: value / 256).convert("L")
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture.convert("L")
