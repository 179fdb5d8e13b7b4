"""A conversation as Markdown, in which nobody's words can become a link, an image or a formula."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from answering.answer import DECLINED, Answer, Verdict
from answering.layout import INLINE, Block, Piece, blocks_of, fenced
from core.documents import Kind

_ACTIVE = re.compile(r"[\\`*_\[\]<>&$#|~!@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", re.MULTILINE)


def as_markdown(title: str, exchanges: Iterable[Answer]) -> str:
    parts = [f"# {_line(title)}", *(part for exchange in exchanges for part in _paragraphs(exchange))]
    return "\n\n".join(filter(None, parts)) + "\n"


def file_name(title: str, ending: str = "md") -> str:
    words = "-".join(regex.findall(r"[\p{L}\p{M}\d]+", title))
    return f"{words[:60].strip('-') or 'chat'}.{ending}"


def _paragraphs(answer: Answer) -> Iterator[str]:
    yield f"## {_line(answer.question)}"
    if answer.files:
        yield f"*Only in {_line(', '.join(answer.files))}*"
    if answer.rewritten:
        yield f"*Searched for: {_line(answer.rewritten)}*"
    if answer.declined:
        yield DECLINED
    for is_list, run in groupby(blocks_of(answer), lambda block: block.kind is Kind.ITEM):
        yield ("\n" if is_list else "\n\n").join(_block(answer, block) for block in run)
    yield from (f"*{_line(note)}*" for note in (answer.byline, *answer.notices, answer.problem) if note)
    yield from (f"*The query:*\n\n{fenced(each.query, 'sql')}" for each in answer.computations)
    for citation in answer.cited or answer.closest:
        label = f"[{citation.n}]" if answer.cited else "The closest passage:"
        yield f"> **{label} {_line(citation.describe())}**\n>\n> {_line(citation.one_line)}"


def _block(answer: Answer, block: Block) -> str:
    if block.kind is Kind.CODE:
        code = "\n".join(piece.text for piece in block.pieces)
        return f"{fenced(code)}\n{' '.join(_marks(answer, piece) for piece in block.pieces)}".rstrip()
    if block.kind is Kind.ROW:
        width = max(len(piece.cells) for piece in block.pieces)
        header, *rows = (
            [*(_inline(cell, piece) for cell in piece.cells), *[""] * (width - len(piece.cells)), _marks(answer, piece)]
            for piece in block.pieces
        )
        return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
    texts = (f"{piece.gap}{_inline(piece.text, piece)} {_marks(answer, piece)}".rstrip() for piece in block.pieces)
    marker = "    " * block.depth + ("- " if block.number is None else f"{block.number}. ")
    return {Kind.ITEM: marker, Kind.HEADING: "### "}.get(block.kind, "") + "".join(texts)


def _inline(text: str, piece: Piece) -> str:
    """A writer's emphasis and code stay, and all else becomes text."""
    if not piece.is_markdown:
        return _line(text)
    parts = []
    for token in INLINE.parseInline(" ".join(text.split()))[0].children or ():
        if token.type == "code_inline":  # a bar would end a table's cell even here
            code = token.content.replace("|", "\\|") if piece.cells else token.content
            parts.append(f"{token.markup} {code} {token.markup}" if "`" in code else f"`{code}`")
        else:
            parts.append(token.markup if token.nesting else _ACTIVE.sub(r"\\\g<0>", token.content))
    return "".join(parts)


def _marks(answer: Answer, piece: Piece) -> str:
    sentence = answer.sentences[piece.at]
    doubt = ": ".join(filter(None, (sentence.verdict, sentence.reason)))
    verdict = f"*({_line(doubt)})*" if sentence.verdict in (Verdict.UNVERIFIED, Verdict.UNSUPPORTED) else ""
    return " ".join(filter(None, (answer.marks(piece.at), verdict)))


def _line(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))
