"""A source as HTML: a drawn page, a table or a section, with the quote marked."""

import base64
from collections.abc import Iterable, Sequence
from itertools import groupby

from markupsafe import Markup

from answering.answer import Line
from app.web.drawing.pages import Drawing
from app.web.markup import html, joined, marked, quiet
from core.documents import CELL_SEPARATOR, Kind


def page(drawing: Drawing) -> Markup:
    mark = '<mark class="{}" style="left:{:.2%};top:{:.2%};width:{:.2%};height:{:.2%}"></mark>'
    marks = joined(
        html(mark, kind, left, top, right - left, bottom - top)
        for kind, boxes in (("q-words", drawing.words), ("q-block", drawing.blocks))
        for left, top, right, bottom in boxes
    )
    picture = html(
        '<img alt="Page {}" width="{}" height="{}" src="data:image/webp;base64,{}">',
        drawing.number,
        *drawing.size,
        base64.b64encode(drawing.webp).decode(),
    )
    return html('<div class="q-scroll"><div class="q-page">{}{}</div></div>', picture, marks)


def section(headings: Sequence[str], lines: Iterable[Line]) -> Markup:
    parts = [quiet(" › ".join(headings))] if headings else []
    for is_table, run in groupby(lines, key=lambda line: line.kind in (Kind.COLUMNS, Kind.ROW)):
        alike = list(run)
        parts += [_table(alike)] if is_table else map(_paragraph, alike)
    return html('<div class="q-section">{}</div>', joined(parts))


def _paragraph(line: Line) -> Markup:
    tag = {"heading": "h4", "code": "pre"}.get(line.kind, "p")
    return html('<{0} dir="auto">{1}</{0}>', tag, marked(line.text, [line.marked] if line.marked else []))


def _table(lines: list[Line]) -> Markup:
    numbered = any(line.row for line in lines)
    rows = []
    for line in lines:
        tag, start = "th" if line.kind == Kind.COLUMNS else "td", 0
        cells = [html('<th class="q-quiet">{}</th>', line.row or "")] if numbered else []
        for cell in line.text.split(CELL_SEPARATOR):
            first, last = (min(max(at - start, 0), len(cell)) for at in line.marked or (0, 0))
            cells.append(html("<{0}>{1}</{0}>", tag, marked(cell, [(first, last)] if first < last else [])))
            start += len(cell) + len(CELL_SEPARATOR)
        rows.append(html("<tr>{}</tr>", joined(cells)))
    return html('<div class="q-scroll"><table class="q-grid">{}</table></div>', joined(rows))


def page_link(url: str) -> Markup:
    template = '<a class="q-link q-visit" href="{}" target="_blank" rel="noopener noreferrer">Open the page</a>'
    return html(template, url) if url else Markup()
