"""LaTeX, as its pages would read. pylatexenc parses it, and is told to write HTML."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from core.documents import Parsed
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import leading_heading, walk

_HEADINGS = {"title": 1, "part": 2, "chapter": 2, "section": 3, "subsection": 4, "subsubsection": 5, "paragraph": 6}
# Each macro's arguments, and what stands around the text of the last one. None drops that text.
_MACROS: dict[str, tuple[str, tuple[str, str] | None]] = {
    **{name: ("*[{", (f"<h{level}>", f"</h{level}>")) for name, level in _HEADINGS.items()},
    **dict.fromkeys(("author", "caption", "date", "frametitle"), ("*[{", ("<p>", "</p>"))),
    **dict.fromkeys(("autoref", "cite", "citep", "citet", "cref", "eqref", "ref"), ("*[[{", ("[", "]"))),
    **dict.fromkeys(("cancel", "sout", "st"), ("{", ("<s>", "</s>"))),
    **dict.fromkeys(("bibliography", "bibliographystyle", "cline", "includegraphics", "label"), ("*[{", None)),
    **dict.fromkeys(("include", "index", "input", "pagestyle", "todo"), ("[{", None)),
    **dict.fromkeys(("mbox", "textsf", "texttt", "url"), ("{", ("", ""))),
    "footnote": ("[{", (" (", ")")),
    "href": ("{{", ("", "")),
    "maketitle": ("", None),
    "textsuperscript": ("{", ("<sup>", "</sup>")),
    "today": ("", None),
}
_LISTS = {"description": "ul", "enumerate": "ol", "itemize": "ul"}
_TABLES = {"longtable": "[{", "tabular": "[{", "tabular*": "{[{", "tabularx": "{[{"}
_SWITCHED_OFF = re.compile(
    r"^[ \t]*\\iffalse\b.*?\\(?:else|fi)\b|\\begin\{comment\}.*?\\end\{comment\}", re.DOTALL | re.M
)
_LISTING = re.compile(r"\\(begin|end)\{(?:lstlisting|minted|Verbatim)\}")
_CELL, _BREAK = "<!--cell-->", "<br>"


def read(data: bytes, context: Context) -> Parsed:
    source = _LISTING.sub(r"\\\1{verbatim}", _SWITCHED_OFF.sub("", decode(data, context)))
    grammar = latexwalker.get_default_latex_context_db()
    arguments = {name: spec for name, (spec, _) in _MACROS.items()} | {"multicolumn": "{{{", "multirow": "{{{"}
    grammar.add_context_category(
        "quoth",
        macros=[macrospec.MacroSpec(*pair) for pair in arguments.items()],
        environments=[macrospec.EnvironmentSpec(*pair) for pair in _TABLES.items()],
        prepend=True,
    )
    nodes = latexwalker.LatexWalker(source, grammar, tolerant_parsing=True).get_latex_nodes()[0]
    has_body = any(getattr(node, "environmentname", "") == "document" for node in nodes)
    wanted = {"author", "date", "document", "newcommand", "renewcommand", "title"}
    named = (node for node in nodes if not has_body or _name(node) in wanted)
    blocks = walk(parse_html(_Html(context.keep_alive).nodelist_to_text(list(named))), ())
    return Parsed(blocks, leading_heading(blocks))


def _name(node: Any) -> str:
    return str(getattr(node, "macroname", None) or getattr(node, "environmentname", ""))


class _Html(latex2text.LatexNodes2Text):  # type: ignore[misc]
    def __init__(self, keep_alive: Callable[[], None]) -> None:
        super().__init__(strict_latex_spaces="except-in-equations")
        self._keep_alive = keep_alive
        self._defined: dict[str, str] = {}

    def chars_node_to_text(self, node: Any, textcol: int = 0) -> str:
        return re.sub(r"\n\s*\n", "<p>", escape(node.chars))

    def comment_node_to_text(self, node: Any) -> str:
        return ""

    def specials_node_to_text(self, node: Any) -> str:
        return _CELL if node.specials_chars == "&" else str(super().specials_node_to_text(node))

    def macro_node_to_text(self, node: Any) -> str:
        name, arguments = node.macroname, [each for each in getattr(node.nodeargd, "argnlist", ()) if each]
        if name == "verb":
            return escape(getattr(node.nodeargd, "verbatim_text", ""))
        if name in _MACROS:
            around = _MACROS[name][1]
            return self._text(arguments[-1]).join(around) if around and arguments else ""
        if name in ("newcommand", "renewcommand") and len(arguments) == 2:  # one that takes no arguments
            self._defined[arguments[0].latex_verbatim().strip("{\\}")] = self._text(arguments[1])
            return ""
        if name in ("multicolumn", "multirow") and len(arguments) == 3:
            return f"<!--{name[5:8]}span={self._text(arguments[0])}-->{self._text(arguments[2])}"
        if name == "item":
            return "<li>" + "".join(f"{self._text(label)} " for label in arguments)
        if name in ("\\", "newline"):
            return _BREAK
        return self._defined[name] if name in self._defined else str(super().macro_node_to_text(node))

    def environment_node_to_text(self, node: Any) -> str:
        self._keep_alive()
        name = node.environmentname
        if name == "verbatim":
            return f"<pre>{escape(getattr(node.nodeargd, 'verbatim_text', ''))}</pre>"
        inner = self.nodelist_to_text(node.nodelist)
        if name in _TABLES:
            rows = ("".join(map(_cell, row.split(_CELL))) for row in inner.split(_BREAK))
            return f"<table><tr>{'<tr>'.join(rows)}</table>"
        return f"<{_LISTS.get(name, 'div')}>{inner}</{_LISTS.get(name, 'div')}>"

    def _text(self, argument: Any) -> str:
        return str(self.nodelist_to_text(getattr(argument, "nodelist", [argument])))


def _cell(text: str) -> str:
    span = re.search(r"<!--(colspan=\d+)-->", text)
    return f"<td {span[1] if span else ''}>{text}"
