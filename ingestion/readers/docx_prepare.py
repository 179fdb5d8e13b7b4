"""Writes out in a Word document's XML what mammoth would lose: numbers, headings, equations and strikes."""

import re

from lxml import etree

from ingestion.readers.context import Context
from ingestion.readers.docx_styles import Styles, attribute, value
from ingestion.readers.html_tree import Element
from ingestion.readers.marks import is_too_small, linked

STYLE_MAP = "\n".join(
    [
        "p.QuothTitle => h1.title:fresh",
        "p.QuothItem => ol[type='none'] > li:fresh",
        *(f"p.QuothHeading{level} => h{min(level, 6)}:fresh" for level in range(1, 10)),
        "br[type='page'] => br",
        "br[type='column'] => br",
    ]
)
_UNKNOWN_WRAPPERS = ("bdo", "customXml", "dir", "fldSimple", "ruby", "rubyBase")  # mammoth skips what is in them
_AROUND_MATH = {"sup": ("^(", ")"), "sub": ("_(", ")"), "num": ("(", ")"), "den": ("/(", ")"), "rad": ("√(", ")")}
_AROUND_MATH["d"] = ("(", ")")


def prepare(root: Element, styles: Styles, context: Context) -> None:
    word = root.tag[: root.tag.index("}") + 1]
    for alternatives in list(root.iter("{*}AlternateContent")):
        _keep_one_version(alternatives, word)
    etree.strip_elements(root, f"{word}rt")  # pronunciation, printed above a word
    for field in root.iter(f"{word}fldSimple"):  # mammoth knows a link as a field only in the long form
        if address := re.match(r'\s*HYPERLINK "([^"]+)"', attribute(field, "instr") or ""):
            words = "".join(each.text or "" for each in field.iter(f"{word}t"))
            ending = etree.SubElement(etree.SubElement(field, f"{word}r"), f"{word}t")
            ending.text = linked(words, address[1]).removeprefix(words)
    etree.strip_tags(root, *(word + name for name in _UNKNOWN_WRAPPERS))
    for element in list(root.iter(f"{word}cr", f"{word}ptab")):
        element.tag = f"{word}br" if element.tag == f"{word}cr" else f"{word}tab"
    for equation in list(root.iter("{*}oMathPara", "{*}oMath")):
        text = _linear(equation)
        equation.clear()
        equation.tag = f"{word}r"
        etree.SubElement(equation, f"{word}t").text = text
    for run in list(root.iter(f"{word}r")):
        hiding = run.find(f"{word}rPr/{word}vanish")
        is_hidden = hiding is not None and attribute(hiding, "val") not in ("0", "false")
        size = value(run, "rPr/sz") or ""
        if is_hidden or (size.isdecimal() and is_too_small(int(size) / 2)):
            context.withhold("".join(each.text or "" for each in run.iter(f"{word}t")))
            etree.strip_elements(run, f"{word}t")
        if (choice := run.find(f"{word}fldChar/{word}ffData/{word}ddList")) is not None:
            entries = [attribute(entry, "val") or "" for entry in choice.iterfind(f"{word}listEntry")]
            chosen = int(value(choice, "result") or value(choice, "default") or 0)
            etree.SubElement(run, f"{word}t").text = "".join(entries[chosen : chosen + 1])
        if styles.is_struck(run):  # mammoth knows neither the double line nor what a style sets
            etree.strip_elements(run, f"{word}strike")
            if (properties := run.find(f"{word}rPr")) is None:
                run.insert(0, properties := etree.Element(f"{word}rPr"))
            etree.SubElement(properties, f"{word}strike")
    for row in list(root.iter(f"{word}tr")):
        for _ in range(min(int(value(row, "trPr/gridBefore") or 0), 63)):
            row.insert(0, etree.Element(f"{word}tc"))
    for paragraph in list(root.iter(f"{word}p")):
        if paragraph.find(f"{word}pPr/{word}rPr/{word}del") is None:
            _label(paragraph, styles, word)
    # Mammoth gives up on a table's merged cells if anything but rows and cells lies in it.
    etree.strip_elements(root, f"{word}bookmarkStart")


def _keep_one_version(alternatives: Element, word: str) -> None:
    """Word stores a text box twice and mammoth reads the fallback, which other programs leave out."""
    if alternatives.find("{*}Fallback") is None:
        boxes = list(alternatives.iter(f"{word}txbxContent"))
        alternatives.clear()
        alternatives.tag = f"{word}pict"
        alternatives.extend(boxes)
    for choice in alternatives.findall("{*}Choice"):
        alternatives.remove(choice)


def _label(paragraph: Element, styles: Styles, word: str) -> None:
    marker, level = styles.next_marker(paragraph), styles.heading_level(paragraph)
    if styles.is_title(paragraph):
        style = "QuothTitle"
    elif level or marker:
        style = f"QuothHeading{level}" if level else "QuothItem"
    else:
        style = "QuothPlain"
    for properties in paragraph.findall(f"{word}pPr"):
        paragraph.remove(properties)
    # A bare number is kept only in a table, where it may be all that its cell shows.
    if marker and paragraph.xpath(".//*[local-name()='t'] or parent::*[local-name()='tc']"):
        paragraph.insert(0, etree.Element(f"{word}r"))
        etree.SubElement(paragraph[0], f"{word}t").text = f"{marker} "
    paragraph.insert(0, etree.Element(f"{word}pPr"))
    etree.SubElement(paragraph[0], f"{word}pStyle").set(f"{word}val", style)


def _linear(element: Element) -> str:
    name = etree.QName(element).localname
    if name in ("t", "del"):
        return element.text or ""
    text = "".join(map(_linear, element.iterchildren("*")))
    if name == "nary":
        return (value(element, "naryPr/chr") or "∫") + text
    before, after = _AROUND_MATH.get(name, ("", ""))
    return before + text + after if text else ""
