"""Plain text and logs: paragraphs between blank lines, and the items of lists."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise

from core.documents import Block, Kind, Parsed, Place
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.lines import unwrap

_MARKER = re.compile(r"\s*(?:[-*+•◦▪‣·–]|(?P<number>\d{1,3})[.)])\s+(?=\S)")
_UNDERLINE = re.compile(r"\s*(={3,}|-{3,})\s*")
_RECORD = re.compile(
    r"""\s*(?:
        \[?\d{1,4}[-/.:]\d\d?[-/.:]\d        # a date or a time
        | \w{3}\ +\d\d?\ \d\d:\d\d           # syslog's
        | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b
        | [\w.-]+(?:\ [\w.-]+){0,2}(?::\s|\ ?=)  # a key
        | \S.*?(?:\t|\S\ {3,}\S|\ \|\ )      # columns
    )""",
    re.VERBOSE,
)
_NARROWEST_WRAP, _WIDEST_WRAP = 30, 140
# People who wrap by hand, or in a proportional font, break before a line is quite full.
_FULL_LINE = 0.8


def read(data: bytes, context: Context) -> Parsed:
    lines = decode(data, context).split("\n")
    blocks: list[Block] = []
    for has_text, numbered in groupby(enumerate(lines, 1), key=lambda pair: bool(pair[1].strip())):
        if has_text:
            run = list(numbered)
            blocks.extend(_blocks([line.rstrip() for _, line in run], first=run[0][0]))
    return Parsed(blocks)


def _blocks(lines: list[str], first: int) -> Iterator[Block]:
    """The blocks in a run of lines that has no blank one."""
    if len(lines) > 1 and _is_underlined(lines[0], lines[1]):
        level = 1 if "=" in lines[1] else 2
        yield Block(Kind.HEADING, lines[0].strip(), Place(lines=(first, first + 1)), level)
        lines, first = lines[2:], first + 2
    for start, end in pairwise([*_block_starts(lines), len(lines)]):
        place = Place(lines=(first + start, first + end - 1))
        text = _join(lines[start:end])
        if marker := _MARKER.match(text):
            prefix = f"{marker['number']}. " if marker["number"] else "- "
            # A plus may be a sign, or mark an addition or an advantage.
            yield Block(Kind.ITEM, text if marker[0].strip() == "+" else prefix + text[marker.end() :], place)
        else:
            yield Block(Kind.PARAGRAPH, text, place)


def _is_underlined(line: str, below: str) -> bool:
    return bool(_UNDERLINE.fullmatch(below)) and abs(len(line.strip()) - len(below.strip())) <= 3


def _block_starts(lines: list[str]) -> Iterator[int]:
    marked = [bool(_MARKER.match(line)) for line in lines]
    is_list = sum(marked) > 1
    in_item = False
    for index, line in enumerate(lines):
        before = lines[index - 1] if index else ""
        is_after_break = len(before) < _NARROWEST_WRAP or before.endswith((":", "."))
        # Wrapped prose may happen to put a dash or "12." at the start of a line.
        if marked[index] and (is_list or is_after_break):
            in_item = True
            yield index
        elif not index or (in_item and is_after_break and line[0].isupper()):
            in_item = False
            yield index


def _join(lines: list[str]) -> str:
    """Unwraps prose. Where the writer chose the line breaks, they stay."""
    if len(lines) == 1:
        return lines[0].strip()
    width = max(map(_width, lines))
    if not _NARROWEST_WRAP <= width <= _WIDEST_WRAP or _are_records(lines):
        return "\n".join(line.strip() for line in lines)
    joined = [[lines[0]]]
    for line, following in pairwise(lines):
        if _width(line) + 1 + _width(following.split()[0]) >= _FULL_LINE * width:
            joined[-1].append(following)
        else:
            joined.append([following])
    return "\n".join(map(unwrap, joined))


def _are_records(lines: list[str]) -> bool:
    records = sum(bool(_RECORD.match(line)) for line in lines)
    if records > 1 and records * 2 >= len(lines):
        return True
    starts = [line.lstrip()[0] for line in lines]
    if len(lines) == 2:
        # One capital proves little: it may be a name in the middle of a sentence.
        return not starts[1].islower() and lines[0].endswith((".", ",", ";", "!", "?", "}"))
    # Verse, addresses and one-line entries: no line goes on in lower case, or all begin alike.
    is_capitalized = all(start.isupper() or (start.isascii() and not start.isalpha()) for start in starts)
    return is_capitalized or len({line.split()[0] for line in lines}) == 1


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    letters = unicodedata.normalize("NFC", text)
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)
