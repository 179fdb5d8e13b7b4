"""PDF files."""

from liteparse import LiteParse

from core.documents import Block, Kind, Parsed, Place, join_cells
from ingestion.readers.context import Context


def read(data: bytes, context: Context) -> Parsed:
    parser = LiteParse(
        ocr_enabled=False,
        output_format="markdown",
        extract_blocks=True,
        extract_links=False,
        max_pages=context.max_pages,
        quiet=True,
    )
    blocks = []
    for batch in parser.parse_batches(data):
        for page in batch.result.pages:
            place = Place(page=page.page_num)
            for found in page.blocks or []:
                if found.header:
                    blocks.append(Block(Kind.COLUMNS, join_cells(c.text for c in found.header), place))
                for row in found.rows or []:
                    blocks.append(Block(Kind.ROW, join_cells(c.text for c in row), place))
                text = found.text or "\n".join(found.lines or [])
                if found.kind == "heading":
                    blocks.append(Block(Kind.HEADING, text, place, found.level or 1))
                else:
                    blocks.append(Block(Kind.PARAGRAPH, text, place))
        context.keep_alive()
    return Parsed(blocks)
