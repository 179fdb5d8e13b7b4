"""Parses reStructuredText so that it reads no other file, and so that Sphinx's markup keeps its text."""

import re
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, roles

_DIRECTIVE = re.compile(r"\.\.\s+(?:\|[^|\n]+\|\s+)?(\w[\w:.+-]*?) ?::(?=\s|$)")
_ROLE = re.compile(r":(\w[\w:.+-]{0,80}):(?=`)|(?<=`):(\w[\w:.+-]{0,80}):")
# Docutils drops a simple table's opening lines if their first cell is blank, as that of a header often is.
_BLANK_CORNER = re.compile(r"^( *)(=+)( +=[= ]*\n\1)( +)(?=\S)", re.MULTILINE)
_LEFT_TO_DOCUTILS = {"csv-table", "list-table", "replace", "table", "unicode"}
_LISTINGS = {"code", "code-block", "doctest", "graphviz", "math", "parsed-literal", "raw", "sourcecode", "testcode"}
_SILENT = {"contents", "currentmodule", "default-role", "highlight", "index", "role", "sectnum", "toctree"}
_LAYOUT_OPTION = re.compile(
    r":(?:align|class|emphasize-lines|figclass|height|linenos|members|name|no-?index|scale|target|width):"
)


def parse_rst(text: str) -> nodes.document:
    for name in {name.lower() for name in _DIRECTIVE.findall(text)} - _LEFT_TO_DOCUTILS:
        directives.register_directive(name, _AnyDirective)
    for name in {(before or after).lower() for before, after in _ROLE.findall(text)}:
        roles.register_local_role(name, _any_role)
    settings = frontend.get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = len(text) * 8 + 1  # tabs are expanded first
    document = utils.new_document("", settings)
    Parser().parse(_BLANK_CORNER.sub(_filled_corner, text), document)
    return document


def _filled_corner(match: re.Match[str]) -> str:
    is_blank = len(match[4]) >= len(match[2])
    return match[1] + match[2] + match[3] + "\\" + match[4][1:] if is_blank else match[0]


class _AnyDirective(Directive):
    """Takes no arguments or options, so docutils hands over all that follows the name as content."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, lines, offset = self.name.lower(), self.content, self.content_offset
        if name in _SILENT:
            return []
        if isinstance(self.state.parent, nodes.substitution_definition):
            return [nodes.Text(" ".join(re.findall(r":alt:(.*)", self.block_text)))]
        # Arguments and options touch the directive's own line; a blank line comes before the body.
        head = 0
        if offset <= self.lineno:
            head = next((at for at, line in enumerate(lines) if not line.strip()), len(lines))
        said = [line.strip() for line in lines[:head] if not _LAYOUT_OPTION.match(line.strip())]
        if name in (*_LISTINGS, "image", "figure") and offset < self.lineno and name != "math":
            said = said[1:]  # a language or a file name
        label = "" if name in (*_LISTINGS, "image", "figure") else f"{name.rpartition(':')[2].capitalize()}: "
        source = label + "\n".join(re.sub("^:(?:alt|caption): ", "", line) for line in said)
        opening = nodes.paragraph("\n" * (offset + max(head, 1) - self.lineno if head else 0))
        opening += [nodes.Text(source)] if name in _LISTINGS else self.state.inline_text(source, self.lineno)[0]
        opening.line = self.lineno
        container = nodes.container("", opening)
        if name in _LISTINGS:
            start = next((at for at in range(head, len(lines)) if lines[at].strip()), len(lines))
            listing = nodes.literal_block("", "\n".join(lines[start:]))
            listing.line = offset + start + 1
            container += listing
        else:
            self.state.nested_parse(lines[head:], offset + head, container)
        return [container]


def _any_role(name: str, source: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    text = utils.unescape(text, restore_backslashes=name == "math")
    if name in ("sup", "superscript"):
        text = f"^{text}" if text[:1].isdigit() else text
    elif name in ("pep", "rfc"):
        text = f"{name.upper()} {text}"
    elif name not in ("code", "literal", "math", "samp"):
        text = re.sub(r"(?<=\S)\s+<[^<>]+>$", "", text).lstrip("~!")  # a link's target
    return [nodes.inline(source, text)], []
