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
    "|footer|form|h[1-6]|head|header|hr|html|legend|li|main|nav|ol|p|pre|section|summary|table|tbody|tfoot"
    "|thead|tr|ul"
)
_INLINE = re.compile(
    "a|abbr|b|big|cite|code|del|dfn|em|font|i|img|ins|kbd|mark|q|s|samp|small|span|strike|strong|sub|sup|tt|u|var|wbr"
)
# Real tags, but also words that people write as placeholders: "cp <source> <output>".
_ONLY_WITH_ATTRIBUTES = re.compile(
    "area|audio|button|col|colgroup|embed|iframe|input|label|link|meta|object|option|param|picture|script"
    "|select|source|style|svg|time|track|video"
)
_BLOCK_OPENING = re.compile(rf"<!|</?(?:{_BREAKING.pattern}|td|th|script|style)[\s/>]", re.I)
_HIDDEN = re.compile(r"<!--.*?-->|<!doctype[^>]*>|<(script|style)\b[^>]*>.*?</\1\s*>", re.DOTALL | re.I)
_TAG = re.compile(r"""</?(?P<name>[A-Za-z][\w-]*)(?P<attributes>\s(?:"[^"]*"|'[^']*'|[^<>"'])*|/)?>""")
_ALT = re.compile(r"""\balt\s*=\s*(["'])(.*?)\1""", re.DOTALL | re.I)
_NEXT_CELL = re.compile(r"</t[dh]>\s*(?=<t[dh]\b)", re.I)


def opens_block(source: str, position: int) -> bool:
    return bool(_BLOCK_OPENING.match(source, position))


def tag_text(tag: str) -> str:
    """What stands in a tag's place. Something like <bucket-name> is no tag, and stays."""
    match = _TAG.fullmatch(tag)
    if not match:
        return "" if tag.startswith("<!--") else tag
    name, attributes = match["name"].lower(), match["attributes"] or ""
    if _BREAKING.fullmatch(name):
        return "\n"
    if name in ("td", "th"):
        return " "
    if name == "img" and (alt := _ALT.search(attributes)):
        return html.unescape(alt[2])
    is_marked_as_tag = "=" in attributes or tag.startswith("</")
    return "" if _INLINE.fullmatch(name) or (_ONLY_WITH_ATTRIBUTES.fullmatch(name) and is_marked_as_tag) else tag


def table_blocks(source: str, first_line: int) -> list[Block]:
    """The blocks of an HTML block that holds a whole table, and none for any other."""
    if not re.search(r"<table\b.*</table>", source, re.DOTALL | re.I):
        return []
    source = _HIDDEN.sub(lambda match: "\n" * match[0].count("\n"), source)
    root = parse_html(_TAG.sub(lambda tag: html.escape(tag[0]) if _is_placeholder(tag) else tag[0], source))
    blocks = walk(root, hidden_elements(root), with_lines=True)
    return [_moved_down(block, first_line - 1) for block in blocks]


def _is_placeholder(tag: re.Match[str]) -> bool:
    return tag_text(tag[0]) == tag[0] and tag["name"].lower() not in ("col", "colgroup")


def _moved_down(block: Block, lines: int) -> Block:
    span = block.place.lines
    return replace(block, place=Place(lines=(span[0] + lines, span[1] + lines))) if span else block


def html_text(source: str) -> str:
    """The text of an HTML block: one line for each paragraph, item or table row."""
    source = _NEXT_CELL.sub(" | ", _HIDDEN.sub("", source))
    if "<pre" not in source.lower():
        source = " ".join(source.split())
    text = html.unescape(_TAG.sub(lambda match: tag_text(match[0]), source))
    return "\n".join(" ".join(line.split()) for line in text.split("\n") if line.strip())
