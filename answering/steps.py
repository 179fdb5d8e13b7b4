"""Finds the procedure that a passage holds or leads up to, even where it runs on into other chunks."""

import re
from collections.abc import Iterator

from answering.units import Unit
from core.documents import Kind

_NUMBER = re.compile(r"(?:step )?(\d{1,3})[.):] ", re.IGNORECASE)
_LONGEST = 2500  # characters


def procedure(units: list[Unit], best: Unit) -> list[Unit]:
    """Of a stretch of a document, the numbered list that `best` stands in, or else the next one on its subject."""
    position = units.index(best)
    lists = list(_numbered_lists(units))
    within = [(start, end) for start, end in lists if start <= position < end]
    ahead = [
        (start, end)
        for start, end in lists
        if start > position
        and (
            units[start].quote.passage.id == best.quote.passage.id
            or sum(unit.kind is Kind.HEADING for unit in units[position + 1 : start]) <= 1
        )
    ]
    behind = [(start, end) for start, end in lists if units[end - 1].quote.passage.id == best.quote.passage.id]
    if not (found := within or ahead or behind[-1:]):
        return []
    start, end = found[0]
    steps, length = [], 0
    for unit in units[start:end]:
        length += len(unit.quote.text)
        if length > _LONGEST:
            break
        steps.append(unit)
    return steps


def _numbered_lists(units: list[Unit]) -> Iterator[tuple[int, int]]:
    """Notes, listings and lists of their own may stand between the steps, but no heading."""
    start = end = last = 0
    for at, unit in enumerate(units):
        number = _NUMBER.match(unit.quote.text)
        if last and (unit.kind is Kind.HEADING or (number and int(number[1]) == 1)):
            if last > 1:
                yield start, end
            last = 0
        if number and unit.kind is not Kind.HEADING:
            start, end, last = start if last else at, at + 1, int(number[1])
        elif last and at == end and unit.kind in (Kind.ITEM, Kind.CODE):
            end = at + 1
    if last > 1:
        yield start, end
