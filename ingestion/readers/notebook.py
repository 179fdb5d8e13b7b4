"""Jupyter notebooks: their prose, their code and what it printed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import nbformat

from core.documents import Block, Kind, Parsed, Place
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.html_furniture import hidden_elements
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import leading_heading, walk
from ingestion.readers.markdown import markdown_blocks


def read(data: bytes, context: Context) -> Parsed:
    try:
        # Not `nbformat.reads`, whose validation takes longer than all the rest.
        cells = nbformat.convert(nbformat.reader.reads(decode(data, context)), 4).cells  # type: ignore[no-untyped-call]
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise UnreadableError("It is damaged or no notebook. Open it in Jupyter and save it again.") from error
    blocks = [replace(block, place=Place()) for cell in cells for block in _blocks(cell)]
    return Parsed(blocks, leading_heading(blocks))


def _blocks(cell: Any) -> Iterator[Block]:
    if cell.cell_type == "markdown":
        yield from markdown_blocks(cell.get("source", ""))
        return
    yield Block(Kind.CODE, cell.get("source", ""))
    for output in cell.get("outputs", ()):
        shown = output.get("data", {})
        if "text/html" in shown and (blocks := walk(root := parse_html(shown["text/html"]), hidden_elements(root))):
            yield from blocks
        elif "text/markdown" in shown:
            yield from markdown_blocks(shown["text/markdown"])
        elif "ename" in output:
            yield Block(Kind.CODE, f"{output.ename}: {output.evalue}")
        elif not any(kind.startswith("image/") for kind in shown):  # whose text is only "<Figure size 640x480>"
            yield Block(Kind.CODE, output.get("text") or shown.get("text/plain", ""))
