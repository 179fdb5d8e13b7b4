"""Bytes to text, for every format that is text underneath."""

import codecs
import re

import chardet

from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.marks import TERMINAL_CODE

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le")
# chardet's confidence grows with the evidence of a language. A table with a few symbols gives next to none.
_EVIDENCE, _EVIDENCE_IN_FEW_BYTES, _SURE = 0.025, 0.5, 0.2
_FEW_BYTES = 4  # different ones, beyond ASCII
_TERMINAL_CODES = re.compile(TERMINAL_CODE.encode())  # a log full of these would pass for binary data
_OVERSTRIKE = re.compile(rb"[ -~]\x08")  # how manual pages and progress bars write over a character
_ASCII = bytes(range(128))


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """What is pasted into UTF-8 comes from Windows. A character that is cut short at the end is dropped."""
    assert isinstance(error, UnicodeDecodeError)
    is_cut = error.reason == "unexpected end of data" and error.end - error.start > 1
    return "" if is_cut else error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("western", _as_western)


def decode(data: bytes, context: Context | None = None) -> str:
    """The file's text without a byte order mark, its lines ended by "\\n". Doubt is noted in the context."""
    context = context or Context()
    if b"\0" not in data and b"\x1b$" not in data:  # in UTF-16 and ISO 2022 these bytes are parts of text
        data = _OVERSTRIKE.sub(b"", _TERMINAL_CODES.sub(b"", data))
    # All of it is examined: the first accent of a long log may come on its last line.
    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=max(len(data), 1),
        prefer_superset=True,
        include_encodings=(*_UNICODE, *context.encodings),
        no_match_encoding=context.encodings[0],
    )
    if guesses[0]["encoding"] is None:
        raise UnreadableError("It holds binary data, not text. Give it the extension of its real format.")
    confidence = guesses[0]["confidence"]
    best = [codecs.lookup(guess["encoding"] or "").name for guess in guesses if guess["confidence"] == confidence]
    usual = codecs.lookup(context.encodings[0]).name
    needed = _EVIDENCE_IN_FEW_BYTES if len(set(data.translate(None, _ASCII))) < _FEW_BYTES else _EVIDENCE
    encoding = usual if confidence < needed or usual in best else best[0]
    if not data.isascii() and encoding not in _UNICODE:
        if _is_mostly_utf8(data):
            encoding = "utf-8"
        elif confidence < _SURE and len(context.encodings) > 1:
            context.warn(f"Its encoding was taken to be {encoding}. If characters look wrong, set ingest.encodings.")
    text = data.decode(encoding, "western" if encoding.startswith("utf-8") else "replace")
    text = re.sub(TERMINAL_CODE, "", text) if "\x1b" in text else text
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _is_mostly_utf8(data: bytes) -> bool:
    """chardet rules UTF-8 out for one stray byte. In other encodings, few bytes happen to be valid UTF-8."""
    valid = data.decode(errors="ignore")
    strays = len(data) - len(valid.encode())
    return len(valid) - len(valid.encode("ascii", "ignore")) >= strays
