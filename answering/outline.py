"""What belongs together in a document: a list and its lead-in, a listing and the sentence that announces it."""

import re
from collections.abc import Iterator
from functools import cached_property

from answering.scope import SearchScope
from answering.units import units_of
from core.chunks import Passage
from core.documents import Kind

_STEP = re.compile(r"\s*(?:step )?(\d{1,3})(?:[.):] |[.)]$)", re.IGNORECASE)
_ENDS = re.compile(r"[.!:。！：।\d]\W*$")
_MOST_LABELS = 3  # in a row
_FURTHEST = 32  # chunks on either side; a list that runs further is marked as cut


class Outline:
    """The units of a passage and its neighbours, as far as its lists and quoted mail run, known by their positions."""

    def __init__(self, scope: SearchScope, passage: Passage) -> None:
        reach, known = 1, 0
        while True:
            nearby = scope.passages(passage.document_id, passage, reach) or [passage]
            prose = [each for each in nearby if not each.chunk.is_card]
            self.units = [unit for each in prose for unit in units_of(each)]
            self.own = [at for at, unit in enumerate(self.units) if unit.quote.passage.id == passage.id]
            self.lists = list(self._find_lists())
            edges = {prose[0].id, prose[-1].id}
            runs_off = any(
                self.units[at].quote.passage.id in edges
                for items in self.lists_near_own
                for at in (items[0], items[-1])
            )
            runs_off |= self._opens_inside_a_quote
            if not runs_off or len(nearby) == known or reach >= _FURTHEST:
                return
            reach, known = reach * 2, len(nearby)

    @property
    def lists_near_own(self) -> list[range]:
        """The lists that reach into the passage, or that follow straight after it."""
        return [
            items for items in self.lists if self.own and items.start <= self.own[-1] + 1 and self.own[0] < items.stop
        ]

    @property
    def _opens_inside_a_quote(self) -> bool:
        """The message's own words are then further up."""
        return bool(self.own) and all(unit.is_quoted for unit in self.units[: self.own[0] + 1])

    def block(self, at: int) -> range:
        return self._blocks[self.units[at].block]

    def list_around(self, at: int) -> range | None:
        return next((items for items in self.lists if at in items), None)

    def list_after(self, at: int) -> range | None:
        """The next one in the same section."""
        ahead = next((items for items in self.lists if items.start > at), None)
        between = self.units[at + 1 : ahead.start] if ahead else []
        return None if any(unit.kind is Kind.HEADING for unit in between) else ahead

    def is_procedure(self, items: range) -> bool:
        return self._number(items.start) > 0

    def is_label(self, at: int) -> bool:
        """A heading, or a line that serves as one: it says what follows, and answers nothing itself."""
        unit = self.units[at]
        is_bare_line = unit.kind is Kind.PARAGRAPH and len(self.block(at)) == 1 and not _ENDS.search(unit.text)
        if at + 1 == len(self.units):
            return False
        return unit.kind in (Kind.HEADING, Kind.COLUMNS) or (
            is_bare_line and self.units[at + 1].kind is not Kind.HEADING
        )

    def past_labels(self, at: int) -> int:
        """The first unit from here on that says something itself."""
        return next((each for each in range(at, at + _MOST_LABELS) if not self.is_label(each)), at + _MOST_LABELS)

    def announces(self, at: int) -> bool:
        return at + 1 < len(self.units) and self.units[at].text.endswith((":", "："))

    def lead_ins(self, at: int) -> list[int]:
        """What a unit cannot be understood without: an item under "Never bring these" would read as a yes."""
        unit, block, items = self.units[at], self.block(at), self.list_around(at)
        found = [block.start] if unit.kind is Kind.ROW and at != block.start else []
        if items:
            parents = (before for before in range(block.start - 1, items.start - 1, -1) if self.announces(before))
            found += [items.start - 1, next(parents, -1)]
        elif unit.kind is Kind.CODE and block.start and self.units[block.start - 1].kind is Kind.PARAGRAPH:
            found.append(block.start - 1)
        return [each for each in found if each >= 0]

    def goes_on(self, at: int) -> bool:
        """More of the same listing, row or list follows."""
        is_cut = self.units[at].kind in (Kind.CODE, Kind.ROW) and at + 1 in self.block(at)
        return is_cut or at + 1 in (self.list_around(at) or ())

    @cached_property
    def _blocks(self) -> dict[tuple[int, int], range]:
        blocks: dict[tuple[int, int], range] = {}
        for at, unit in enumerate(self.units):
            blocks[unit.block] = range(blocks.get(unit.block, range(at, at)).start, at + 1)
        return blocks

    def _number(self, at: int) -> int:
        unit = self.units[at]
        step = unit.quote.start == unit.block[1] and unit.kind is not Kind.HEADING and _STEP.match(unit.text)
        return int(step[1]) if step and unit.kind in (Kind.ITEM, Kind.PARAGRAPH) else 0

    def _find_lists(self) -> Iterator[range]:
        """Notes, listings and tables may stand between numbered steps, but no heading."""
        start = end = step = -1
        for at, unit in enumerate(self.units):
            number = self._number(at)
            is_part = unit.kind in (Kind.ITEM, Kind.CODE) or unit.block == self.units[at - 1].block
            if start >= 0 and ((number > 1 and step > 0) or (at == end and (is_part or number))):
                end, step = at + 1, number or step
            elif number or unit.kind in (Kind.ITEM, Kind.HEADING):
                if start >= 0 and not number and unit.kind is Kind.ITEM and self._resumes(at, step):
                    continue
                if start >= 0:
                    yield range(start, end)
                start, end, step = (-1, -1, -1) if unit.kind is Kind.HEADING else (at, at + 1, number)
        if start >= 0:
            yield range(start, end)

    def _resumes(self, at: int, step: int) -> bool:
        """Whether the step after `step` is still to come."""
        for ahead in range(at, len(self.units)):
            if (number := self._number(ahead)) or self.units[ahead].kind is Kind.HEADING:
                return step > 0 and number == step + 1
        return False
