"""AsciiDoc. all2md makes HTML of it, after what it would misread has been put another way."""

import re

from all2md.options.asciidoc import AsciiDocOptions
from all2md.options.html import HtmlRendererOptions
from all2md.parsers.asciidoc import AsciiDocParser
from all2md.renderers.html import HtmlRenderer

from core.documents import Parsed
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import leading_heading, walk
from ingestion.readers.marks import linked

_MASKED = "+~^_*/:[{"
_MASK = str.maketrans({sign: chr(0xF8E0 + at) for at, sign in enumerate(_MASKED)})
_STRUCK_START, _STRUCK_END = "\uf8f0", "\uf8f1"
_UNMASK = str.maketrans({mask: chr(sign) for sign, mask in _MASK.items()} | {_STRUCK_START: "<s>", _STRUCK_END: "</s>"})
_LISTING = re.compile(r"(^(-{4,}|\.{4,}|```)\w*\n.*?^\2$)", re.DOTALL | re.M)
_TABLE = re.compile(r"(?:^\[(?P<options>.*)\]\n(?:\..*\n)?)?^\|===+\n(?P<cells>(?s:.*?))^\|===+$", re.M)
_LITERAL = re.compile(r"`\+([^`\n]+)\+`|`([^`\n{]+)`")
_CELL_START = re.compile(r"(?:(?<!\S)(?:(\d+)\+)?[.<>^]*[adehlms]?)?(?<!\\)\|")
_WIDEST = 100  # columns
# Markup, or else a sign that only looks like it, as in "C++", "~5" and "2 * 3".
_SIGN = re.compile(
    r"^(?:\*+ |\+$|[*_+]{4,}$)|(?<![\w+])([*_+]{1,2})(?=[^\s+])[^\n]*?(?<=[^\s+])\1(?![\w+])|\^\S+?\^"
    r"|(?<=\w)~\w+~|\{\w+\}|^:\w+:|(?P<sign>[+~^_*])",
    re.M,
)
_LINK = re.compile(r"(?:link:|(?=https?://|mailto:))([^\s\[]+)\[([^\]]+)\]")
_RESPELLINGS = {
    r"\[\.?line-through\](#+|\*+)(.+?)\1": rf"{_STRUCK_START}\2{_STRUCK_END}",
    r"footnote:\w*\[([^\]]+)\]": r" (\1)",
    r"^(CAUTION|IMPORTANT|NOTE|TIP|WARNING):": rf"\1{':'.translate(_MASK)}",
    r"^\[(CAUTION|IMPORTANT|NOTE|TIP|WARNING)\]$": rf"\1{':'.translate(_MASK)}\n",
    r"^(?:include|ifn?def|ifeval|endif)::.*\]$|^--$": "",
    r"(?<=[^\n:+=\]])\n +(?=[^\s*.|-])(?!\d+\. )": " ",  # each indented line would be a paragraph
}


def read(data: bytes, context: Context) -> Parsed:
    text = "\n".join(line.rstrip() for line in decode(data, context).split("\n"))
    pieces = _LISTING.split(text)  # prose, a listing, its delimiter, prose, and so on
    source = "".join(
        piece.replace("//", "//".translate(_MASK)) if at % 3 else _prose(piece)
        for at, piece in enumerate(pieces)
        if at % 3 < 2
    )
    document = AsciiDocParser(AsciiDocOptions(strip_comments=True)).parse(source.encode("utf-8-sig"))
    page = HtmlRenderer(HtmlRendererOptions(standalone=False)).render_to_string(document)
    blocks = walk(parse_html(page.translate(_UNMASK)), ())
    return Parsed(blocks, leading_heading(blocks))


def _prose(text: str) -> str:
    text = _LITERAL.sub(lambda found: f"`{(found[1] or found[2]).translate(_MASK)}`", text)
    text = _LINK.sub(lambda link: link[2] + linked(link[2], link[1]).removeprefix(link[2]).translate(_MASK), text)
    for pattern, respelled in _RESPELLINGS.items():
        text = re.sub(pattern, respelled, text, flags=re.M)
    return _TABLE.sub(_a_row_a_line, _SIGN.sub(lambda found: found[0].translate(_MASK if found["sign"] else {}), text))


def _a_row_a_line(table: re.Match[str]) -> str:
    """all2md takes each line for a row, though most tables are written with a cell a line."""
    pieces = _CELL_START.split(table["cells"].replace("+|".translate(_MASK), "+|"))
    spread = []
    for span, text in zip(pieces[1::2], pieces[2::2], strict=True):
        spread += [" ".join(text.split()), *[""] * (min(int(span or 1), _WIDEST) - 1)]
    stated = re.search(r'cols="([^"]*)"|cols=([^,]*)', table["options"] or "")
    columns = re.split("[,;]", (stated[1] or stated[2]).translate(_UNMASK)) if stated else []
    repeats = [re.match(r"\s*(\d+)\*" if len(columns) > 1 else r"\s*(\d+)", column) for column in columns]
    width = sum(int(found[1]) if found else 1 for found in repeats) or table["cells"].strip().split("\n")[0].count("|")
    rows = ("".join(f"| {cell} " for cell in spread[at : at + width]) for at in range(0, len(spread), max(width, 1)))
    return f"{table.string[table.start() : table.start('cells')]}{chr(10).join(rows)}\n|==="
