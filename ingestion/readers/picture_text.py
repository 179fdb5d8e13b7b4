"""The text in a picture that stands in a typed document."""

import io
from contextlib import suppress
from html import escape

from PIL import Image

from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.pictures import FORMATS, may_hold_text

_NOT_READ = "Text in some of its pictures could not be read. Add a sharper copy as a file of its own."
_READ = "OCR read its pictures, so check names and figures against the original."


def picture_lines(data: bytes, context: Context) -> list[str]:
    with suppress(OSError, Image.DecompressionBombError), Image.open(io.BytesIO(data), formats=FORMATS) as picture:
        if may_hold_text(picture):
            from ingestion.readers.pdf.ocr import read_picture

            try:
                lines, is_whole = read_picture(picture, context)
            except UnreadableError as error:
                context.warn(f"Text in its pictures was not read. {error}")
                return []
            for warning in [_READ] * bool(lines) + [_NOT_READ] * (not is_whole):
                context.warn(warning)
            return lines
    return []


def picture_html(data: bytes, context: Context) -> str:
    lines = picture_lines(data, context)
    return f"<p>{'<br>'.join(map(escape, lines))}</p>" if lines else ""
