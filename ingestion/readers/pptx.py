"""PowerPoint presentations: each slide is a page."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import Any

from pptx import Presentation

from core.documents import Block, Kind, Parsed, Place
from core.errors import UnreadableError, first_line
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.html_tree import Element
from ingestion.readers.marks import COMMENTS_LEFT_OUT, linked
from ingestion.readers.merged_cells import Cell, Row, table_blocks
from ingestion.readers.numerals import numeral
from ingestion.readers.picture_text import picture_lines
from ingestion.readers.pptx_charts import chart_blocks
from ingestion.readers.slides import Shape, slide_blocks
from ingestion.readers.zipped_xml import paragraph_texts, parse_xml

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_TITLES = ("title", "ctrTitle")
_MARGINAL = ("sldNum", "dt")

_Box = tuple[float, float, float, float]  # left, top, width, height


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "PowerPoint presentation") as archive:
        if "ppt/presentation.xml" not in archive.namelist():
            raise UnreadableError("It is no presentation, whatever its name says. Give it the right extension.")
        if any(name.startswith("ppt/comments/") for name in archive.namelist()):
            context.warn(COMMENTS_LEFT_OUT)
    slides = Presentation(io.BytesIO(data)).slides
    if len(slides) > context.max_pages:
        raise UnreadableError(f"It has more than {context.max_pages} slides. Split it, or raise ingest.max_pages.")
    blocks: list[Block] = []
    read_picture = cache(lambda picture: picture_lines(picture, context))
    for number, slide in enumerate(slides, 1):
        _write_out_links(slide)
        place = Place(page=number)
        # A placeholder takes its place from the layout, which python-pptx looks up.
        boxes = {each.element: (each.left, each.top, each.width, each.height) for each in slide.shapes}
        shapes = [
            Shape(*box, list(_shape_blocks(shape, slide, place, read_picture, context)))
            for shape, box in _shapes(slide.shapes.element, boxes)
        ]
        pads = slide.notes_slide.element.iter("{*}sp") if slide.has_notes_slide else ()
        notes = [text for pad in pads if _placeholder(pad) not in _MARGINAL for text in paragraph_texts(pad)]
        blocks += slide_blocks(number, shapes, notes)
        context.keep_alive()
    title = blocks[0].text if blocks and blocks[0].level and blocks[0].place.page == 1 else ""
    return Parsed(blocks, title, {"pages": [str(len(slides))]})


def _write_out_links(slide: Any) -> None:
    runs = slide.element.iterfind(".//{*}r")
    for (_, link), own in groupby(runs, key=lambda run: (run.getparent(), _link_id(run))):
        texts = [text for run in own for text in run.iterfind("{*}t")]
        if texts and link in slide.part.rels:
            words = "".join(text.text or "" for text in texts)
            texts[-1].text = linked(words, slide.part.rels[link].target_ref)[len(words) - len(texts[-1].text or "") :]


def _link_id(element: Element, path: str = "{*}rPr/{*}hlinkClick", name: str = "}id") -> str:
    links = element.iterfind(path)
    return next((str(value) for link in links for key, value in link.items() if str(key).endswith(name)), "")


def _shape_blocks(
    shape: Element, slide: Any, place: Place, read_picture: Callable[[bytes], list[str]], context: Context
) -> Iterator[Block]:
    role = _placeholder(shape)
    if role in _TITLES:
        if text := " ".join(paragraph_texts(shape)):
            yield Block(Kind.HEADING, text, place, level=1)
    elif (table := shape.find(".//{*}tbl")) is not None:
        yield from table_blocks([Row(list(_cells(row)), place) for row in table.iterfind("{*}tr")])
    elif shape.tag.endswith("}graphicFrame"):
        try:
            yield from _graphic_blocks(shape, slide, place)
        except Exception as error:  # python-pptx raises all sorts for what it does not know
            context.warn(
                f"A chart or object on slide {place.page} was not read ({first_line(error)}). Add its data as a table."
            )
    elif shape.tag.endswith("}pic"):
        descriptions = (item.get("descr", "") for item in shape.iter("{*}cNvPr"))
        # Without a space it is the picture's file name.
        yield from (Block(Kind.PARAGRAPH, text, place) for text in descriptions if " " in text.strip())
        with suppress(KeyError, ValueError):  # it is only linked
            if lines := read_picture(slide.part.related_part(_link_id(shape, ".//{*}blip", "}embed")).blob):
                yield Block(Kind.PARAGRAPH, "\n".join(lines), place)
    elif role not in _MARGINAL:
        yield from _text_blocks(shape, place, is_bulleted=role in ("body", "obj"))


def _shapes(group: Iterable[Element], boxes: dict[Element, Any]) -> Iterator[tuple[Element, _Box]]:
    """Each shape with its box on the slide. The XML is walked as python-pptx skips shapes with equations."""
    for shape in group:
        name = str(shape.tag).rpartition("}")[2]
        if name == "grpSp":
            (left, top, width, height), (x, y, across, down) = _box(shape, "off", "ext"), _box(shape, "chOff", "chExt")
            wider, higher = width / (across or 1), height / (down or 1)
            for inner, box in _shapes(shape, boxes):
                yield inner, (left + (box[0] - x) * wider, top + (box[1] - y) * higher, box[2] * wider, box[3] * higher)
        elif name == "AlternateContent" and len(shape):
            yield from _shapes(shape[0], boxes)
        elif name in ("sp", "pic", "graphicFrame"):
            yield shape, _box(shape, "off", "ext") if None in boxes.get(shape, [None]) else boxes[shape]


def _box(shape: Element, corner: str, size: str) -> _Box:
    parts = (shape.find(f".//{{*}}xfrm/{{*}}{name}") for name in (corner, size))
    stated = {key: value for part in parts if part is not None for key, value in part.items()}
    left, top, width, height = (float(stated.get(name, 0)) for name in ("x", "y", "cx", "cy"))
    return left, top, width, height


def _placeholder(shape: Element) -> str:
    mark = shape.find(".//{*}ph")
    return "" if mark is None else mark.get("type", "obj")


def _cells(row: Element) -> Iterator[Cell]:
    for cell in row.iterfind("{*}tc"):
        if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}:
            yield Cell(" ".join(paragraph_texts(cell)), int(cell.get("gridSpan", "1")), int(cell.get("rowSpan", "1")))


def _graphic_blocks(frame: Element, slide: Any, place: Place) -> Iterator[Block]:
    for link in frame.iter("{*}chart", "{*}relIds", "{*}oleObj"):
        targets = {str(name).rpartition("}")[2]: target for name, target in link.items()}
        if link.tag.endswith("}oleObj"):
            raise ValueError("it is an embedded file")
        if "dm" in targets:  # SmartArt
            texts = paragraph_texts(parse_xml(slide.part.related_part(targets["dm"]).blob))
            yield from (Block(Kind.ITEM, f"- {text}", place) for text in texts)
        else:
            yield from chart_blocks(slide.part.related_part(targets["id"]).chart, place)


def _text_blocks(shape: Element, place: Place, *, is_bulleted: bool) -> Iterator[Block]:
    counts: dict[int, int] = {}  # of the numbered items at each depth
    for paragraph in shape.iter("{*}p"):
        if not (text := " ".join(paragraph_texts(paragraph))):
            continue
        properties = paragraph.find("{*}pPr")
        depth = 0 if properties is None else int(properties.get("lvl", "0"))
        numbering = paragraph.find("{*}pPr/{*}buAutoNum")
        counts = {at: count for at, count in counts.items() if at < depth + (numbering is not None)}
        if numbering is not None:
            counts[depth] = counts.get(depth, int(numbering.get("startAt", "1")) - 1) + 1
            style = _NUMERALS.get(numbering.get("type", "")[:7], "1")
            yield Block(Kind.ITEM, f"{numeral(counts[depth], style)}. {text}", place)
        elif paragraph.find("{*}pPr/{*}buChar") is not None or (
            is_bulleted and paragraph.find("{*}pPr/{*}buNone") is None
        ):
            yield Block(Kind.ITEM, f"- {text}", place)
        else:
            yield Block(Kind.PARAGRAPH, text, place)
