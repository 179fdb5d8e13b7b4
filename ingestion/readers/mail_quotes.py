"""Marks what a message quotes of earlier ones, which its own words may well correct."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from core.documents import Block, Kind, Place
from ingestion.readers.context import Context
from ingestion.readers.html_furniture import hidden_elements, hidden_text
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import walk
from ingestion.readers.marks import quoted
from ingestion.readers.text import read as read_text

_QUOTE_MARKS = re.compile(r"(?:> ?)+(?!(?<=>)[\d=])")  # ">5 kg" is a comparison
_START, _END = "\uf8f3", "\uf8f4"  # private characters, which pass through the walker as text
_HEADER_LINE = re.compile(r"^\*?[^\W\d][^:\n]{0,19}[:：]\*?\s*(\S.*)$", re.MULTILINE)
_REPLY_PREFIXES = re.compile(r"^(?:(?:\w{1,4} ?[:：]|\[[^\]]*\])\s*)+")


def plain_blocks(text: str, context: Context, flowed_join: str | None) -> Iterator[Block]:
    """`flowed_join` is what stands for a soft line break, where the sender has marked those."""
    for is_quoted, lines in groupby(text.split("\n"), key=lambda line: bool(_QUOTE_MARKS.match(line))):
        run = "\n".join(_QUOTE_MARKS.sub("", line, count=1) if is_quoted else line for line in lines)
        if flowed_join is not None:
            run = re.sub(r"(?<!^--) \n(?=.)", flowed_join, run, flags=re.MULTILINE)
        for block in read_text(run.encode("utf-8-sig"), context).blocks:
            # Lines of the decoded body are not lines of the file.
            yield replace(_as_quoted(block) if is_quoted else block, place=Place())


def html_blocks(source: str, context: Context) -> Iterator[Block]:
    root = parse_html(source)
    context.withhold(hidden_text(root))
    for quote in root.iter("blockquote"):
        # Gmail and Apple Mail also indent the writer's own text with one, which then has neither of these.
        if quote.get("type") == "cite" or re.search("quote|border-left", str(quote.attrib)):
            quote.insert(0, start := quote.makeelement("p"))
            quote.append(end := quote.makeelement("p"))
            start.text, start.tail, quote.text, end.text = _START, quote.text, None, _END
    depth = 0
    for block in walk(root, hidden_elements(root)):
        depth += block.text.count(_START) - block.text.count(_END)
        if text := block.text.replace(_START, "").replace(_END, ""):
            yield _as_quoted(replace(block, text=text)) if depth > 0 else replace(block, text=text)


def with_history_marked(blocks: list[Block], subject: str) -> list[Block]:
    """Outlook quotes without marks, under the old message's headers. In any language, one of them has the subject."""
    topic = _REPLY_PREFIXES.sub("", subject)
    for index, block in enumerate(blocks if topic != subject else ()):
        headers = list(_HEADER_LINE.finditer(block.text))
        if len(headers) > 2 and any(_REPLY_PREFIXES.sub("", line[1]).startswith(topic[:30]) for line in headers):
            own, old = block.text[: headers[0].start()], block.text[headers[0].start() :]
            history = map(_as_quoted, [replace(block, text=old), *blocks[index + 1 :]])
            return [*blocks[:index], replace(block, text=own), *history]
    return blocks


def _as_quoted(block: Block) -> Block:
    if block.kind in (Kind.COLUMNS, Kind.ROW):
        return block
    return Block(Kind.PARAGRAPH, quoted(block.text), block.place)
