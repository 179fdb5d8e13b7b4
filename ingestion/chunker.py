"""Blocks to chunks that follow headings, pages and sentences, and that the encoder reads whole."""

import itertools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from tokenizers import Tokenizer

from core.chunks import Chunk, Span, document_text, narrow_each
from core.documents import Block, Kind, Place
from core.tables import table_outlines
from core.text.words import counted
from ingestion.splitter import Splitter

_SLACK = 4  # tokens, since texts that are joined may count a little more than their sum
_LONGEST_HEADING = 300  # characters that chunks below it remember
_STRETCH = 6  # chunks between anchors, on average


@dataclass(frozen=True, slots=True)
class _Setting:
    """What stands above a block."""

    headings: tuple[Block, ...]
    columns: str


@dataclass(frozen=True, slots=True)
class _Piece:
    """A block, or a part of one that is too long for a chunk."""

    block: Block
    number: int  # of the block in its document
    start: int
    end: int
    tokens: int
    setting: _Setting


def chunk_document(blocks: list[Block], title: str, tokenizer: Tokenizer, max_tokens: int) -> list[Chunk]:
    return _Chunker(blocks, title, Splitter(tokenizer), max_tokens).chunks()


class _Chunker:
    def __init__(self, blocks: list[Block], title: str, splitter: Splitter, max_tokens: int) -> None:
        self._blocks = blocks
        self._text = document_text(blocks)
        self._title = title
        self._splitter = splitter
        self._max_tokens = max_tokens
        self._context = lru_cache(maxsize=256)(self._fit_context)

    def chunks(self) -> list[Chunk]:
        pieces = list(self._pieces())
        made = [chunk for group in self._groups(pieces) for chunk in self._fitting_chunks(group)]
        return sorted([*made, *self._table_summaries(pieces)], key=lambda chunk: chunk.start)

    def _pieces(self) -> Iterator[_Piece]:
        offset = 0
        counts = self._splitter.count_each([block.text for block in self._blocks])
        for number, (setting, tokens) in enumerate(zip(_settings(self._blocks), counts, strict=True)):
            block = self._blocks[number]
            room = self._room(setting) - _SLACK
            parts = [(0, len(block.text), tokens)] if tokens <= room else list(self._splitter.split(block.text, room))
            places = narrow_each(block.place, block.text, [(start, end) for start, end, _ in parts])
            for start, end, size in parts:
                part = block
                if end - start < len(block.text):
                    part = replace(block, text=block.text[start:end], place=next(places))
                yield _Piece(part, number, offset + start, offset + end, size + 1, setting)
            offset += len(block.text) + 1

    def _groups(self, pieces: list[_Piece]) -> Iterator[list[_Piece]]:
        """A heading starts a chunk, unless that would leave a scrap and the whole section fits beside it."""
        group: list[_Piece] = []
        used = 0
        for section in _sections(pieces):
            size = sum(piece.tokens for piece in section)
            joins = bool(group) and used < self._max_tokens / 2 and _belongs_with(group[0], section[0])
            for at, piece in enumerate(section):
                fits = bool(group) and used + (piece.tokens if at else size) <= self._room(group[0].setting)
                if group and not (fits and (not self._is_anchor(piece, size) if at else joins)):
                    yield group
                    group, used = [], 0
                group.append(piece)
                used += piece.tokens
        if group:
            yield group

    def _is_anchor(self, piece: _Piece, section_tokens: int) -> bool:
        """Cuts that depend on the text alone keep one edit from moving every later cut of a long section."""
        stretch = _STRETCH * self._max_tokens
        if section_tokens < stretch or piece.block.kind in (Kind.HEADING, Kind.COLUMNS):
            return False
        return zlib.crc32(piece.block.text.encode()) / 2**32 < piece.tokens / stretch

    def _fitting_chunks(self, group: list[_Piece]) -> Iterator[Chunk]:
        start = group[0].start
        spans = [Span(part.start - start, part.end - start, part.block.kind, part.block.place) for part in group]
        chunk = self._chunk(self._text[start : group[-1].end], start, spans, group[0].setting)
        if len(group) == 1 or self._is_roomy(group) or self._splitter.count(chunk.model_text) <= self._max_tokens:
            edges = self._blocks[group[0].number], *self._blocks[group[-1].number + 1 : group[-1].number + 2]
            yield replace(chunk, cuts_table=any(block.kind is Kind.ROW for block in edges))
        else:
            yield from self._fitting_chunks(group[: len(group) // 2])
            yield from self._fitting_chunks(group[len(group) // 2 :])

    def _is_roomy(self, group: list[_Piece]) -> bool:
        """Whether it fits by so much that it need not be measured again."""
        return sum(piece.tokens + _SLACK for piece in group) < self._room(group[0].setting) - _SLACK

    def _table_summaries(self, pieces: list[_Piece]) -> Iterator[Chunk]:
        """Each table gets a card, by which a question about the whole of it finds it."""
        headers = {piece.number: piece for piece in reversed(pieces) if piece.block.kind is Kind.COLUMNS}
        for table in table_outlines(self._blocks) if headers else ():
            header = next(headers[number] for number in reversed(range(table.runs[0][0])) if number in headers)
            text = f"This table has {counted(table.size, 'row')} and {counted(len(table.names), 'column')}: "
            text += ", ".join(filter(None, table.names)) + "."
            text = self._splitter.shorten(text, self._room(header.setting) - _SLACK)
            span = Span(0, len(text), Kind.SUMMARY, header.block.place)
            yield self._chunk(text, header.start, [span], header.setting)

    def _chunk(self, text: str, start: int, spans: list[Span], setting: _Setting) -> Chunk:
        context, _ = self._context(setting)
        if spans[0].kind is Kind.HEADING and text[: spans[0].end] == context:
            context = ""  # the title, which the text begins with anyway
        headings = tuple(heading.text for heading in setting.headings)
        return Chunk(text, start, tuple(spans), headings, setting.columns, context)

    def _room(self, setting: _Setting) -> int:
        return self._max_tokens - self._context(setting)[1]

    def _fit_context(self, setting: _Setting) -> tuple[str, int]:
        """At most a quarter of a chunk goes to the title and headings, and a third to column names."""
        names = list(dict.fromkeys(filter(None, [self._title, *(block.text for block in setting.headings)])))
        lines = [self._splitter.shorten(name, self._max_tokens // 8) for name in names]
        while len(lines) > 2 and self._splitter.count("\n".join(lines)) > self._max_tokens // 4:
            del lines[1]
        context = "\n".join(filter(None, [*lines, self._splitter.shorten(setting.columns, self._max_tokens // 3)]))
        return context, self._splitter.count(context) + 1 if context else 0


def _settings(blocks: list[Block]) -> Iterator[_Setting]:
    setting = _Setting((), "")
    for block in blocks:
        if block.kind is Kind.HEADING:
            above = tuple(heading for heading in setting.headings if heading.level < block.level)
            yield _Setting(above, "")
            setting = _Setting((*above, Block(Kind.HEADING, block.text[:_LONGEST_HEADING], level=block.level)), "")
            continue
        if setting.columns and block.kind is not Kind.ROW:
            setting = _Setting(setting.headings, "")
        yield setting
        if block.kind is Kind.COLUMNS:
            setting = _Setting(setting.headings, block.text)


def _sections(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    """Headings and the text below them, as far as the page goes."""
    section = pieces[:1]
    for before, piece in itertools.pairwise(pieces):
        opens = piece.block.kind is Kind.HEADING and before.block.kind is not Kind.HEADING
        if opens or _leaf(before.block.place) != _leaf(piece.block.place):
            yield section
            section = []
        section.append(piece)
    if section:
        yield section


def _belongs_with(first: _Piece, opening: _Piece) -> bool:
    """Whether all that a chunk says of its first piece, page and headings, is true of a later section too."""
    above = first.setting.headings
    same_leaf = _leaf(first.block.place) == _leaf(opening.block.place)
    return same_leaf and opening.setting.headings[: len(above)] == above


def _leaf(place: Place) -> tuple[object, ...]:
    return place.page, place.sheet, place.part
