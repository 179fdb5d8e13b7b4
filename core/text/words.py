"""Finds words in text that was laid out differently, and counts things in words."""

import unicodedata
from collections.abc import Sequence


def squeeze(text: str) -> str:
    """The text's letters and digits, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def find_words(words: str, text: str) -> tuple[int, int] | None:
    """The offsets of `words` in `text`, whatever their spacing, punctuation and letter case."""
    offsets = [at for at, character in enumerate(text) for _ in squeeze(character)]
    wanted = "".join(map(squeeze, words))
    start = "".join(map(squeeze, text)).find(wanted)
    return (offsets[start], offsets[start + len(wanted) - 1] + 1) if wanted and start >= 0 else None


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(words: Sequence[str], last: str = "and", most: int | None = None) -> str:
    """Words beyond the `most` are only counted."""
    if most and len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)
