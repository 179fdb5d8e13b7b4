"""Finds the tables that a question is about: by the passages and cards of a search, by names and by values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from answering.fitted import score
from answering.gather import Evidence
from answering.scope import SearchScope
from answering.tables.cells import YEARS, Column, Type
from answering.tables.directory import Tables
from answering.tables.joins import Join, joins_from, path_to
from answering.tables.table import Origin, Table
from core.chunks import Passage
from core.documents import Kind
from core.text.analyzer import telling_stems

_OF_A_TABLE = (Kind.COLUMNS, Kind.ROW, Kind.SUMMARY)
_MOST_TABLES = 20  # that are looked at
_SMALL = 10_000  # rows; a larger table is read only if something points to it
_NOTES = 10  # passages in which one is looked for
_LONGEST_NOTE = 500  # characters
_LONGEST_VALUE = 120  # characters; a longer cell is prose
_MOST_VALUES = 6  # that one name of a question may mean

_Stems = dict[Table, set[str]]


@dataclass(frozen=True)
class Named:
    """A cell that the question names."""

    column: Column
    value: str | int
    words: frozenset[str]  # of the question
    is_whole: bool


@dataclass(frozen=True)
class Note:
    """A paragraph that says how a table's columns give what a word of the question means."""

    word: str
    text: str
    columns: list[str]


@dataclass
class Found:
    """A table, and those that its rows point to which explain more of the question."""

    table: Table
    joins: list[Join]
    named: list[Named]
    note: Note | None = None
    features: dict[str, float] = field(default_factory=dict)

    @property
    def tables(self) -> list[Table]:
        return [self.table, *(each.parent for each in self.joins)]

    @cached_property
    def score(self) -> float:
        return score("table", self.features)


def stems(text: str) -> set[str]:
    """Of the words that tell something. OrderDate gives those of its parts."""
    return telling_stems(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])|['’]s\b", " ", text)))


def title_stems(table: Table) -> set[str]:
    origin = table.parts[0].origin
    return stems(f"{table.name} {origin.document.title} {origin.outline.caption}")


def column_stems(table: Table) -> set[str]:
    return stems(" ".join(column.name for column in table.columns.values()))


def tables_of(passage: Passage, tables: Tables) -> list[str]:
    """The tables that it holds rows of. A stack stands for its members."""
    starts = [passage.chunk.start + span.start for span in passage.chunk.spans if span.kind in _OF_A_TABLE]
    return [
        tables.stack_of.get(own[0], name)
        for name, own in (tables.origins.items() if starts else ())
        if not own[1:] and own[0].document.id == passage.document_id
        if own[0].outline.start <= starts[-1] and starts[0] <= own[0].outline.end
    ]


def find_tables(scope: SearchScope, tables: Tables, question: str, evidence: Evidence) -> list[Found]:
    """The likeliest first."""
    behind: dict[str, float] = {}  # the best passage, in merit
    for each in evidence.candidates:
        for name in tables_of(each.passage, tables):
            behind.setdefault(name, evidence.candidates[0].merit - each.merit)
    brought = [*behind, *(name for card in evidence.cards for name in tables_of(card, tables))]
    names = list(dict.fromkeys([*brought[: _MOST_TABLES // 2], *_sheets_by_name(tables, question)]))[:_MOST_TABLES]
    read = [table for name in names if len(table := tables[name])]
    asked = stems(question)
    named = {table: list(_named_values(question, table)) for table in read}
    whole = (each.words for own in named.values() for each in own if each.is_whole)
    notes = _notes(scope, question, asked.difference(*map(column_stems, read), *whole), read)
    # What a note defines is no part of a cell, as "sales" is not of Sales Manager.
    defined = stems(" ".join(each.word for each in notes.values()))
    named = {table: [each for each in own if each.is_whole or each.words - defined] for table, own in named.items()}
    in_cells = {table: {word for each in named[table] for word in each.words} for table in read}
    explained = {table: asked & (title_stems(table) | column_stems(table)) | in_cells[table] for table in read}
    for table in notes:
        explained[table] |= defined
    vector = scope.encoder.embed_query(question) if read[1:] else None
    vectors = scope.collection.documents.memo(f"table vectors {scope.collection.generation.id}", dict)
    found = []
    for table in read:
        joins, known = _useful_joins(table, read, asked, explained, in_cells)
        found.append(one := Found(table, joins, [], notes.get(table)))
        one.named = [each for own in one.tables for each in named[own]]
        card = f"{table.name} {table.parts[0].origin.outline.caption[:120]}: {', '.join(list(table.columns)[:24])}"
        if vector is not None and card not in vectors:
            vectors[card] = scope.encoder.embed_documents([card.replace("_", " ")])[0]
        one.features = {
            "explained": len(known) / max(len(asked), 1),
            "in_title": len(asked & title_stems(table)),
            "in_columns": len(asked & column_stems(table)) + len(one.note.columns if one.note else ()),
            "whole_values": len({word for each in one.named if each.is_whole for word in each.words}),
            "is_named": bool(asked & stems(table.name)),
            "joins": len(joins),
            "behind": min(behind.get(table.name, 15), 15),
            "cosine": 0 if vector is None else float(vectors[card] @ vector),
        }
    return sorted(found, key=lambda each: -each.score)


def _useful_joins(
    table: Table, tables: Sequence[Table], asked: set[str], explained: _Stems, in_cells: _Stems
) -> tuple[list[Join], set[str]]:
    """The joins that explain more of the question, and all that is then explained."""
    reachable, joins, known = joins_from(table, tables), list[Join](), set(explained[table])
    lacks_dates = any(word.isdecimal() and int(word) in YEARS for word in asked) and not table.is_dated
    for join in reachable:
        has_more = explained[join.parent] - known or in_cells[join.parent] - in_cells[table]
        is_named = asked & stems(f"{join.parent.name} {join.column}") - stems(table.name)
        if has_more or is_named or (lacks_dates and join.parent.is_dated):
            joins += [each for each in path_to(join.parent, reachable) if each not in joins]
            known |= explained[join.parent]
            lacks_dates = lacks_dates and not join.parent.is_dated
    return joins, known


def _notes(scope: SearchScope, question: str, unexplained: set[str], tables: Sequence[Table]) -> dict[Table, Note]:
    """The paragraph that has a word which no table explains, such as "sales", and names the most amounts of a sheet."""
    words = [word.lower() for word in re.findall(r"[^\W\d_]+", question) if stems(word) & unexplained]
    amounts = {
        table: {name: stems(each.name) for name, each in table.columns.items() if each.is_amount}
        for table in tables
        if table.parts[0].origin.outline.header.place.rows
    }
    if (
        not words
        or not amounts
        or any(own <= stems(question) for each in amounts.values() for own in each.values() if own)
    ):
        return {}
    options = []
    for chunk in (hit.passage.chunk for hit in scope.search(" ".join(words), _NOTES).hits):
        texts = [(span.kind, chunk.text[span.start : span.end]) for span in chunk.spans]
        # The headings tell the word that is defined from others that a paragraph happens to have.
        headings = stems(" ".join([chunk.context, *(text for kind, text in texts if kind is Kind.HEADING)]))
        for text in (text for kind, text in texts if kind is Kind.PARAGRAPH):
            held = stems(text)
            word = next((word for word in words if stems(word) <= held & headings), "")
            for table, own in amounts.items() if word else ():
                named = [name for name in own if set() < own[name] <= held]
                options += [(table, Note(word, text[:_LONGEST_NOTE], named))] if named[1:] else []
    return dict([max(options, key=lambda option: len(option[1].columns))] if options else [])


def _sheets_by_name(tables: Tables, question: str) -> list[str]:
    """A long table's rows can fill a search, and a table to join may share no word with the question."""
    asked = stems(question)

    def shared(origins: Sequence[Origin]) -> int:
        return len(asked & stems(f"{origins[0].label} {origins[0].outline.header.text}"))

    sheets = {
        name: shared(own)
        for name, own in tables.origins.items()
        if own[0].outline.header.place.rows and (own[1:] or own[0] not in tables.stack_of)
    }
    small = {name for name in sheets if sum(each.outline.size for each in tables.origins[name]) <= _SMALL}
    return sorted((name for name in sheets if sheets[name] or name in small), key=lambda name: -sheets[name])


def _named_values(question: str, table: Table) -> Iterator[Named]:
    """The cells whose words all stand in the question, or which are among the few to hold some, as Ann Lee does Lee."""
    asked, topic = stems(question), title_stems(table) | column_stems(table)
    starts = [re.escape(word[: max(len(word) - 1, 3)]) if word.isalpha() else word for word in asked]
    search = re.compile(rf"(?<![a-z])(?:{'|'.join(starts)})").search
    found: dict[tuple[Column, frozenset[str]], list[Named]] = {}
    for column in table.columns.values():
        if column.is_identifier:
            numbers = (int(word) for word in asked if word.isdecimal() and stems(column.name + table.name) & asked)
            yield from (
                Named(column, each, frozenset([str(each)]), True) for each in numbers if each in column.distinct
            )
        for cell, folded in column.folded.items() if column.type is Type.TEXT and starts else ():
            own = stems(cell) if len(cell) <= _LONGEST_VALUE and search(folded) else None
            if (
                own
                and (words := frozenset(own & asked))
                and (words == own or any(word.isalpha() for word in words - topic))
            ):
                found.setdefault((column, words), []).append(Named(column, cell, words, words == own))
    for (_, words), cells in found.items():
        cells = [each for each in cells if each.is_whole] or cells
        if len(cells) <= _MOST_VALUES and not any(words < other for _, other in found):
            yield from cells
