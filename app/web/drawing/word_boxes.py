"""Finds a quote among a page's words, which may stand in another order or be broken differently."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from core.text.words import squeeze
from ingestion.readers.pdf.geometry import Box

_ENOUGH = 0.9  # of the quote's letters and digits
_SHORTEST_RUN = 4  # characters; shorter ones match by chance
_SLACK = 3  # points


@dataclass(frozen=True)
class Word:
    text: str
    page: int
    box: Box

    def is_within(self, box: Box) -> bool:
        across, down = (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2
        return box[0] - _SLACK <= across <= box[2] + _SLACK and box[1] - _SLACK <= down <= box[3] + _SLACK


def find_exactly(quote: str, words: Sequence[Word], before: str = "") -> list[Word]:
    """`before` is the text that leads up to the quote, which tells repeated words apart."""
    (text, owners), wanted, lead = _letters(words), squeeze(quote), squeeze(before)
    start = at + len(lead) if (at := text.find(lead + wanted)) >= 0 else text.find(wanted)
    return list(words[owners[start] : owners[start + len(wanted) - 1] + 1]) if wanted and start >= 0 else []


def find_in_runs(quote: str, words: Sequence[Word]) -> list[Word]:
    """For a quote with other text in its midst: a footnote's mark, a figure, or the end of a page."""
    (text, owners), wanted = _letters(words), squeeze(quote)
    runs = SequenceMatcher(None, wanted, text, autojunk=False).get_matching_blocks()
    matched = [0] * len(words)
    for run in runs:
        if run.size >= _SHORTEST_RUN:
            for owner in owners[run.b : run.b + run.size]:
                matched[owner] += 1
    found = [word for word, count in zip(words, matched, strict=True) if 2 * count > len(squeeze(word.text))]
    return found if _covers(found, wanted) else []


def find_in_any_order(quote: str, words: Sequence[Word]) -> list[Word]:
    """Finds the words of a table's row, whose wrapped cells the page lists line by line.

    `words` must be those of its block.
    """
    left = wanted = squeeze(quote)
    found = set()
    for word in sorted(words, key=lambda word: -len(squeeze(word.text))):
        if (letters := squeeze(word.text)) and letters in left:
            left = left.replace(letters, " ", 1)
            found.add(word)
    return [word for word in words if word in found] if _covers(list(found), wanted) else []


def join_lines(words: Sequence[Word]) -> list[Box]:
    """Neighbours on a line share a box, as under a marker pen."""
    boxes: list[Box] = []
    for word in words:
        left, top, right, bottom = word.box
        if boxes:
            last, height = boxes[-1], bottom - top
            level = min(bottom, last[3]) - max(top, last[1]) > min(height, last[3] - last[1]) / 2
            if level and -height < left - last[2] < 2 * max(height, last[3] - last[1]):
                boxes[-1] = (last[0], min(top, last[1]), right, max(bottom, last[3]))
                continue
        boxes.append(word.box)
    return boxes


def _letters(words: Sequence[Word]) -> tuple[str, list[int]]:
    """The words run together, and for each character the word that it belongs to."""
    pieces = [squeeze(word.text) for word in words]
    return "".join(pieces), [at for at, piece in enumerate(pieces) for _ in piece]


def _covers(words: Sequence[Word], wanted: str) -> bool:
    held = Counter(squeeze("".join(word.text for word in words)))
    return (held & Counter(wanted)).total() >= _ENOUGH * max(len(wanted), held.total())
