"""Markdown, as the reader of its rendered page sees it."""

import html
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from core.documents import Block, Kind, Parsed, Place, join_cells
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.front_matter import split_front_matter
from ingestion.readers.lines import unwrap
from ingestion.readers.markdown_html import html_blocks, opens_block
from ingestion.readers.marks import link_address, struck

_LONE_STRIKE = re.compile(r"<(/?)(?:del|s|strike)>", re.I)
_SOFT_BREAK = "\0"  # free for this use, because `markdown_blocks` removes every NUL


def _real_html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """CommonMark lets any tag alone on a line, even <bucket-name>, switch Markdown off below it."""
    position = state.bMarks[start] + state.tShift[start]
    return opens_block(state.src, position) and html_block(state, start, end, silent)


# The parser drops what lies deeper than maxNesting, and each level of a list counts twice.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 200, "inline_definitions": True})
_PARSER.enable(["table", "strikethrough"])
_PARSER.block.ruler.at("html_block", _real_html_block, {"alt": ["paragraph", "reference", "blockquote"]})


def read(data: bytes, context: Context) -> Parsed:
    fields, text = split_front_matter(decode(data, context))
    blocks = markdown_blocks(text)
    stated = next((values[0] for key, values in fields.items() if key.lower() == "title"), "")
    leading = blocks[0].text if blocks and blocks[0].level == 1 else ""
    return Parsed(blocks, stated or leading, fields)


def markdown_blocks(text: str) -> list[Block]:
    text = text.replace("\0", "")
    return [block for block in _blocks(_PARSER.parse(text), text.split("\n")) if block.text.strip()]


def _blocks(tokens: list[Token], lines: list[str]) -> Iterator[Block]:
    next_numbers: list[int | None] = []  # of each open list; None for bullets
    marker = ""  # of the item whose first text is still to come
    is_struck = False  # between tags that stand in paragraphs of their own
    for index, token in enumerate(tokens):
        match token.type:
            case "bullet_list_open":
                next_numbers.append(None)
            case "ordered_list_open":
                next_numbers.append(int(token.attrs.get("start", 1)))
            case "bullet_list_close" | "ordered_list_close":
                next_numbers.pop()
            case "list_item_open":
                number = next_numbers[-1]
                marker = "- " if number is None else f"{number}. "
                next_numbers[-1] = None if number is None else number + 1
            case "list_item_close":
                marker = ""
            case "heading_open":
                text = " ".join(_inline_text(tokens[index + 1], with_links=False).split())
                yield Block(Kind.HEADING, text, _place(token), level=int(token.tag[1]))
            case "paragraph_open" if lone := _LONE_STRIKE.fullmatch(tokens[index + 1].content):
                is_struck = not lone[1]
            case "paragraph_open":
                if text := _inline_text(tokens[index + 1]):
                    text = struck(text) if is_struck else text
                    yield Block(Kind.ITEM if marker else Kind.PARAGRAPH, marker + text, _place(token))
                    marker = ""
            case "fence" | "code_block":
                yield Block(Kind.CODE, token.content, _place(token))
            case "html_block" if token.map:
                yield from html_blocks(token.content, token.map[0] + 1)
            case "tr_open":
                kind = Kind.COLUMNS if tokens[index - 1].type == "thead_open" else Kind.ROW
                yield Block(kind, join_cells(_cells(tokens, index, lines)), _place(token))
            case "definition" if token.meta["label"].startswith("^") and token.map:
                # A footnote of one word has the form of a link's definition.
                yield Block(Kind.PARAGRAPH, unwrap(lines[token.map[0] : token.map[1]]), _place(token))


def _cells(tokens: list[Token], start: int, lines: list[str]) -> list[str]:
    end = next(index for index in range(start, len(tokens)) if tokens[index].type == "tr_close")
    cells = [token for token in tokens[start:end] if token.type == "inline"]
    # The parser drops the cells of a row that has more than the header.
    if span := tokens[start].map:
        written = escapedSplit(lines[span[0]].lstrip("> \t").removeprefix("|"))
        cells += [_PARSER.parseInline(cell)[0] for cell in written[len(cells) :] if cell.strip()]
    return [_inline_text(cell) for cell in cells]


def _place(token: Token) -> Place:
    return Place(lines=(token.map[0] + 1, token.map[1])) if token.map else Place()


def _inline_text(inline: Token, *, with_links: bool = True) -> str:
    tokens = inline.children or []
    if any(token.type in ("html_inline", "s_open") for token in tokens):
        source = "".join(_pieces(tokens, as_html=True, with_links=with_links))
        return "\n".join(block.text for block in html_blocks(source, 1))
    lines = "".join(_pieces(tokens, as_html=False, with_links=with_links)).split("\n")
    return "\n".join(filter(None, (" ".join(unwrap(line.split(_SOFT_BREAK)).split()) for line in lines)))


def _pieces(tokens: Sequence[Token], *, as_html: bool, with_links: bool = False) -> Iterator[str]:
    link = 0  # where the latest opens
    for index, token in enumerate(tokens):
        match token.type:
            case "link_open":
                link = index
            case "link_close" if with_links:
                text = "".join(each.content for each in tokens[link:index] if each.type != "image")
                if address := link_address(str(tokens[link].attrs["href"]), text):
                    yield f" ({html.escape(address) if as_html else address})"
            case "text" | "text_special" | "code_inline":
                yield html.escape(token.content) if as_html else token.content
            case "softbreak":
                yield "\n" if as_html else _SOFT_BREAK
            case "hardbreak":
                yield "<br>" if as_html else "\n"
            case "image":
                yield from _pieces(token.children or [], as_html=as_html)
            case "s_open" | "s_close":
                yield "<strike>" if token.nesting > 0 else "</strike>"
            case "html_inline":
                yield token.content
