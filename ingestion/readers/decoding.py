"""Bytes to text, for every format that is text underneath."""

import chardet

from core.errors import UnreadableError


def decode(data: bytes) -> str:
    """The file's text without a byte order mark, its lines ended by "\\n"."""
    # All of it is examined: the first accent of a long log may come on its last line.
    encoding = chardet.detect(data, max_bytes=max(len(data), 1), prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnreadableError("It holds binary data, not text. Give it the extension of its real format.")
    text = data.decode(encoding, errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
