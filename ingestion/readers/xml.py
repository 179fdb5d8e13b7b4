"""XML, whether it holds prose or data. Its elements get the names of HTML's, and are walked as those."""

import re
from html.entities import html5

from lxml import etree

from core.documents import Parsed
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.html_tree import Element
from ingestion.readers.html_walker import leading_heading, walk
from ingestion.readers.workbook import parse_sheets
from ingestion.readers.xml_workbook import SPREADSHEET, sheets

# What DocBook, DITA, JATS and TEI call the things that HTML has.
_AS_HTML = {
    **{name: name for name in ("br", "del", "li", "ol", "p", "pre", "sup", "table", "td", "th", "thead", "tr", "ul")},
    **{f"h{level}": f"h{level}" for level in range(1, 7)},
    **dict.fromkeys(("cmd", "para", "shortdesc", "simpara"), "p"),
    **dict.fromkeys(("codeblock", "preformat", "programlisting", "screen"), "pre"),
    **dict.fromkeys(("list-item", "listitem", "step"), "li"),
    **dict.fromkeys(("orderedlist", "procedure", "steps"), "ol"),
    "informaltable": "table",
    "tbl": "table",
    "tc": "td",
    "itemizedlist": "ul",
    "strike": "del",
    "superscript": "sup",
}
_IN_TABLE = {"row": "tr", "entry": "td", "cell": "td"}
_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*>")
_ENTITY = re.compile(r"&(?!(?:amp|apos|gt|lt|quot);)(\w+;)")
_BASE64 = re.compile(r"\s*(?=\S*[a-z])(?=\S*[A-Z])(?:[A-Za-z\d+/]{60,}\s*)++[A-Za-z\d+/]*=*\s*")
_TARGET = re.compile(r"(?:^|\})(?:href|url|dest)$")
_PLUMBING = re.compile(r"\{http://www.w3.org/|(?:class|colspan|href|r?id|rowspan|style)$")


def read(data: bytes, context: Context) -> Parsed:
    root = _parse(decode(data, context), context)
    etree.strip_elements(root, etree.Comment, etree.PI, with_tail=False)
    if root.tag == f"{SPREADSHEET}Workbook":
        return parse_sheets(sheets(root), context)
    if root.tag.endswith("}wordDocument"):  # of Word 2003, whose fonts and styles stand beside its text
        root[:] = root.findall("{*}body")
        root.attrib.clear()
        etree.strip_elements(root, "{*}del", "{*}instrText", "{*}sectPr", "{*}tblPr", "{*}tblGrid", with_tail=False)
    for element in root.iter("*"):
        if len(element.text or "") > 100 and _BASE64.fullmatch(element.text or ""):
            element.text = None
            context.warn("Pictures or files that are encoded in it were not read.")
    pending = [(root, 0, False, False)]
    while pending:
        element, depth, is_in_text, is_in_table = pending.pop()
        is_text = is_in_text or any((text or "").strip() for text in (element.text, *(each.tail for each in element)))
        _rename(element, depth, is_in_text, is_in_table)
        is_text = is_text or element.tag in ("p", "pre", "td", "th") or element.tag.startswith("h")
        depth += element.find("{*}title") is not None
        pending += [(child, depth, is_text, is_in_table or element.tag == "table") for child in element.iterfind("*")]
    blocks = walk(root, (), with_lines=True)
    return Parsed(blocks, leading_heading(blocks))


def _parse(source: str, context: Context) -> Element:
    """No DTD is fetched, so the entities that one would define are taken from HTML."""
    source = _DECLARATION.sub(r"\1", source)
    source = _ENTITY.sub(lambda name: html5.get(name[1], name[0]), source)
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=True, recover=True)  # type: ignore[arg-type]
    root = etree.fromstring(source.encode() or b" ", parser)
    faults = [error for error in parser.error_log if error.level_name == "FATAL"]
    if root is None:
        raise UnreadableError("It is no XML, whatever its name says. Give it the right extension.")
    if faults:
        context.warn(f"It is not valid XML at line {faults[0].line}, so parts may be missing. Correct it there.")
    return root


def _rename(element: Element, depth: int, is_in_text: bool, is_in_table: bool) -> None:
    name = element.tag.rpartition("}")[2]
    stated = ((str(key), str(value)) for key, value in element.items())
    attributes = [f"{key.rpartition('}')[2]}: {value}" for key, value in stated if not _PLUMBING.match(key)]
    if known := _AS_HTML.get(name) or (is_in_table and _IN_TABLE.get(name)):
        element.tag = known
    elif is_in_text and (target := next((value for key, value in element.items() if _TARGET.search(str(key))), "")):
        element.tag = "a"
        element.set("href", target)
    elif is_in_text:
        element.tag = "span"
    elif name == "title":
        element.tag = f"h{min(max(depth, 1), 6)}"
    elif len(element) and not (element.text or "").strip():
        element.tag = "div"
        is_record = not is_in_table and element.find("{*}title") is None
        if is_record and (labels := [f"id: {element.get('id')}"] * ("id" in element.attrib) + attributes):
            element.insert(0, line_break := etree.Element("br"))
            element.text, line_break.tail = ", ".join(labels), element.text
    else:  # a field, which is a line of its record
        details = f" ({', '.join(attributes)})" if attributes else ""
        has_text = bool((element.text or "").strip())
        element.text = f"{name}{details}{': ' * has_text}{element.text or ''}" if has_text or details else element.text
        element.tag = "span"
        etree.SubElement(element, "br")
