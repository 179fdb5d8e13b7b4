"""PowerPoint presentations: each slide is a page."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation

from core.documents import Block, Kind, Parsed, Place
from core.errors import UnreadableError, first_line
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.html_tree import Element
from ingestion.readers.merged_cells import Cell, Row, table_blocks
from ingestion.readers.numerals import numeral
from ingestion.readers.pictures import note_pictures
from ingestion.readers.pptx_charts import chart_blocks
from ingestion.readers.zipped_xml import paragraph_texts, parse_xml

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_TITLES = ("title", "ctrTitle")
_MARGINAL = ("sldNum", "dt")


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "PowerPoint presentation") as archive:
        if "ppt/presentation.xml" not in archive.namelist():
            raise UnreadableError("It is no presentation, whatever its name says. Give it the right extension.")
        note_pictures(archive, context)
    slides = Presentation(io.BytesIO(data)).slides
    if len(slides) > context.max_pages:
        raise UnreadableError(f"It has more than {context.max_pages} slides. Split it, or raise ingest.max_pages.")
    blocks: list[Block] = []
    warnings: list[str] = []
    title = ""
    for number, slide in enumerate(slides, 1):
        place = Place(page=number)
        found = list(_slide_blocks(slide, place, warnings))
        if found and found[0].level:
            title = found[0].text if number == 1 else title
        elif found and blocks:
            # Or its text would be filed under the title of the slide before.
            blocks.append(Block(Kind.HEADING, f"Slide {number}", place, level=1))
        blocks += found
        context.keep_alive()
    return Parsed(blocks, title, {"pages": [str(len(slides))]}, warnings)


def _slide_blocks(slide: Any, place: Place, warnings: list[str]) -> Iterator[Block]:
    positions = {shape.element: (shape.top or 0, shape.left or 0) for shape in slide.shapes}
    shapes = sorted(_shapes(slide.shapes.element, positions), key=lambda shape: _placeholder(shape) not in _TITLES)
    for shape in shapes:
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
                warnings.append(
                    f"A chart or object on slide {place.page} was not read ({first_line(error)}). "
                    "Add its data as a table."
                )
        elif shape.tag.endswith("}pic"):
            descriptions = (item.get("descr", "") for item in shape.iter("{*}cNvPr"))
            # Without a space it is the picture's file name.
            yield from (Block(Kind.PARAGRAPH, text, place) for text in descriptions if " " in text.strip())
        elif role not in _MARGINAL:
            yield from _text_blocks(shape, place, is_bulleted=role in ("body", "obj"))
    if slide.has_notes_slide:
        shapes = slide.notes_slide.element.iter("{*}sp")
        notes = [text for shape in shapes if _placeholder(shape) not in _MARGINAL for text in paragraph_texts(shape)]
        if notes:
            yield Block(Kind.PARAGRAPH, "Speaker notes: " + "\n".join(notes), place)


def _shapes(group: Iterable[Element], positions: dict[Element, tuple[int, int]]) -> Iterator[Element]:
    """The shapes from top to bottom, groups kept together.

    The XML is walked as python-pptx skips shapes with equations.
    """
    for shape in sorted(group, key=lambda shape: positions.get(shape) or _offset(shape)):
        name = str(shape.tag).rpartition("}")[2]
        if name == "grpSp":
            yield from _shapes(shape, positions)
        elif name == "AlternateContent" and len(shape):
            yield from _shapes(shape[0], positions)
        elif name in ("sp", "pic", "graphicFrame"):
            yield shape


def _offset(shape: Element) -> tuple[int, int]:
    offset = shape.find(".//{*}off")
    return (0, 0) if offset is None else (int(offset.get("y", "0")), int(offset.get("x", "0")))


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
