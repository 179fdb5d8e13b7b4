"""The XML files inside Office documents and books."""

from lxml import etree

from ingestion.readers.html_tree import Element


def parse_xml(data: bytes, *, recover: bool = False) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, recover=recover)
    return etree.fromstring(data, parser)


def paragraph_texts(root: Element) -> list[str]:
    """The bare text of each paragraph, in Word's markup or in that of drawings."""
    texts = (
        "".join(
            piece.text or ("" if piece.tag.endswith("}t") else " ")
            for piece in paragraph.iter("{*}t", "{*}br", "{*}tab")
            if next(piece.iterancestors("{*}p")) is paragraph
        )
        for paragraph in root.iter("{*}p")
    )
    return [" ".join(text.split()) for text in texts if text.strip()]
