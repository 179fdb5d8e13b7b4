import io
import zipfile
from pathlib import Path

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context
from tests.support.files import zipped


def read(deck, **limits):
    data = io.BytesIO()
    deck.save(data)
    return formats.read("a.pptx", data.getvalue(), Context(**limits))


def add_slide(deck, title):
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = title
    return slide


def test_slides_groups_tables_and_notes():
    deck = Presentation()
    add_slide(deck, "Plan").placeholders[1].text = "Dig"
    slide = add_slide(deck, "Costs")
    table = slide.shapes.add_table(3, 2, 0, 500, 90, 90).table
    table.cell(1, 0).merge(table.cell(2, 0))
    for at, text in {(0, 0): "Item", (0, 1): "Cost", (1, 0): "Seed", (1, 1): "1", (2, 1): "2"}.items():
        table.cell(*at).text = text
    slide.shapes.add_group_shape().shapes.add_textbox(0, 10, 9, 9).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Smile"
    assert [(block.place.page, block.kind, block.text) for block in read(deck).blocks] == [
        (1, "heading", "Plan"),
        (1, "item", "- Dig"),
        (2, "heading", "Costs"),
        (2, "paragraph", "Grouped"),
        (2, "columns", "Item | Cost"),
        (2, "row", "Seed | 1"),
        (2, "row", "Seed | 2"),
        (2, "paragraph", "Speaker notes: Smile"),
    ]
    with pytest.raises(UnreadableError, match="more than 1 slides"):
        read(deck, max_pages=1)


def test_a_chart_gives_its_data_or_a_warning():
    deck, data = Presentation(), CategoryChartData(number_format="0.0%")
    data.categories = ["East"]
    data.add_series("Share", [0.125])
    chart = add_slide(deck, "Sales").shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data).chart
    assert [block.text for block in read(deck).blocks] == ["Sales", "Category | Share", "East | 12.5%"]
    plot = chart.element.find(".//{*}pieChart")
    plot.tag = plot.tag.replace("pieChart", "pie3DChart")
    assert "slide 1" in read(deck).warnings[0]


def test_a_chart_in_a_word_document():
    data = CategoryChartData()
    data.categories = ["East"]
    data.add_series("Loans", [4120])
    with zipfile.ZipFile(Path(__file__).with_name("files") / "pump.docx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["word/charts/chart1.xml"] = data.xml_bytes(XL_CHART_TYPE.PIE)
    blocks = formats.read("a.docx", zipped(parts), Context()).blocks
    assert [block.text for block in blocks[-2:]] == ["Category | Loans", "East | 4120"]
