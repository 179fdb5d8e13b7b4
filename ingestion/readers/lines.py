"""Joins lines that were broken only to fit a width, and tells what a line is."""

from collections.abc import Iterable

import regex

from core.documents import Block, Kind

# Scripts that put no spaces between words, with their punctuation. Korean does use spaces.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー\u3001-\u303f\uff01-\uff60]"
_BREAK_IN_UNSPACED = regex.compile(rf"(?<={_UNSPACED})\n(?={_UNSPACED})")
_PAGE_NUMBER = regex.compile(r"\W*(?:page\W*)?\d*(?:\W*of\W*\d*)?\W*", regex.I)
RIGHT_TO_LEFT = regex.compile(r"(?=\p{L})[\p{Arabic}\p{Hebrew}]")


def unwrap(lines: Iterable[str]) -> str:
    text = "\n".join(line.strip() for line in lines)
    return (text if text.isascii() else _BREAK_IN_UNSPACED.sub("", text)).replace("\n", " ")


def space_between(text: str, following: str) -> str:
    return "" if _BREAK_IN_UNSPACED.search(f"{text[-1:]}\n{following[:1]}") else " "


def starts_mid_sentence(text: str) -> bool:
    """Whether it starts with a letter that is no capital, as every line does in a script without them."""
    return text[:1].isalpha() and not text[0].isupper()


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def letterhead(texts: Iterable[str]) -> list[Block]:
    """The pages' headers and footers, once each. They hold addresses and version numbers that the body does not."""
    return [Block(Kind.PARAGRAPH, text) for text in dict.fromkeys(texts) if not _PAGE_NUMBER.fullmatch(text)]
