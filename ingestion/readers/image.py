"""Pictures of text. Each frame is wrapped in a PDF and read as a scanned page."""

import io
from dataclasses import replace

from PIL import Image, ImageSequence, UnidentifiedImageError

from core.documents import Parsed, Place
from core.errors import UnreadableError, first_line
from ingestion.readers.context import Context
from ingestion.readers.pdf.notes import Note, Notes
from ingestion.readers.pdf.reader import read_noting
from ingestion.readers.pictures import FORMATS, as_pdf


def read(data: bytes, context: Context) -> Parsed:
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            return _read_frames(image, context)
    except UnidentifiedImageError as error:
        raise UnreadableError("It is not an image. Give it the extension of its real format.") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError("The image has too many pixels. Save it at a lower resolution.") from error
    except OSError as error:
        raise UnreadableError(f"The image is damaged ({first_line(error)}). Copy it again.") from error


def page_as_pdf(data: bytes, page: int) -> bytes:
    """One frame of a picture, as `read` saw it."""
    with Image.open(io.BytesIO(data), formats=FORMATS) as image:
        image.seek(page - 1)
        return as_pdf(image)


def _read_frames(image: Image.Image, context: Context) -> Parsed:
    # The frames of other formats are an animation or a preview, not pages.
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if count > context.max_pages:
        raise UnreadableError(
            f"It has {count:,} pages, and the limit is {context.max_pages:,}. Split it or raise the limit."
        )
    blocks, notes = [], Notes()
    for page, frame in zip(range(1, count + 1), ImageSequence.Iterator(image), strict=False):
        parsed = read_noting(as_pdf(frame), context, own := Notes())
        place = Place(page=page if count > 1 else None)
        blocks.extend([replace(block, place=place) for block in parsed.blocks])
        for note in own.pages.keys() - {Note.SCANNED}:  # which goes without saying
            notes.add(note, page)
    return Parsed(blocks, warnings=notes.warnings())
