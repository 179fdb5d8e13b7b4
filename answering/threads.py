"""What a message says in reply to the lines that it quotes. A reply says "it", so no search finds it by itself."""

import re
from itertools import dropwhile, islice, takewhile

from answering.outline import Outline
from answering.units import Unit, word_count
from core.documents import Kind
from core.text.words import squeeze

_FIELD = re.compile(r"[^:：]{1,30}[:：] ")
_LONGEST_GREETING = 2  # words
_MOST = 12  # units of each sort


def replies_to(outline: Outline, at: int) -> list[int]:
    """What was written later about a quoted unit: under it, at the message's top, and in quoted replies between."""
    units = outline.units

    def is_in_message(each: int) -> bool:
        return units[each].kind is not Kind.HEADING

    below = dropwhile(lambda each: units[each].is_quoted, takewhile(is_in_message, range(at, len(units))))
    under = takewhile(lambda each: not units[each].is_quoted, below)
    above = list(takewhile(is_in_message, range(at, -1, -1)))
    top = takewhile(lambda each: not units[each].is_quoted, reversed(above))
    newer = dropwhile(lambda each: not introduces(outline, each), above)
    sorts = (under, top, (each for each in newer if units[each].is_quoted))
    return [each for sort in sorts for each in islice((one for one in sort if not introduces(outline, one)), _MOST)]


def replies_to_all(earlier: Outline, later: Outline) -> list[Unit]:
    """The own words with which the later passage replies, if it quotes all that the earlier one says."""
    said = [
        squeeze(unit.words)
        for at in earlier.own
        if (unit := earlier.units[at]).kind is not Kind.HEADING and not introduces(earlier, at)
    ]
    quoted = {at: squeeze(later.units[at].words) for at in later.own if later.units[at].is_quoted}
    if not all(words in "".join(quoted.values()) for words in said):
        return []
    replies = {each for at, words in quoted.items() if words in said for each in replies_to(later, at)}
    return [later.units[at] for at in sorted(replies) if not later.units[at].is_quoted]


def is_own_statement(unit: Unit) -> bool:
    """Neither quoted, nor a greeting or a name under the message."""
    return not unit.is_quoted and (word_count(unit.text) > _LONGEST_GREETING or unit.text.endswith(tuple(".!。！")))


def introduces(outline: Outline, at: int) -> bool:
    """A message's headers, or a line such as "Marek wrote:"."""
    units, block = outline.units, outline.block(at)
    if units[at].words.endswith((":", "：")):
        return at + 1 < len(units) and units[at + 1].is_quoted
    return sum(bool(_FIELD.match(units[each].words)) for each in block) > 1
