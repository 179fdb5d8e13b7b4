"""Writes into RTF what anydoc would lose: which words are raised or unseen, forms' choices, boxes and page headers."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from core.documents import Block
from ingestion.readers.context import Context
from ingestion.readers.lines import letterhead
from ingestion.readers.marks import COMMENTS_LEFT_OUT, check_box, is_too_small
from ingestion.readers.office_html import HIDE, RAISE, RESET, office_blocks

_TOKEN = re.compile(rb"\\([a-z]+)(-?\d+)? ?|\\.|[{}]", re.DOTALL)
_WITHOUT_TEXT = (b"fonttbl", b"stylesheet", b"listtable", b"listoverridetable", b"pict", b"fldinst", b"listtext")
_MARGIN = re.compile(rb"\{\\(?:header|footer)[lrf]?(?![a-z]) ?")
_SHAPE = re.compile(rb"\{\\shp(?![a-z])")
_SHAPE_TEXT = re.compile(rb"\{\\shptxt(?![a-z]) ?")
_FIELD = re.compile(rb"\{\\field(?![a-z])")
_PARAGRAPH_END = re.compile(rb"\\(?:par|cell)(?![a-z])|\}\s*\Z")
_UNSET = 25  # a form field's result, where its default holds


def rtf_blocks(data: bytes, context: Context) -> list[Block]:
    with suppress(UnicodeError):  # scripts write UTF-8 into it, which the format has no place for
        data = re.sub("[^\0-\x7f]+", lambda found: _as_rtf(found[0]), data.decode()).encode()
    if b"\\bin" in data:  # in which any byte may look like a brace
        return office_blocks(data, "rtf", context, with_pictures=True)
    if b"\\annotation" in data:
        context.warn(COMMENTS_LEFT_OUT)
    data = _marked(_with_boxes_apart(_with_choices(data, context)), context)
    margins = list(_groups(data, _MARGIN))
    blocks = office_blocks(data, "rtf", context, with_pictures=True)
    if margins:
        # What comes before the first of them holds the fonts, and so the encodings.
        opening = b"".join(data[start:end] for start, _, end in _groups(data, re.compile(rb"\{\\fonttbl")))
        texts = b"".join(b"{" + data[inner:end] + b"\\par " for _, inner, end in margins)
        head = data[: data.index(b"{", 1)]
        blocks += letterhead(block.text for block in office_blocks(head + opening + texts + b"}", "rtf", context))
    return blocks


def _groups(data: bytes, opening: re.Pattern[bytes]) -> Iterator[tuple[int, int, int]]:
    """Where each such group starts, where its content does, and where it ends."""
    end = 0
    while found := opening.search(data, end):
        depth, end = 0, len(data)
        for token in _TOKEN.finditer(data, found.start()):
            if not (depth := depth + (token[0] == b"{") - (token[0] == b"}")):
                end = token.end()
                break
        yield found.start(), found.end(), end


def _with_boxes_apart(data: bytes) -> bytes:
    """A text box comes after the paragraph in which it is anchored, and not in the middle of a sentence."""
    pieces, done = [], 0
    waiting: list[bytes] = []
    for start, _, end in [*_groups(data, _SHAPE), (len(data), 0, len(data))]:
        between, shape = data[done:start], data[start:end]
        if waiting and (stop := _PARAGRAPH_END.search(between)):
            between = between[: stop.start()] + b"".join(waiting) + between[stop.start() :]
            waiting = []
        boxes = [b"\\par{" + shape[inner:last] for _, inner, last in _groups(shape, _SHAPE_TEXT)]
        pieces += [between, b"" if boxes else shape]
        waiting, done = waiting + boxes, end
    return b"".join(pieces)


def _with_choices(data: bytes, context: Context) -> bytes:
    for start, _, end in reversed(list(_groups(data, _FIELD))):
        field = data[start:end]
        if not re.search(rb"FORM(?:DROPDOWN|CHECKBOX)", field):
            continue
        if b"\\formfield" not in field:
            context.warn("It does not say which of its check boxes are ticked. Save it as DOCX from the original.")
            continue
        settings = {token[1]: int(token[2] or 1) for token in _TOKEN.finditer(field)}
        chosen = settings.get(b"ffdefres", 0) if settings.get(b"ffres", _UNSET) == _UNSET else settings[b"ffres"]
        entries = [field[inner : last - 1] for _, inner, last in _groups(field, re.compile(rb"\{\\\*\\ffl ?"))]
        shown = b"".join(entries[chosen : chosen + 1]) if entries else _as_rtf(check_box(bool(chosen)) + " ").encode()
        data = data[:start] + b"{" + shown + b"}" + data[end:]
    return data


def _marked(data: bytes, context: Context) -> bytes:
    groups: list[frozenset[bytes] | None] = [frozenset()]  # what is switched on in each; None where it holds no text

    def marked(token: re.Match[bytes]) -> bytes:
        before, word = groups[-1], token[1]
        if token[0] == b"{":
            groups.append(before)
        elif token[0] == b"}":
            del groups[max(len(groups) - 1, 1) :]
        elif before is None or word in _WITHOUT_TEXT:
            groups[-1] = None
        else:
            groups[-1] = _switched(before, word, token[2])
        now = groups[-1]
        if before is None or now is None or len(groups) == 1:
            return token[0]
        if _mark(now) == _mark(before) and not (_mark(now) and word in (b"par", b"cell")):
            return token[0]
        return token[0] + _as_rtf(RESET + _mark(now)).encode()

    prepared = _TOKEN.sub(marked, data)
    if len(groups) > 1:
        context.warn("The file is cut short, so its end may be missing. Copy or download it again.")
    return prepared


def _switched(on: frozenset[bytes], word: bytes | None, number: bytes | None) -> frozenset[bytes]:
    if word in (b"super", b"up", b"nosupersub", b"sub"):
        word, is_on = b"super", word in (b"super", b"up") and number != b"0"
    elif word == b"fs":
        is_on = is_too_small(int(number or 24) / 2)
    elif word in (b"v", b"deleted"):
        is_on = number != b"0"
    else:
        return frozenset() if word == b"plain" else on
    return on | {word} if is_on else on - {word}


def _mark(on: frozenset[bytes]) -> str:
    return HIDE if on - {b"super"} else RAISE if on else ""


def _as_rtf(text: str) -> str:
    units = (unit for (unit,) in struct.iter_unpack("<h", text.encode("utf-16-le")))
    return "{\\uc0" + "".join(f"\\u{unit}" for unit in units) + "}"
