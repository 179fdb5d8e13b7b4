"""What DOC and PPT have in common. Two libraries read them, since each sees what the other misses.

office_oxide knows which text is raised, hidden or deleted, and has headers, text boxes and pictures.
anydoc has the markers of lists and footnotes.
"""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from html import escape
from typing import Any, Literal

import office_oxide

from core.documents import Block, Kind
from core.errors import UnreadableError, first_line
from ingestion.readers.context import Context
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import walk
from ingestion.readers.marks import COMMENTS_LEFT_OUT, is_too_small
from ingestion.readers.office_html import office_blocks
from ingestion.readers.picture_text import picture_html

Node = dict[str, Any]

_NOTE_MARK = re.compile(r"\[\d+\]")


def sections(data: bytes, kind: Literal["doc", "ppt"]) -> list[Node]:
    try:
        return list(office_oxide.Document.from_bytes(data, kind).to_ir()["sections"])
    except office_oxide.OfficeOxideError as error:
        if re.search("encrypt|password", str(error), re.I):
            raise UnreadableError("It is locked with a password. Save a copy without one.") from error
        raise UnreadableError(f"It is damaged ({first_line(error)}). Open it and save a new copy.") from error


def node_blocks(nodes: Iterable[Node] | None, context: Context) -> list[Block]:
    return walk(parse_html(_html(nodes or (), context)), ())


def with_markers(blocks: list[Block], data: bytes, kind: Literal["doc", "ppt"]) -> list[Block]:
    """The same blocks, each with the marker and kind that anydoc gives its words."""
    others: list[Block] = []
    with suppress(UnreadableError):  # it does not know the formats before Word 97
        others = office_blocks(data, kind, Context())
    marked = list(blocks)
    matcher = SequenceMatcher(None, [_opening(block) for block in blocks], [_opening(block) for block in others], False)
    for change, start, end, other_start, other_end in matcher.get_opcodes():
        if change == "equal" or (change == "replace" and end - start == other_end - other_start):
            for at, other in enumerate(others[other_start:other_end], start):
                if change == "equal" or other.kind is blocks[at].kind:
                    marked[at] = _marked(blocks[at], other)
    return marked


def _marked(block: Block, other: Block) -> Block:
    if {block.kind, other.kind} & {Kind.COLUMNS, Kind.ROW}:
        return other if _NOTE_MARK.sub("", other.text).endswith(block.text) and other.kind is block.kind else block
    words = block.text.removeprefix("- ") if block.kind is Kind.ITEM else block.text
    if _NOTE_MARK.sub("", other.text).endswith(words):
        return replace(other, place=block.place, level=other.level or block.level * (other.kind is Kind.HEADING))
    marker = other.text.split()[0] + " " if other.kind is Kind.ITEM else ""
    return Block(other.kind, marker + words, block.place, other.level)


def _opening(block: Block) -> str:
    """Its first letters, after any marker."""
    text = re.sub(r"^\S*[\d.)]\s", "", block.text) if block.kind in (Kind.ITEM, Kind.HEADING) else block.text
    return "".join(filter(str.isalpha, text))[:20]


def _html(nodes: Iterable[Node], context: Context) -> str:
    return "".join(_node(node, context) for node in nodes)


def _node(node: Node, context: Context) -> str:
    if node.get("marker") == "comment":
        context.warn(COMMENTS_LEFT_OUT)
        return ""
    inner = _html(node.get("content") or (), context)
    match node.get("type"):
        case "text":
            return _run(node)
        case "line_break":
            return "<br>"
        case "heading":
            return f"<h{node['level']}>{inner}</h{node['level']}>"
        case "list":
            return _list(node, context)
        case "table":
            rows = ("".join(_cell(cell, context) for cell in row["cells"]) for row in node["rows"])
            return f"<table><tr>{'<tr>'.join(rows)}</table>"
        case "image":
            return picture_html(base64.b64decode(node.get("data") or ""), context)
        case "footnote_ref" | "endnote_ref":
            return ""
    return f"<div>{inner}</div>"


def _run(node: Node) -> str:
    text = "" if is_too_small((node.get("font_size_half_pt") or 20) / 2) else escape(node["text"]).replace("\n", "<br>")
    text = f"<sup>{text}</sup>" if node.get("vertical_align") == "superscript" else text
    text = f"<s>{text}</s>" if node.get("strikethrough") else text
    return f'<a href="{escape(node["hyperlink"])}">{text}</a>' if node.get("hyperlink") else text


def _list(node: Node, context: Context) -> str:
    items = (
        _html(item["content"], context) + (_list(item["nested"], context) if item.get("nested") else "")
        for item in node["items"]
    )
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"


def _cell(cell: Node, context: Context) -> str:
    return f"<td colspan={cell['col_span']} rowspan={cell['row_span']}>{_html(cell['content'], context)}"
