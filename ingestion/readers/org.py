"""Org files. Pygments tells what each line is, and the lines are walked as HTML."""

import re
from collections.abc import Iterator
from html import escape

from pygments.lexers.markup import OrgLexer
from pygments.token import Comment, Generic, Keyword, Name, Punctuation, String, Text, _TokenType

from core.documents import Parsed
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import leading_heading, walk
from ingestion.readers.marks import linked

_Line = list[tuple[_TokenType, str]]

_LEXER = OrgLexer(stripnl=False)
_SHOWN_KEYWORDS = {"#+title:": "h1", "#+subtitle:": "p", "#+author:": "p", "#+date:": "p", "#+caption:": "p"}
_SILENT = re.compile(
    r"^ *#\+begin_comment.*?#\+end_comment|^ *:(?:properties|logbook|end): *$", re.I | re.M | re.DOTALL
)
_EMPHASIS = re.compile(r"([*_=~+])(\S(?:.*\S)?)\1")


def read(data: bytes, context: Context) -> Parsed:
    blocks = walk(parse_html("\n".join(_html(decode(data, context)))), (), with_lines=True)
    return Parsed(blocks, leading_heading(blocks))


def _html(source: str) -> Iterator[str]:
    """A line for a line."""
    closing, muted_below = "", 0
    for written in _SILENT.sub(lambda block: "\n" * block[0].count("\n"), source).split("\n"):
        line, whole = _tokens(written), written.strip()
        kind, first = next(((kind, text.strip()) for kind, text in line if text.strip()), (Text, ""))
        is_heading = kind in (Generic.Heading, Generic.Subheading) and first.startswith("*")
        first = first.split()[0] if is_heading else first
        if is_heading and not 0 < muted_below < len(first):  # a subtree may be commented out
            muted_below = len(first) if any(kind is Comment.Preproc for kind, _ in line) else 0
        if closing == "</pre>" and not whole.lower().startswith("#+end_"):
            yield escape(written)
            continue
        rest = _inline(line).strip().removeprefix(escape(first)).strip()
        if muted_below or whole.split()[:1] == ["#"]:
            yield ""
        elif whole.startswith("|"):
            cells = [] if whole.startswith("|-") else whole[1:].removesuffix("|").split("|")
            row = "".join(f"<td>{_inline(_tokens(f'.{cell}')).removeprefix('.')}" for cell in cells)
            yield f"{'' if closing == '</table>' else f'{closing}<table>'}<tr>{row}"
            closing = "</table>"
        elif is_heading or (kind is Name.Namespace and first.lower() in _SHOWN_KEYWORDS):
            tag = _SHOWN_KEYWORDS.get(first.lower(), f"h{min(len(first) + 1, 6)}")
            yield f"{closing}<{tag}>{rest}</{tag}>"
            closing = ""
        elif kind is Keyword:
            tag = "ol" if first[0].isdigit() else "ul"
            yield f"{closing}<{tag} start={first[:-1] or 1}><li>{rest}"
            closing = f"</{tag}>"
        elif re.match(r"#\+begin_(?:src|example)", whole, re.I):
            yield f"{closing}<pre>"
            closing = "</pre>"
        elif not whole or whole.startswith("#+"):
            yield f"{closing}<p>"
            closing = ""
        else:
            yield ("</table>" if closing == "</table>" else "") + _inline(line) + "<br>" * whole.startswith(":")
            closing = closing.removeprefix("</table>")


def _tokens(line: str) -> _Line:
    """A line at a time, since the lexer would take a "+" for a strike that runs on to any later one."""
    return [(kind, text.removesuffix("\n")) for kind, text in _LEXER.get_tokens(line)]


def _inline(line: _Line) -> str:
    pieces = []
    for at, (kind, text) in enumerate(line):
        is_described = kind is Name.Attribute and line[at + 1 : at + 2] == [(Punctuation, "][")]
        # The lexer also takes the signs in "+44 20 + 5" and "a_b_c" for emphasis, and Org does not.
        around = "".join(text for _, text in line[:at])[-1:] + "".join(text for _, text in line[at + 1 :])[:1]
        marked = (
            kind[:1] in (Generic[:1], String[:1]) and not any(map(str.isalnum, around)) and _EMPHASIS.fullmatch(text)
        )
        if marked:
            pieces.append(f"<s>{escape(marked[2])}</s>" if marked[1] == "+" else escape(marked[2]))
        elif at > 1 and line[at - 1] == (Punctuation, "]["):
            pieces.append(escape(linked(text, line[at - 2][1])))
        elif not is_described and not (kind is Punctuation and text in ("[[", "][", "]]")):
            pieces.append(escape(text))
    return "".join(pieces)
