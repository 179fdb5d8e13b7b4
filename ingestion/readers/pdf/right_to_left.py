"""Puts Arabic and Hebrew into the order of writing. A page holds them as they are seen, from left to right."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

import regex
from liteparse import ParsedPage

from ingestion.readers.lines import RIGHT_TO_LEFT, is_right_to_left
from ingestion.readers.pdf.closeup import Letters

_REVERSED_LAM_ALEF = regex.compile("[اأإآ]ل")
# Over the directions of a line's glyphs: L, R, N for a digit, "." and "%" for signs in and after a number, else " ".
_LEFTWARD_RUN = regex.compile(r"R(?:[^L]*R)?")
_RIGHTWARD_RUN = regex.compile(r"L(?:[^R]*L)?(?:[. ]?N+)*|N+(?:\.N+)*[%L]*")
_CHANGE_OF_SCRIPT = regex.compile(rf"(?<=[A-Za-z])(?={RIGHT_TO_LEFT.pattern})")
_MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")
_WORD_GAP, _CELL_GAP = 0.15, 0.85  # ems


@dataclass
class _Glyph:
    text: str
    left: float
    right: float
    baseline: float
    size: float


def reorder(page: ParsedPage, letters: Letters) -> None:
    """Replaces the text of each line that has such letters, and of every line on a page of them."""
    if letters.text.isascii() or not RIGHT_TO_LEFT.search(letters.text):
        return
    is_leftward = is_right_to_left(letters.text)
    rebuilt, replaced = [], set()
    for line in _lines(_glyphs(letters)):
        y = line[0].baseline - 0.3 * line[0].size
        items = [item for item in page.text_items if not item.rotation and item.y < y < item.y + item.height]
        if items and (is_leftward or any(RIGHT_TO_LEFT.match(glyph.text) for glyph in line)):
            for run in _runs(line):
                left, right = run[0].left, run[-1].right
                near = min(items, key=lambda item: abs(item.x + item.width / 2 - (left + right) / 2))
                text, top = _as_written(run, is_leftward), run[0].baseline - 0.85 * run[0].size
                rebuilt.append(
                    replace(near, text=text, x=left, width=right - left, y=top, height=run[0].size, words=[])
                )
            replaced |= set(map(id, items))
    page.text_items[:] = [item for item in page.text_items if id(item) not in replaced] + rebuilt


def _glyphs(letters: Letters) -> list[_Glyph]:
    """The letters of a ligature share one box. PDFium reverses them along with the line."""
    glyphs: list[_Glyph] = []
    marks, last = [], None
    for at, letter in enumerate(letters.text):
        if letter in "\r\n" or letters.is_generated(at) or not letters.is_upright(at):
            continue
        left, top, right, bottom = letters.shown(box := letters.box(at, loose=True))
        glyph = _Glyph(letter, left, right, bottom - letters.baseline(at) + box[1], bottom - top)
        if unicodedata.combining(letter):
            marks.append(glyph)
        elif box == last:
            glyphs[-1].text += letter
        else:
            glyphs.append(glyph)
            last = box
    if any(_REVERSED_LAM_ALEF.fullmatch(glyph.text) for glyph in glyphs):
        for glyph in (glyph for glyph in glyphs if RIGHT_TO_LEFT.match(glyph.text)):
            glyph.text = glyph.text[::-1]
    for mark in marks if glyphs else ():
        middle = (mark.left + mark.right) / 2
        base = min(
            glyphs, key=lambda each: abs(each.left + each.right - 2 * middle) + 2 * abs(each.baseline - mark.baseline)
        )
        base.text += mark.text
    return glyphs


def _lines(glyphs: list[_Glyph]) -> list[list[_Glyph]]:
    lines: list[list[_Glyph]] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.baseline):
        if not lines or glyph.baseline - lines[-1][0].baseline > 0.3 * glyph.size:
            lines.append([])
        lines[-1].append(glyph)
    for line in lines:
        size = sorted(glyph.size for glyph in line)[len(line) // 2]
        line[:] = sorted((replace(glyph, size=size) for glyph in line), key=lambda glyph: glyph.left + glyph.right)
    return lines


def _runs(line: list[_Glyph]) -> Iterator[list[_Glyph]]:
    """Cut at wide gaps, and with one space wherever there is one, or a narrow gap."""
    run: list[_Glyph] = []
    is_spaced = False
    for glyph in line:
        if glyph.text.isspace():
            is_spaced = True
            continue
        gap = (glyph.left - run[-1].right) / max(glyph.size, 1) if run else 0
        if gap > _CELL_GAP:
            yield run
            run = []
        elif run and (gap > _WORD_GAP or (is_spaced and gap > _WORD_GAP / 3)):
            run.append(replace(glyph, text=" "))
        run.append(glyph)
        is_spaced = False
    if run:
        yield run


def _as_written(run: list[_Glyph], is_leftward: bool) -> str:
    texts = [glyph.text for glyph in run]
    if not RIGHT_TO_LEFT.search("".join(texts)):
        return "".join(texts)
    whole = [(0, len(texts))]
    for start, end in whole if is_leftward else [found.span() for found in _LEFTWARD_RUN.finditer(_directions(texts))]:
        inner = texts[start:end]
        for found in _RIGHTWARD_RUN.finditer(_directions(inner)):
            inner[found.start() : found.end()] = inner[found.start() : found.end()][::-1]
        texts[start:end] = inner[::-1]
    text = unicodedata.normalize("NFKC", "".join(texts))  # the forms that a letter takes beside others
    text = _CHANGE_OF_SCRIPT.sub(" ", text)  # Word draws that space on the far side of the Latin word
    # Some programs name a bracket by its meaning, and some by its look.
    return text.translate(_MIRRORED) if regex.match(r"[^(]*(?:^|\s)\)\S", text) else text


def _directions(texts: list[str]) -> str:
    kinds = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": ".", "ES": ".", "ET": "%"}
    return "".join(kinds.get(unicodedata.bidirectional(text[0]), " ") for text in texts)
