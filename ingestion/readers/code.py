"""Source code and configuration, in pieces that begin where a definition does."""

import re
from collections.abc import Iterator
from itertools import pairwise

from core.documents import Block, Kind, Parsed, Place
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode

_LONGEST_PIECE = 20  # lines; a longer one is cut again where it has a seam
_CLOSING = re.compile(r"[)\]}{]|</|(?:end|fi|done|esac|else|elif|except|finally)\b")
_LEADING = re.compile(r"[#@;*]|//|/\*|--|<!--")  # comments and decorators go with what follows


def read(data: bytes, context: Context) -> Parsed:
    lines = decode(data, context).split("\n")
    pieces = _pieces(lines, [number for number, line in enumerate(lines) if line.strip()])
    return Parsed(
        [
            Block(Kind.CODE, "\n".join(lines[first : last + 1]), Place(lines=(first + 1, last + 1)))
            for first, last in pieces
        ]
    )


def _pieces(lines: list[str], filled: list[int], depth: int = 0) -> Iterator[tuple[int, int]]:
    """`filled` numbers the lines that are not blank. Cuts at the least indented seams, blank lines first."""
    if not filled:
        return
    is_long = filled[-1] - filled[0] >= _LONGEST_PIECE
    seams = {
        at: (_indent(lines[number]), number == before + 1)
        for at, (before, number) in enumerate(pairwise(filled), 1)
        if not _CLOSING.match(lines[number].lstrip())
        and (number > before + 1 or not _LEADING.match(lines[before].lstrip()))
    }
    best = min(seams.values(), default=None)
    if best is None or depth > 20 or not (is_long or best == (0, False)):
        yield filled[0], filled[-1]
        return
    for start, end in pairwise([0, *(at for at, seam in seams.items() if seam == best), len(filled)]):
        yield from _pieces(lines, filled[start:end], depth + 1)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
