"""anydoc's document as HTML. Its own Markdown has no merged cells and no lettered lists."""

import re
from collections.abc import Iterable
from html import escape

import anydoc

from core.documents import Block
from core.errors import UnreadableError, first_line
from ingestion.readers.context import Context
from ingestion.readers.html_tree import parse_html
from ingestion.readers.html_walker import walk
from ingestion.readers.marks import check_box
from ingestion.readers.picture_text import picture_html

RAISE, HIDE, RESET = "\uf8f0", "\uf8f1", "\uf8f2"  # private characters, which pass through anydoc as text

_NUMERALS = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def office_blocks(data: bytes, kind: anydoc.Format, context: Context, *, with_pictures: bool = False) -> list[Block]:
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise UnreadableError("It is locked with a password. Save a copy without one.") from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError("It is too large or too deeply nested. Split it, or save it as PDF.") from error
    except anydoc.ConvertError as error:
        raise UnreadableError(f"It is damaged ({first_line(error)}). Open it and save a new copy.") from error
    pictures = {asset.id: picture_html(asset.data, context) for asset in document.assets} if with_pictures else {}
    writer = _Writer(
        {note.id: number for number, note in enumerate(document.notes, 1)}, pictures, kind in ("ppt", "odp")
    )
    notes = "".join(f"<li>{writer.blocks(note.blocks)}</li>" for note in document.notes)
    html = f"{writer.blocks(document.blocks)}<ol>{notes}</ol>"
    context.withhold(re.sub(f"<[^>]*>|[{RAISE}{HIDE}]", "", "".join(writer.unseen)))
    return walk(parse_html(html), ())


class _Writer:
    def __init__(self, notes: dict[str, int], pictures: dict[int, str], is_slides: bool) -> None:
        self._notes, self._pictures, self._is_slides = notes, pictures, is_slides
        self.unseen: list[str] = []

    def blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "".join(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        if block.list:
            return self._list(block.list)
        if block.table:
            return self._table(block.table)
        if block.blocks is not None:
            return self.blocks(block.blocks)
        if block.text is not None:
            return f"<pre>{escape(block.text)}</pre>"
        tag = f"h{1 if self._is_slides else block.level}" if block.level else "p"
        runs = re.split(f"({HIDE}[^{RESET}]*)", self._inlines(block.content or ()))
        self.unseen += runs[1::2]
        text = "".join(runs[::2])
        text = re.sub(f"{RAISE}([^{RESET}<]*)", r"<sup>\1</sup>", text)
        return f"<{tag}>{re.sub(f'[{RAISE}{RESET}]', '', text)}</{tag}>"

    def _list(self, items: anydoc.List) -> str:
        has_labels = all(item.marker_label for item in items.items)
        inner = ""
        for item in items.items:
            label = f"{escape(item.marker_label or '')} " if has_labels else ""
            inner += f"<li>{self.blocks(item.blocks).replace('>', f'>{label}', 1)}</li>"
        if not has_labels and items.marker == "bullet":
            return f"<ul>{inner}</ul>"
        return f"<ol type={'none' if has_labels else _NUMERALS[items.marker]} start={items.start}>{inner}</ol>"

    def _table(self, table: anydoc.Table) -> str:
        rows = []
        for number, slots in enumerate(table.grid):
            tag = "th" if number < table.header_rows else "td"
            cells = (slot.cell for slot in slots if slot.cell)
            rows.append(
                "".join(f"<{tag} colspan={c.col_span} rowspan={c.row_span}>{self.blocks(c.blocks)}" for c in cells)
            )
        return f"<table><tr>{'<tr>'.join(rows)}</table>"

    def _inlines(self, inlines: Iterable[anydoc.Inline]) -> str:
        return "".join(map(self._inline, inlines)).replace("</s><s>", "")

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                target = escape(inline.target.value) if inline.target else ""
                return f'<a href="{target}">{self._inlines(inline.content or ())}</a>'
            case "image":
                asset = inline.source.asset_id if inline.source else None
                return f'<img alt="{escape(inline.alt or "")}">' + (
                    "" if asset is None else self._pictures.pop(asset, "")
                )
            case "note_ref":
                return f"[{self._notes.get(inline.note_id or '', '*')}]"
            case "line_break":
                return "<br>"
            case "checkbox":
                return f"{check_box(bool(inline.checked))} "
        text = escape(inline.text or "")
        return f"<s>{text}</s>" if inline.style and inline.style.strike else text
