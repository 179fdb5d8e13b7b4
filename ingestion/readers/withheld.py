"""Tells whether a file holds more than was read of it, so that the file itself is kept from mere readers."""

import io
import re
import zipfile
from collections.abc import Iterable

_SAID = "left out"  # by the note of a reader that withholds a part
_WORD = rb"<w:(?:delText|comment |vanish(?! w:val=\"(?:0|false)))"
_OPEN_DOCUMENT = rb"text:display=\"none|<text:deletion|<office:annotation"
_COMMENT = rb"<!--"
_HTML = rb"<!--|<[^<>]*\s(?:hidden\b|style=[^<>]*(?:display\s*:\s*none|visibility\s*:\s*hidden))"
# What readers pass over without a note: hidden and deleted text, and comments.
_UNSEEN = {
    ".docx": _WORD,
    ".pptx": rb"<p\d*:cm ",
    **dict.fromkeys((".xlsx", ".xlsm"), rb"<pivotCacheRecords|<externalLink"),
    **dict.fromkeys((".odt", ".odp"), _OPEN_DOCUMENT),
    **dict.fromkeys((".doc", ".ppt"), rb""),  # they keep earlier versions inside
    ".rtf": rb"\\(?:v|deleted|annotation)\b",
    **dict.fromkeys((".htm", ".html", ".xhtml", ".md", ".markdown", ".mdx", ".ipynb"), _HTML),
    ".xml": _COMMENT,
    ".tex": rb"(?<!\\)%|\\iffalse|\\begin\{comment",
    ".rst": rb"(?m)^ *\.\.\s(?!.*::|[_\[|])",
    ".org": rb"(?im)^ *#(?: |\+begin_comment)|^\*+ COMMENT",
    **dict.fromkeys((".adoc", ".asciidoc"), rb"(?m)^//"),
}


def holds_more(extension: str, data: bytes, notes: Iterable[str]) -> bool:
    if any(_SAID in note for note in notes):
        return True
    if (unseen := _UNSEEN.get(extension)) is None:
        return False
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return bool(re.search(unseen, data.replace(b"\0", b"")))  # the marks are ASCII, in UTF-16 too
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        names = package.namelist()
        parts = (package.read(name) for name in names if name.endswith(".xml"))
        return any("/embeddings/" in name for name in names) or any(re.search(unseen, part) for part in parts)
