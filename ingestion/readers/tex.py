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
from ingestion.readers.listing import some_of
from ingestion.readers.tex_macros import expand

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
    **dict.fromkeys(("addlinespace", "bottomrule", "midrule", "toprule"), ("[", None)),
    **dict.fromkeys(
        ("arrayrulecolor", "cellcolor", "cmidrule", "color", "hhline", "noalign", "rowcolor"), ("[{", None)
    ),
    **dict.fromkeys(("captionsetup", "hypersetup", "phantom", "sisetup", "thispagestyle"), ("[{", None)),
    **dict.fromkeys(("addtolength", "fontsize", "rule", "setcounter", "setlength"), ("[{{", None)),
    **dict.fromkeys(("colorbox", "parbox", "raisebox", "rotatebox", "scalebox", "textcolor"), ("[{{", ("", ""))),
    **dict.fromkeys(("makebox", "makecell", "shortstack", "thead"), ("[[{", ("", ""))),
    "resizebox": ("*{{{", ("", "")),
    "specialrule": ("{{{", None),
    "footnote": ("[{", (" (", ")")),
    "maketitle": ("", None),
    "textsuperscript": ("{", ("<sup>", "</sup>")),
    "today": ("", None),
}
_LISTS = {"description": "ul", "enumerate": "ol", "itemize": "ul"}
_TABLES = {"longtable": "[{", "tabular": "[{", "tabular*": "{[{", "tabularx": "{[{"}
_WITH_WIDTH = {"minipage": "[[[{", "multicols": "{", "subfigure": "[{", "subtable": "[{", "wraptable": "[{{"}
_TRIM = re.compile(r"(?<=\\cmidrule)(\[[^\]]*\])?\s*\([^)]*\)")
_DEGREE = re.compile(r"\^\s*(?:\\circ\b|\{\\circ\})")
_SIGNS = {"celsius": "°C", "degree": "°", "EUR": "€", "micro": "µ", "ohm": "Ω", "pounds": "£"}  # that pylatexenc lacks
_IN_A_SENTENCE = re.compile(r"\w[ ~]\\([a-zA-Z]+)(?:\{\}|\\ | [a-z]|[.,])")
_SWITCHED_OFF = re.compile(
    r"^[ \t]*\\iffalse\b.*?\\(?:else|fi)\b|\\begin\{comment\}.*?\\end\{comment\}", re.DOTALL | re.M
)
_LISTING = re.compile(r"\\(begin|end)\{(?:lstlisting|minted|Verbatim)\}")
_CELL, _BREAK = "<!--cell-->", "<br>"


def read(data: bytes, context: Context) -> Parsed:
    source = _LISTING.sub(r"\\\1{verbatim}", _SWITCHED_OFF.sub("", decode(data, context)))
    source = _DEGREE.sub("°", _TRIM.sub("", expand(source, {*_MACROS, "item"})))
    grammar = latexwalker.get_default_latex_context_db()
    arguments = {name: spec for name, (spec, _) in _MACROS.items()} | {
        "multicolumn": "{{{",
        "multirow": "[{[{[{",
        "href": "{{",
    }
    grammar.add_context_category(
        "quoth",
        macros=[macrospec.MacroSpec(*pair) for pair in arguments.items()],
        environments=[macrospec.EnvironmentSpec(*pair) for pair in (_TABLES | _WITH_WIDTH).items()],
        prepend=True,
    )
    nodes = latexwalker.LatexWalker(source, grammar, tolerant_parsing=True).get_latex_nodes()[0]
    has_body = any(getattr(node, "environmentname", "") == "document" for node in nodes)
    wanted = {"author", "date", "document", "title"}
    named = (node for node in nodes if not has_body or _name(node) in wanted)
    writer = _Html(context.keep_alive)
    blocks = walk(parse_html(writer.nodelist_to_text(list(named))), ())
    if unknown := sorted(f"\\{name}" for name in writer.unknown.intersection(_IN_A_SENTENCE.findall(source))):
        context.warn(f"Words may be missing, since it does not define the {some_of('command', unknown)}. Add its PDF.")
    return Parsed(blocks, leading_heading(blocks))


def _name(node: Any) -> str:
    return str(getattr(node, "macroname", None) or getattr(node, "environmentname", ""))


class _Html(latex2text.LatexNodes2Text):  # type: ignore[misc]
    def __init__(self, keep_alive: Callable[[], None]) -> None:
        super().__init__(strict_latex_spaces="except-in-equations")
        self._keep_alive = keep_alive
        self.unknown: set[str] = set()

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
            if not (around := _MACROS[name][1]) or not arguments:
                return ""
            text = self._text(arguments[-1])
            return (text.replace(_BREAK, " ") if name in ("makecell", "shortstack", "thead") else text).join(around)
        if name == "href" and len(arguments) == 2:
            address = re.sub(r"\\(?=\W|_)", "", arguments[0].latex_verbatim().strip("{}"))
            return f'<a href="{escape(address)}">{self._text(arguments[1])}</a>'
        if name in ("multicolumn", "multirow") and len(arguments) >= 3:
            count = next(each for each in arguments if each.latex_verbatim().startswith("{"))
            return f"<!--{name[5:8]}span={self._text(count)}-->{self._text(arguments[-1])}"
        if name in _SIGNS:
            return _SIGNS[name]
        if name == "item":
            return "<li>" + "".join(f"{self._text(label)} " for label in arguments)
        if name in ("\\", "newline"):
            return _BREAK
        if self.latex_context.get_macro_spec(name) is None:
            self.unknown.add(name)
        return str(super().macro_node_to_text(node))

    def environment_node_to_text(self, node: Any) -> str:
        self._keep_alive()
        name = node.environmentname
        if name == "verbatim":
            return f"<pre>{escape(getattr(node.nodeargd, 'verbatim_text', ''))}</pre>"
        inner = self.nodelist_to_text(node.nodelist)
        if name in _TABLES:
            return _table([row.split(_CELL) for row in inner.split(_BREAK)])
        return f"<{_LISTS.get(name, 'div')}>{inner}</{_LISTS.get(name, 'div')}>"

    def _text(self, argument: Any) -> str:
        return str(self.nodelist_to_text(getattr(argument, "nodelist", [argument])))


def _table(rows: list[list[str]]) -> str:
    """LaTeX keeps an empty cell in each place under one that spans rows, and HTML does not."""
    html = ""
    covered: dict[int, int] = {}  # the row before which it ends, by column
    for number, cells in enumerate(rows):
        html, column = html + "<tr>", 0
        for text in cells:
            spans = dict(re.findall(r"<!--(col|row)span=(\d+)-->", text))
            if covered.get(column, 0) <= number:
                html += f"<td colspan={spans.get('col', 1)} rowspan={spans.get('row', 1)}>{text}"
                covered[column] = number + int(spans.get("row", 1))
            elif text.strip():
                html += f" {text}"
            column += int(spans.get("col", 1))
    return f"<table>{html}</table>"
