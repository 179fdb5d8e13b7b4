"""anydoc's document as HTML. Its own Markdown has no merged cells and no lettered lists."""

import re
from collections.abc import Iterable
from html import escape

import anydoc

from ingestion.readers.marks import check_box
from ingestion.readers.office_prepare import HIDE, RAISE, RESET

_NUMERALS = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_SLIDE_NUMBER = re.compile(r"<p>(?:\*|&lt;number&gt;|\d+)</p>")


def as_html(document: anydoc.Document, *, is_slides: bool) -> str:
    writer = _Writer({note.id: number for number, note in enumerate(document.notes, 1)}, is_slides)
    notes = "".join(f"<li>{writer.blocks(note.blocks)}</li>" for note in document.notes)
    return f"{writer.blocks(document.blocks)}<ol>{notes}</ol>"


class _Writer:
    def __init__(self, notes: dict[str, int], is_slides: bool) -> None:
        self._notes, self._is_slides = notes, is_slides

    def blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "".join(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        if block.list:
            return self._list(block.list)
        if block.table:
            return self._table(block.table)
        if block.blocks is not None:
            inner = self.blocks(block.blocks)
            return _SLIDE_NUMBER.sub("", inner).replace("<p>", "<p>Speaker notes: ", 1) if self._is_slides else inner
        if block.text is not None:
            return f"<pre>{escape(block.text)}</pre>"
        tag = f"h{1 if self._is_slides else block.level}" if block.level else "p"
        text = re.sub(f"{HIDE}[^{RESET}]*", "", self._inlines(block.content or ()))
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
                return self._inlines(inline.content or ())
            case "image":
                return f'<img alt="{escape(inline.alt or "")}">'
            case "note_ref":
                return f"[{self._notes.get(inline.note_id or '', '*')}]"
            case "line_break":
                return "<br>"
            case "checkbox":
                return f"{check_box(bool(inline.checked))} "
        text = escape(inline.text or "")
        return f"<s>{text}</s>" if inline.style and inline.style.strike else text
