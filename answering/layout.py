"""An answer's sentences as blocks: paragraphs, headings, lists, tables and code. Pages and exports draw these."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from answering.answer import Answer, Verdict, Writer
from answering.reply import TABLE_RULE, cells_of
from core.documents import CELL_SEPARATOR, Kind

# Nothing that could make a browser fetch or follow anything.
INLINE = MarkdownIt("zero").enable(["emphasis", "backticks", "escape"])

_MARKER = re.compile(r"([ \t]*)(?:[-*•+]|(\d{1,3})[.)])[ \t]+")
_HEADING = re.compile(r"#{1,6} +")
_FENCED = re.compile(r"[ \t]*(```|~~~)[^\n]*\n?(.*?)(?:\n?[ \t]*\1\s*)?", re.DOTALL)


@dataclass(frozen=True)
class Piece:
    """A sentence, a row or a listing, without the markup that made it one."""

    at: int  # among the answer's sentences
    text: str
    gap: str = ""  # before it, within its block
    is_markdown: bool = False  # a document's own asterisks are text
    cells: tuple[str, ...] = ()


@dataclass
class Block:
    kind: Kind  # a table is one of ROW, whose first piece holds the column names
    pieces: list[Piece] = field(default_factory=list)
    number: int | None = None  # of an item in a numbered list
    depth: int = 0


def fenced(code: str, language: str = "") -> str:
    """As a listing in Markdown, which no backticks in it can end."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{language}\n{code}\n{fence}"


def blocks_of(answer: Answer) -> list[Block]:
    blocks: list[Block] = []
    for at, sentence in enumerate(answer.sentences):
        text, last = sentence.text, blocks[-1] if blocks else None
        opens_line = not at or "\n" in sentence.gap
        is_written = _is_written(answer, at)
        kind = None if is_written or not opens_line else _quoted_kind(answer, at)
        has_bars = is_written or sentence.verdict is Verdict.COMPUTED  # its rows are laid out as in Markdown
        in_table = last is not None and last.kind is Kind.ROW and sentence.gap == "\n"
        if is_written and (listing := _FENCED.fullmatch(text)):
            blocks.append(Block(Kind.CODE, [Piece(at, listing[2])]))
        elif kind is Kind.CODE:
            blocks += [] if last and last.kind is Kind.CODE and sentence.gap == "\n" else [Block(Kind.CODE)]
            blocks[-1].pieces.append(Piece(at, text))
        elif in_table and has_bars and TABLE_RULE.fullmatch(text):
            continue
        elif in_table and (kind is Kind.ROW or (has_bars and "|" in text)):
            blocks[-1].pieces.append(_row(at, text, is_written, has_bars))
        elif _opens_a_table(answer, at, has_bars):
            blocks.append(Block(Kind.ROW, [_row(at, text, is_written, has_bars)]))
        elif marker := _MARKER.fullmatch(sentence.gap.rpartition("\n")[2]) or (
            kind is Kind.ITEM and _MARKER.match(text)
        ):
            own = text[marker.end() :] if marker.string is text else text
            number, depth = int(marker[2]) if marker[2] else None, len(marker[1]) // 2
            blocks.append(Block(Kind.ITEM, [Piece(at, own, "", is_written)], number, min(depth, 3)))
        elif kind is Kind.HEADING or (is_written and opens_line and _HEADING.match(text)):
            blocks.append(Block(Kind.HEADING, [Piece(at, text.lstrip("# ") if is_written else text, "", is_written)]))
        elif last and last.kind not in (Kind.ROW, Kind.CODE) and not opens_line:
            last.pieces.append(Piece(at, text, sentence.gap, is_written))
        else:
            blocks.append(Block(Kind.PARAGRAPH, [Piece(at, text, "", is_written)]))
    return blocks


def _is_written(answer: Answer, at: int) -> bool:
    if verdict := answer.sentences[at].verdict:
        return verdict.is_written
    is_column_names = at + 1 < len(answer.sentences) and _quoted_kind(answer, at + 1) is Kind.ROW
    return answer.writer is not Writer.QUOTE and not is_column_names


def _quoted_kind(answer: Answer, at: int) -> Kind | None:
    """What the quoted words were in their document."""
    sentence = answer.sentences[at]
    if sentence.verdict is not Verdict.QUOTED:
        return None
    lines = (line for number in sentence.citations for line in answer.cited[number - 1].lines)
    return next((Kind(line.kind) for line in lines if line.marked and sentence.text in line.text), None)


def _opens_a_table(answer: Answer, at: int, has_bars: bool) -> bool:
    sentence, *following = answer.sentences[at : at + 2]
    if not following:
        return False
    if has_bars:
        return "|" in sentence.text and bool(TABLE_RULE.fullmatch(following[0].text))
    names_columns = not sentence.verdict or _quoted_kind(answer, at) is Kind.COLUMNS
    return names_columns and CELL_SEPARATOR in sentence.text and _quoted_kind(answer, at + 1) is Kind.ROW


def _row(at: int, text: str, is_written: bool, has_bars: bool) -> Piece:
    return Piece(at, text, "", is_written, cells_of(text) if has_bars else tuple(text.split(CELL_SEPARATOR)))
