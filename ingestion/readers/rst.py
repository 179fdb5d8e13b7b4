"""reStructuredText, Sphinx's included."""

from collections.abc import Iterator, Sequence

from docutils import nodes

from core.documents import Block, Kind, Parsed, Place
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.lines import unwrap
from ingestion.readers.marks import linked
from ingestion.readers.merged_cells import Cell, Row, table_blocks
from ingestion.readers.numerals import numeral
from ingestion.readers.rst_parser import parse_rst

_NUMERALS = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
# Python would count these as line ends, and an editor does not.
_FALSE_BREAKS = dict.fromkeys(map(ord, "\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"), " ")


def read(data: bytes, context: Context) -> Parsed:
    blocks = list(_blocks(parse_rst(decode(data, context).translate(_FALSE_BREAKS)), 0))
    return Parsed(blocks, blocks[0].text if blocks and blocks[0].level == 1 else "")


def _blocks(node: nodes.Node, level: int) -> Iterator[Block]:
    match node:
        case nodes.comment() | nodes.substitution_definition() | nodes.target():
            pass
        case nodes.system_message():
            # What docutils cannot parse, such as a crooked table, it quotes in its complaint.
            if node["level"] > 2:
                for quoted in node.findall(nodes.literal_block):
                    yield Block(Kind.CODE, quoted.astext(), _place(node.get("line"), quoted.astext()))
        case nodes.title() if isinstance(node.parent, nodes.section):
            yield Block(Kind.HEADING, _text(node), _place(node.line and node.line - 1, "\n"), level)
        case nodes.literal_block() | nodes.doctest_block():
            yield Block(Kind.CODE, node.astext(), _place(node.line, node.astext()))
        case nodes.line_block():
            lines = list(node.findall(nodes.line))
            text = "\n".join(map(_text, lines))
            yield Block(Kind.PARAGRAPH, text, _place(lines[0].line, text))
        case nodes.TextElement():
            if text := _text(node):
                yield Block(Kind.PARAGRAPH, text, _place(node.line or node.parent.line, node.rawsource))
        case nodes.bullet_list() | nodes.enumerated_list():
            for number, item in enumerate(node.children, node.get("start", 1)):
                marker = f"{numeral(number, _NUMERALS.get(node['enumtype'], '1'))}. " if "enumtype" in node else "- "
                yield from _labelled(marker, Kind.ITEM, item.children, level)
        case nodes.field() | nodes.option_list_item():
            yield from _labelled(f"{node[0].astext()}: ", Kind.PARAGRAPH, node.children[1:], level, node.line)
        case nodes.footnote() | nodes.citation() if node.children and isinstance(node[0], nodes.label):
            yield from _labelled(f"[{node[0].astext()}] ", Kind.PARAGRAPH, node.children[1:], level)
        case nodes.tgroup():
            yield from table_blocks([_row(row) for part in node.children for row in part.children])
        case nodes.Element():
            for child in node.children:
                yield from _blocks(child, level + isinstance(node, nodes.section))


def _labelled(
    label: str, kind: Kind, children: Sequence[nodes.Node], level: int, line: int | None = None
) -> list[Block]:
    blocks = [block for child in children for block in _blocks(child, level)]
    if blocks and blocks[0].kind in (Kind.PARAGRAPH, kind):
        span = blocks[0].place.lines
        place = Place(lines=span and (min(line or span[0], span[0]), span[1]))
        return [Block(kind, label + blocks[0].text, place), *blocks[1:]]
    return (
        blocks
        if label == "- "
        else [Block(kind, label, blocks[0].place if blocks and not line else _place(line, "")), *blocks]
    )


def _row(row: nodes.Node) -> Row:
    cells, lines = [], list[int]()
    for entry in row.children:
        assert isinstance(entry, nodes.entry)
        blocks = list(_blocks(entry, 0))
        lines += [line for block in blocks for line in block.place.lines or ()]
        spans = entry.get("morecols", 0) + 1, entry.get("morerows", 0) + 1
        cells.append(Cell(" ".join(block.text for block in blocks), *spans, isinstance(row.parent, nodes.thead)))
    return Row(cells, Place(lines=(min(lines), max(lines)) if lines else None))


def _place(first: int | None, source: str) -> Place:
    return Place(lines=(first, first + source.count("\n"))) if first else Place()


def _text(node: nodes.Node) -> str:
    return " ".join(unwrap(_inline(node).split("\n")).split())


def _inline(node: nodes.Node) -> str:
    if isinstance(node, nodes.substitution_reference):
        definition = node.document.substitution_defs.get(node["refname"]) if node.document else None
        return node.rawsource if definition is None else definition.astext()
    if isinstance(node, nodes.footnote_reference | nodes.citation_reference):
        return f"[{node.astext() or '*'}]"
    if isinstance(node, nodes.reference) and node.document:
        target = node.document.ids.get(node.document.nameids.get(node.get("refname")) or "", node)
        return linked(node.astext(), target.get("refuri", ""))
    return "".join(map(_inline, node.children)) if node.children else node.astext()
