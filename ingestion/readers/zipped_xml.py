"""The XML files inside Office documents and books."""

from lxml import etree

from ingestion.readers.html_tree import Element
from ingestion.readers.marks import raised, struck


def parse_xml(data: bytes, *, recover: bool = False) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, recover=recover)
    return etree.fromstring(data, parser)


def paragraph_texts(root: Element) -> list[str]:
    """The text of each paragraph, in Word's markup or in that of drawings."""
    return [text for paragraph in root.iter("{*}p") if (text := " ".join(_text(paragraph).split()))]


def _text(paragraph: Element) -> str:
    text = ""
    for piece in paragraph.iter("{*}t", "{*}br", "{*}tab"):
        if next(piece.iterancestors("{*}p")) is paragraph:
            words = piece.text or ("" if piece.tag.endswith("}t") else " ")
            for look in piece.itersiblings("{*}rPr", preceding=True):
                words = raised(words, text) if look.get("baseline", "0")[0] in "123456789" else words
                words = struck(words) if look.get("strike", "noStrike") != "noStrike" else words
            text += words
    return text
