"""What a reader sees of the HTML that Markdown lets through."""

import html
import re
from dataclasses import replace

from core.documents import Block, Place
from ingestion.readers.html_furniture import hidden_elements
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import walk

_BREAKING = re.compile(
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|fieldset|figcaption|figure"
    "|footer|form|h[1-6]|head|header|hr|html|legend|li|main|nav|ol|p|pre|section|summary|table|tbody|td|tfoot"
    "|th|thead|tr|ul"
)
_INLINE = re.compile(
    "a|abbr|b|big|cite|code|col|colgroup|dfn|em|font|i|img|ins|kbd|mark|q|samp|small|span|strong|tt|u|var|wbr"
)
# Real tags, but also words that people write as placeholders: "cp <source> <output>".
_ONLY_WHEN_MARKED = re.compile(
    "area|audio|button|del|embed|iframe|input|label|link|meta|object|option|param|picture|s|script"
    "|select|source|strike|style|sub|sup|svg|time|track|video"
)
_BLOCK_OPENING = re.compile(rf"<!|</?(?:{_BREAKING.pattern}|script|style)[\s/>]", re.I)
_TAG = re.compile(r"""</?(?P<name>[A-Za-z][\w-]*)(?P<attributes>\s(?:"[^"]*"|'[^']*'|[^<>"'])*|/)?>""")


def opens_block(source: str, position: int) -> bool:
    return bool(_BLOCK_OPENING.match(source, position))


def html_blocks(source: str, first_line: int) -> list[Block]:
    """Something like <bucket-name> is no tag, and stays."""
    lowered = source.lower()
    root = parse_html(_TAG.sub(lambda tag: tag[0] if _is_real(tag, lowered) else html.escape(tag[0]), source))
    return [_moved_down(block, first_line - 1) for block in walk(root, hidden_elements(root), with_lines=True)]


def _is_real(tag: re.Match[str], source: str) -> bool:
    name = tag["name"].lower()
    if _ONLY_WHEN_MARKED.fullmatch(name):
        return "=" in (tag["attributes"] or "") or f"</{name}>" in source
    return bool(_BREAKING.fullmatch(name) or _INLINE.fullmatch(name))


def _moved_down(block: Block, lines: int) -> Block:
    span = block.place.lines
    return replace(block, place=Place(lines=(span[0] + lines, span[1] + lines))) if span else block
