"""Reads from their look the glyphs that a font names wrongly or not at all: minus signs, other signs and ligatures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from liteparse import ParsedPage, TextItem
from liteparse.types import WordBox
from PIL import Image, ImageChops

from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.pdf.closeup import Letters
from ingestion.readers.pdf.geometry import Box
from ingestion.readers.pdf.ocr import read_line
from ingestion.readers.pdf.signs import is_dash, sign_in

_UNNAMED = "[\x00\x01\x03-\x08\x0b\x0c\x0e-\x1f\ue000-\uf8ff\ufffd]"  # PDFium writes \x02 for a hyphen at a line's end
# Fonts of symbols give their glyphs the codes of other characters. Those that matter stand before figures.
_SUSPECT = re.compile(rf"{_UNNAMED}|[¼ðÞþ]|(?<= )[\d,.£](?= )|(?<![\w.,])[\w,.](?= ?\.?\d)|(?<=\d)[A-Za-z](?=\d)")
_PLAIN, _LAST_PLAIN = re.compile("[A-Za-z0-9]"), re.compile("[A-Za-z0-9](?=[^A-Za-z0-9]*$)")
_LIGATURES = ("ff", "fi", "fl", "ffi", "ffl", "ft", "fj", "tt", "ti", "tf", "tti", "st", "ct", "Th")
# Word writes these fonts' own codes into the private range.
_SYMBOL_FONTS = {
    "symbol": dict(zip("abgdelmprstwDSW\xb0\xa3\xb3", "αβγδελµπρστωΔΣΩ°≤≥", strict=True)),
    "wingdings": dict(zip("o\xa8px\xfd\xfe\xfc", "□□□☒☒☒✓", strict=True)),
}
_IN_A_WORD = re.compile(rf"(?<=\w){_UNNAMED}\w|{_UNNAMED}(?:\d|[a-z]{{2}})")
_SAME_LOOK = 50  # grey levels
_TRIES = 5  # words, for each glyph
_TOUCH = 0.15  # ems

_Key = tuple[str, str, float, float]  # a glyph's font, code, width and height


class Glyphs:
    """Remembers what each glyph of the file has turned out to be."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._signs: dict[_Key, str] = {}
        self._ligatures: dict[_Key, list[tuple[Image.Image, str]]] = defaultdict(list)  # fi and fl are of one size
        self._failures: Counter[_Key] = Counter()

    def mend(self, page: ParsedPage, letters: Letters) -> bool:
        """False if a glyph in a word or a figure is still unknown."""
        is_whole = True
        readings = {at: self._reading(letters, at) for at in self._suspects(letters)}
        for at, reading in readings.items():
            # A later word may have told what an earlier one did not.
            old, new = letters.text[at], reading or self._reading(letters, at, may_scan=False)
            if new and new != old:
                _put(page, letters.shown(letters.box(at, loose=True)), old, new)
            elif _IN_A_WORD.match(letters.text, at):
                is_whole = False
        return is_whole

    def _suspects(self, letters: Letters) -> Iterator[int]:
        for found in _SUSPECT.finditer(letters.text):
            left, bottom, right, top = letters.box(at := found.start())
            if right - left < 0.5 or not letters.is_upright(at):
                continue
            neighbours = (_LAST_PLAIN.search(letters.text, max(at - 3, 0), at), _PLAIN.search(letters.text, at + 1))
            has_own_font = letters.font(at) not in {letters.font(each.start()) for each in neighbours if each}
            if has_own_font or re.match(_UNNAMED, found[0]) or 3.5 * (top - bottom) < right - left:
                yield at

    def _reading(self, letters: Letters, at: int, *, may_scan: bool = True) -> str:
        (left, bottom, right, top), loose = letters.box(at), letters.box(at, loose=True)
        old, font, width, height = letters.text[at], letters.font(at), right - left, top - bottom
        if is_dash(width, height, loose[2] - loose[0]) and bottom > letters.baseline(at):
            return "-"  # as liteparse writes every dash
        table = next((table for name, table in _SYMBOL_FONTS.items() if name in font.lower()), {})
        if "\uf000" < old < "\uf100" and chr(ord(old) - 0xF000) in table:
            return table[chr(ord(old) - 0xF000)]
        key = (font, old, round(width, 1), round(height, 1))
        if key not in self._signs:
            sign = sign_in(letters.picture((left, bottom, right, top), 48 / max(width, height)))
            # An x is too like a sign, and a 1 in italics too like a bracket.
            is_unsure = old.isascii() and (old.isalpha() or (sign in "()" and old.isprintable()))
            self._signs[key] = "" if is_unsure else sign
        if (
            self._signs[key]
            or not re.match(_UNNAMED, old)
            or (self._failures[key] >= _TRIES and not self._ligatures[key])
        ):
            return self._signs[key]
        before = re.split(r"[\W\d]", letters.text[max(at - 20, 0) : at])[-1]
        after = re.split(r"[\W\d]", letters.text[at + 1 : at + 20])[0]
        if not before + after:
            return ""
        look = letters.picture((left, bottom, right, top), 96 / max(width, height)).resize((12, 12))
        for known, reading in self._ligatures[key]:
            if max(ImageChops.difference(known, look).tobytes()) < _SAME_LOOK:
                return reading
        if not may_scan:
            return ""
        if reading := self._ligature(letters, at, before, after):
            self._ligatures[key].append((look, reading))
        self._failures[key] += not reading
        return reading

    def _ligature(self, letters: Letters, at: int, before: str, after: str) -> str:
        """OCR reads the word, and the letters that are known tell which part of it the glyph is."""
        first, last = letters.box(at - len(before), loose=True), letters.box(at + len(after), loose=True)
        word = (first[0], min(first[1], last[1]), last[2], max(first[3], last[3]))
        with suppress(UnreadableError, ValueError):
            read = read_line(letters.picture(word, 40 / max(word[3] - word[1], 1)), self._context)
            return next((each for each in _LIGATURES if read == before + each + after), "")
        return ""


def _put(page: ParsedPage, box: Box, old: str, new: str) -> None:
    """liteparse keeps such a glyph in its word, or else leaves a gap."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    level = [item for item in page.text_items if item.y < y < item.y + item.height]
    if (item := min(level, key=lambda item: max(item.x - x, x - item.x - item.width), default=None)) is None:
        return
    words = list(item.words) or [WordBox(item.text, item.x, item.y, item.width, item.height)]
    at = next((at for at, word in enumerate(words) if word.x < x < word.x + word.width), None)
    if at is not None:
        word = words[at]
        if not (places := [place for place, letter in enumerate(word.text) if letter == old]):
            return
        place = min(places, key=lambda place: abs((place + 0.5) / len(word.text) - (x - word.x) / word.width))
        words[at] = replace(word, text=word.text[:place] + new + word.text[place + 1 :])
    elif old.isprintable():
        return
    else:
        at = sum(word.x < x for word in words)
        words.insert(at, WordBox(new, left, item.y, right - left, item.height))
    _set_words(item, _joined(words, at, item.height))


def _joined(words: list[WordBox], at: int, em: float) -> list[WordBox]:
    """With the words that touch the one at this position. A sign that opens a cell belongs to its figure."""
    for first in (at, at - 1):
        if 0 <= first < len(words) - 1:
            one, other = words[first : first + 2]
            is_sign = not first and one.text in "-+" and other.text[:1].isdigit()
            if other.x - one.x - one.width < (3 * _TOUCH if is_sign else _TOUCH) * em:
                words[first : first + 2] = [
                    replace(one, text=one.text + other.text, width=other.x + other.width - one.x)
                ]
    return words


def _set_words(item: TextItem, words: list[WordBox]) -> None:
    right = max(item.x + item.width, words[-1].x + words[-1].width)
    item.x = min(item.x, words[0].x)
    item.text, item.words, item.width = " ".join(word.text for word in words), words, right - item.x
