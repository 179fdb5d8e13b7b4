"""Finds the whole tables behind the passages that a search has brought."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

from answering.gather import Candidate, Evidence
from answering.tables.cells import Type
from answering.tables.mentions import Mentions, telling_words, words_of
from answering.tables.table import Table, tables_in
from core.documents import Kind
from core.storage.documents import Documents
from core.text.paths import path_words, without_stamps

_OF_A_TABLE = (Kind.COLUMNS, Kind.ROW, Kind.SUMMARY)
_BEHIND = 5  # in merit, by which a table may trail the best passage
_MOST_TABLES = 6  # that are looked at
_NAMES_READ = 24  # of a table's columns
_OUT_OF_REACH = 10  # in merit
_CLOSE = 5
_A_COSINE = 80
_A_WORD = 3  # in merit, for each word of the question that a table's names or cells have


@dataclass
class Found:
    """A table that the search has brought."""

    table: Table
    candidate: Candidate
    question: str
    twins: int  # other tables of its document with the same columns

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.question, self.table)

    @property
    def name(self) -> str:
        return f"{path_words(self.candidate.passage.source.rpartition('/')[2])} {self.table.caption[:120]}".strip()

    @property
    def context(self) -> str:
        passage = self.candidate.passage
        return " ".join([path_words(passage.source), passage.title, *passage.chunk.headings, self.table.caption])

    @property
    def is_long(self) -> bool:
        """No passage holds all of it."""
        return (
            self.table.end - self.table.start > len(self.candidate.passage.chunk.text)
            or self.candidate.passage.chunk.cuts_table
        )

    @property
    def is_data(self) -> bool:
        """It is long or a sheet, and has figures or dates. A table of prose is read like other text."""
        return (self.is_long or self.is_of_a_sheet) and self.has_figures

    @property
    def is_of_a_sheet(self) -> bool:
        """Then there is no text around it that might answer instead."""
        return self.table.rows[0].place.rows is not None

    @property
    def has_figures(self) -> bool:
        return any(column.type is not Type.TEXT for column in self.table.columns)

    @property
    def names_one_row(self) -> bool:
        return [column.cells.count(cell) for column, cell in self.mentions.values].count(1) == 1

    @cached_property
    def merit(self) -> float:
        """The cross-encoder knows little of tables, so the words that a table explains count too."""
        asked = telling_words(without_stamps(self.question))
        known = [self.context, *(each.name for each in self.table.columns), *(cell for _, cell in self.mentions.values)]
        merit = max(self.candidate.merit, self.candidate.hit.relevance or -math.inf)
        return merit + _A_WORD * len(asked & set(words_of(" ".join(known))))


def tables_for(evidence: Evidence) -> list[Found]:
    """The tables among the best passages, the likeliest first."""
    found: dict[Table, Found] = {}
    for candidate in evidence.candidates:
        passage = candidate.passage
        if len(found) >= _MOST_TABLES or (not found and candidate.merit < evidence.candidates[0].merit - _BEHIND):
            break
        if starts := [passage.chunk.start + span.start for span in passage.chunk.spans if span.kind in _OF_A_TABLE]:
            tables = _tables(candidate.scope.collection.documents, passage.document_id, passage.sha256)
            for table in (each for each in tables if each.start <= starts[-1] and starts[0] <= each.end and each.data):
                twins = sum(each.header.text == table.header.text for each in tables) - 1
                found.setdefault(table, Found(table, candidate, candidate.query, twins))
    return sorted(found.values(), key=lambda each: -each.merit)


def closest(tables: list[Found]) -> list[Found]:
    """The best, and a close second. Meaning counts too, as "best paid" shares no word with a column of salaries."""
    rivals = [each for each in tables if each.merit > tables[0].merit - _OUT_OF_REACH]
    if len(rivals) == 1:
        return rivals
    encoder = tables[0].candidate.scope.encoder
    asked = encoder.embed_query(tables[0].question)

    def merit(found: Found) -> float:
        names = [each.name.replace("_", " ") for each in found.table.columns[:_NAMES_READ]]
        whole = encoder.embed_documents([f"{found.name}: {', '.join(names)}"])[0] @ asked
        return found.merit + _A_COSINE * float(whole + (encoder.embed_queries(names) @ asked).max())

    first, second, *_ = sorted(((merit(each), each) for each in rivals), key=lambda pair: -pair[0])
    return [first[1], second[1]] if first[0] - second[0] < _CLOSE else [first[1]]


def is_of_a_table(candidate: Candidate) -> bool:
    spans = candidate.passage.chunk.spans
    return 2 * sum(span.end - span.start for span in spans if span.kind in _OF_A_TABLE) > spans[-1].end


@lru_cache(maxsize=8)
def _tables(documents: Documents, document_id: int, sha256: str) -> list[Table]:
    """A document's next version has another id, so nothing here goes stale."""
    return list(tables_in(documents.blocks(document_id)))
