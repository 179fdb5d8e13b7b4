"""Finds, by their words, the sentences of the passages that a claim could rest on."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from answering.check.binding import is_named
from answering.units import Unit, units_of
from core.chunks import Passage
from core.documents import Kind
from core.text.analyzer import document_terms

_MOST_UNITS = 3
_WORTH_A_UNIT = 0.08  # of the claim's weight
_MARKED_BONUS = 0.05  # settles near-ties in favour of the passage that the writer named
_LONGEST_PREMISE = 900  # characters


@dataclass(frozen=True)
class Evidence:
    units: tuple[Unit, ...]
    coverage: float  # the share of the claim's terms, by weight, that they hold

    @property
    def premise(self) -> str:
        parts = [part for unit in self.units for part in (unit.topic and f"{unit.topic}:", unit.plain) if part]
        return " ".join(dict.fromkeys(parts))[:_LONGEST_PREMISE]


class Sources:
    """The passages of one answer, analysed once for all of its sentences."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.language = passages[0].language
        self._units = [unit for passage in passages for unit in units_of(passage, split_listings=True)]
        self.text = "\n".join(unit.plain for unit in self._units)
        sequences = [document_terms(unit.plain, self.language) for unit in self._units]
        self._terms = [set(sequence) for sequence in sequences]
        self._topics = [set(document_terms(unit.topic, self.language)) for unit in self._units]
        self._frequency = Counter(term for terms in self._terms for term in terms)
        self.terms = set(self._frequency).union(*self._topics)
        self.pairs = {pair for sequence in sequences for pair in itertools.pairwise(sequence)}

    def candidates(self, terms: set[str], marked: set[int]) -> list[Evidence]:
        """The best few sentences from anywhere, and the best sentence among its neighbours."""
        weights = {term: math.log(1 + len(self._units) / (self._frequency[term] or 1)) for term in terms}
        total = sum(weights.values()) or 1

        def coverage(chosen: Sequence[int], *, topics: bool = True) -> float:
            held = set().union(*(self._terms[at] | (self._topics[at] if topics else set()) for at in chosen))
            return math.fsum(weights[term] for term in held & terms) / total

        def merit(chosen: list[int]) -> float:
            unit = self._units[chosen[-1]]
            bonus = _MARKED_BONUS * ((unit.quote.passage.id in marked) - (unit.kind is Kind.HEADING))
            return (coverage(chosen) + coverage(chosen, topics=False)) / 2 + bonus - len(unit.quote.text) * 1e-6

        # Where the claim names rows, no other row may lend it a value.
        rows = {at: unit.cells[0][1] for at, unit in enumerate(self._units) if unit.cells}
        named = {at for at, name in rows.items() if is_named(name, terms, self.language)}
        allowed = [at for at in range(len(self._units)) if not named or at in named or at not in rows]
        chosen: list[int] = []
        while len(chosen) < _MOST_UNITS:
            has_row = any(at in rows for at in chosen)
            rest = [at for at in allowed if at in named or not (has_row and at in rows) or at in chosen]
            best = max(rest, key=lambda at: merit([*chosen, at]))
            if chosen and coverage([*chosen, best]) - coverage(chosen) < _WORTH_A_UNIT:
                break
            chosen.append(best)
        passage = self._units[chosen[0]].quote.passage
        around = range(max(chosen[0] - 1, 0), min(chosen[0] + 2, len(self._units)))
        neighbours = [
            at for at in around if self._units[at].quote.passage is passage and (at not in rows or at in chosen)
        ]
        options = dict.fromkeys([tuple(sorted(chosen)), tuple(neighbours)])
        return [Evidence(tuple(self._units[at] for at in option), coverage(option)) for option in options]
