"""Lines outside tables become paragraphs, list items, listings and headings."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from core.documents import Kind
from ingestion.readers.lines import space_between, starts_mid_sentence
from ingestion.readers.pdf.geometry import BULLET, NUMBER_MARK, Span

_BULLET = re.compile(rf"{BULLET}\s*|-\s+")
_NUMBER = re.compile(rf"{NUMBER_MARK}\s")
_SENTENCE_END = re.compile(r"[.!?:;。！？：][\"')\]]*$")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN_WORD = re.compile(rf"({_WORD.pattern})[-\xad\x02]$")
_UNIT = re.compile(r"[$€£] \D.*|\(.*\)")
_NUMBERED_CAPTION = re.compile(r"(?:Table|Fig)\S* [\dIVX]")
_LONGEST_HEADING = 160
_LARGER = 1.15  # than the body's type, for a heading that is not bold
_USUAL_LEADING = 1.35


class Style:
    """What the document's ordinary text is like, learnt as its pages go by."""

    def __init__(self) -> None:
        self._types: Counter[tuple[float, bool, bool]] = Counter()
        self.size, self.is_bold, self.is_monospaced = 10.0, False, False
        self.words: set[str] = set()  # of the latest pages only

    def learn(self, lines: Iterable[Span]) -> None:
        self.words = set()
        is_after_hyphen = False
        for line in lines:
            self._types[round(line.size, 1), line.is_bold, line.is_monospaced] += len(line.text)
            is_broken = line.text.endswith("-")
            words = _WORD.findall(line.text.lower())
            self.words.update(words[is_after_hyphen : len(words) - is_broken])
            is_after_hyphen = is_broken
        if self._types:
            self.size, self.is_bold, self.is_monospaced = self._types.most_common(1)[0][0]


@dataclass
class Passage:
    kind: Kind
    text: str
    lines: list[Span]


def passages(lines: list[Span], style: Style) -> Iterator[Passage]:
    # Small print must not make headings of a page's ordinary lines.
    long_lines = [line.size for line in lines if starts_mid_sentence(line.text) and len(line.text) > 40]
    body_size = max(style.size, median_low(long_lines)) if len(long_lines) > 1 else style.size
    for run in _runs(lines):
        if all(line.is_monospaced for line in run) and not style.is_monospaced:
            yield Passage(Kind.CODE, _listing(run), run)
            continue
        right = max(line.right for line in run)
        paragraphs = [[run[0]]]
        for line in run[1:]:
            if _starts_paragraph(line, paragraphs[-1], right):
                paragraphs.append([])
            paragraphs[-1].append(line)
        yield from (_passage(paragraph, right, body_size, style) for paragraph in paragraphs)


def runs_on(passage: Passage, following: Passage) -> bool:
    """Whether a sentence goes on from the foot of one column to the head of the next."""
    last, first = passage.lines[-1], following.lines[0]
    is_full = len(passage.lines) > 1 and last.width > 0.8 * passage.lines[-2].width
    return (
        passage.kind in (Kind.PARAGRAPH, Kind.ITEM)
        and following.kind is Kind.PARAGRAPH
        and _is_same_size(last, first)
        and not _SENTENCE_END.search(passage.text)
        and (starts_mid_sentence(first.text) or (is_full and first.left > last.right and not first.is_bold))
    )


def is_caption(passage: Passage, width: float) -> bool:
    """Whether it is set like the title of a financial statement: short, centred, and in title case or bold."""
    first, words = passage.lines[0], passage.text.partition("(")[0].split()
    is_centred = all(
        abs(line.centre - width / 2) < 2 * line.size and line.width < 0.7 * width for line in passage.lines
    )
    is_title = first.is_bold or all(not word.islower() or len(word) < 5 for word in words)
    is_short = len(words) > 1 and len(passage.text) <= _LONGEST_HEADING and not _SENTENCE_END.search(passage.text)
    return is_centred and is_title and is_short and not _NUMBERED_CAPTION.match(passage.text)


def join(text: str, following: str, style: Style) -> str:
    """Mends a word that was hyphenated to fit, but keeps the hyphen of a compound."""
    broken, rest = _BROKEN_WORD.search(text[-60:]), _WORD.match(following)
    if not broken or not rest:
        is_mid_word = text.endswith("-") and text[-2:-1].isalnum()
        return text + following if is_mid_word else text + space_between(text, following) + following
    head, tail = broken[1].lower(), rest[0].lower()
    is_compound = (
        f"{head}-{tail}" in style.words
        or "-" in head + tail
        or not following[0].islower()
        or (len(head) > 3 and head in style.words and tail in style.words)
    )
    return text[:-1] + ("-" if is_compound and head + tail not in style.words else "") + following


def _runs(lines: list[Span]) -> Iterator[list[Span]]:
    """Lines in one size of type with no extra space between them."""
    leadings = [
        leading
        for above, line in pairwise(lines)
        if starts_mid_sentence(line.text) and 0.8 < (leading := (line.middle - above.middle) / line.size) < 2.6
    ]
    usual = median_low(leadings) if leadings else _USUAL_LEADING
    run = lines[:1]
    for above, line in pairwise(lines):
        is_mid_sentence = starts_mid_sentence(line.text) and not _SENTENCE_END.search(above.text)
        most = usual * (1.5 if is_mid_sentence else 1.22)
        is_other_face = line.is_monospaced != above.is_monospaced and not is_mid_sentence
        if line.middle - above.middle > most * line.size or not _is_same_size(above, line) or is_other_face:
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _is_same_size(one: Span, other: Span) -> bool:
    is_as_high = abs((one.bottom - one.top) - (other.bottom - other.top)) < 0.1
    return is_as_high or abs(one.size - other.size) <= 0.13 * max(one.size, other.size)


def _ends_early(line: Span, following: Span, right: float) -> bool:
    """Whether the next line's first word would have fitted, so that the writer chose the break."""
    word_length = len(following.text.split()[0]) if space_between(line.text, following.text) else 1
    word_width = following.width * word_length / len(following.text)
    return line.right + word_width + max(1.5 * line.size, 0.1 * (right - line.left)) < right


def _starts_paragraph(line: Span, paragraph: list[Span], right: float) -> bool:
    first, above = paragraph[0], paragraph[-1]
    ends_sentence, ends_early = bool(_SENTENCE_END.search(above.text)), _ends_early(above, line, right)
    is_in_item = bool(_BULLET.match(first.text) or _NUMBER.match(first.text))
    if _BULLET.match(line.text) or _NUMBER.match(line.text):
        is_sure = not line.text[0].isascii() or (is_in_item and line.left < first.left + line.size / 2)
        is_first = line.text.startswith(("1. ", "1) ")) and line.text[3].isupper()
        return is_sure or is_first or ends_sentence or ends_early or above.is_bold
    if line.text[0].islower():
        return False
    if (line.is_bold, line.is_italic) != (above.is_bold, above.is_italic) and (ends_early or ends_sentence):
        return True
    # A statement's title has its unit right under it, and may have an exhibit's number off to the side above it.
    is_unit = bool(_UNIT.fullmatch(line.text)) and not _NUMBERED_CAPTION.match(first.text)
    is_after_title = len(paragraph) < 3 and all(each.is_bold for each in paragraph) and is_unit
    is_after_label = above is first and line.is_bold and line.right < above.left - 5 * line.size
    if line.is_bold != above.is_bold and (is_after_title or is_after_label):
        return True
    is_indented = line.left - above.left > 0.7 * line.size and not (is_in_item and above is first)
    has_left_item = is_in_item and ends_early and line.left < first.left + line.size / 2
    return has_left_item or (ends_sentence and (ends_early or is_indented))


def _passage(lines: list[Span], right: float, body_size: float, style: Style) -> Passage:
    text = lines[0].text
    for above, line in pairwise(lines):
        is_break_chosen = _ends_early(above, line, right) and not line.text[0].islower()
        text = f"{text}\n{line.text}" if is_break_chosen else join(text, line.text, style)
    if (bullet := _BULLET.match(text)) and text[bullet.end() :]:
        return Passage(Kind.ITEM, "- " + text[bullet.end() :], lines)
    if _is_heading(text, lines, body_size, style):
        return Passage(Kind.HEADING, " ".join(text.split()), lines)
    return Passage(Kind.ITEM if _NUMBER.match(text) else Kind.PARAGRAPH, text, lines)


def _is_heading(text: str, lines: list[Span], body_size: float, style: Style) -> bool:
    letters = sum(map(str.isalpha, text))
    if len(lines) > 3 or len(text) > _LONGEST_HEADING or letters < max(2, 0.4 * len(text)):
        return False
    is_sentence = text.endswith((".", "。")) and len(text) > 60
    if is_sentence or text[0].islower() or text.endswith((",", ";")) or (text[0], text[-1]) == ("(", ")"):
        return False
    size = lines[0].size
    is_bold = all(line.is_bold for line in lines) and not style.is_bold
    is_in_title_case = all(not word.islower() or len(word) < 5 for word in text.split())
    is_italic = len(lines) == 1 and lines[0].is_italic and is_in_title_case and text[-1].isalpha()
    return size >= _LARGER * body_size or ((is_bold or is_italic) and size >= 0.85 * body_size)


def _listing(lines: list[Span]) -> str:
    margin = min(line.left for line in lines)
    letter_width = 0.6 * lines[0].size
    return "\n".join(" " * round((line.left - margin) / letter_width) + line.text for line in lines)
