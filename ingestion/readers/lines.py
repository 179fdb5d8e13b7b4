"""Joins lines that were broken only to fit a width."""

from collections.abc import Iterable

import regex

# Scripts that put no spaces between words, with their punctuation. Korean does use spaces.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー\u3001-\u303f\uff01-\uff60]"
_BREAK_IN_UNSPACED = regex.compile(rf"(?<={UNSPACED})\n(?={UNSPACED})")


def unwrap(lines: Iterable[str]) -> str:
    text = "\n".join(line.strip() for line in lines)
    return (text if text.isascii() else _BREAK_IN_UNSPACED.sub("", text)).replace("\n", " ")
