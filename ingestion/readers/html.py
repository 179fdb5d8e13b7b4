"""Web pages, without what surrounds their content."""

from core.documents import Parsed
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.html_furniture import furniture, hidden_elements
from ingestion.readers.html_tabs import label_tabs
from ingestion.readers.html_tree import parse_html, stated_title
from ingestion.readers.html_walker import leading_heading, walk


def read(data: bytes, context: Context) -> Parsed:
    root = parse_html(decode(data, context))
    label_tabs(root)
    hidden = hidden_elements(root)
    # Where a page is nothing but a list of links, that list is its content.
    blocks = walk(root, hidden | furniture(root), with_lines=True) or walk(root, hidden, with_lines=True)
    return Parsed(blocks, stated_title(root) or leading_heading(blocks))
