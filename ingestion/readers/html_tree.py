"""Parses HTML, mending the places where lxml would drop text that a browser shows."""

import html
import re

from lxml import etree

from core.errors import UnreadableError

Element = etree._Element

_EARLY_END = re.compile(r"</(?:body|html)[ \t]*>|\x00", re.I)
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!</(?:script|style)).)*?)\]\]>", re.DOTALL)
_FORMATTING = re.compile(r"</?(?:b|div|font|i|span|u)(?:\s[^<>]*)?>", re.I)


def parse_html(source: str) -> Element:
    source = _CDATA.sub(lambda match: html.escape(match[1]), _EARLY_END.sub("", source))
    root = _parse(source)
    if root is None:
        # Old editors open such tags on every line and close none, and the parser stops 2,048 levels down.
        root = _parse(_FORMATTING.sub(_stand_in, source))
    if root is None:
        raise UnreadableError("Its tags are nested too deeply. Open it in a browser and save it as PDF.")
    return root


def stated_title(root: Element) -> str:
    titles = (title for title in root.iter("title") if next(title.iterancestors("svg"), None) is None)
    return next((text_of(title) for title in titles), "")


def text_of(element: Element) -> str:
    return " ".join(str(element.xpath("string()")).split())


def _parse(source: str) -> Element | None:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    root = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        return None
    return etree.Element("html") if root is None else root


def _stand_in(tag: re.Match[str]) -> str:
    breaks = "\n" * tag[0].count("\n")
    return f"<hr{breaks}>" if tag[0].lstrip("</").lower().startswith("div") else f"<!--{breaks}-->"
