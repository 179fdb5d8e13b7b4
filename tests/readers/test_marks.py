"""Type and layout that carry meaning, across formats."""

import io

import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx import Presentation

from core.documents import CELL_SEPARATOR, join_cells
from ingestion.readers import formats
from ingestion.readers.context import Context
from tests.support.files import zipped


def parse(name, data):
    return formats.read(name, data if isinstance(data, bytes) else data.encode(), Context())


def texts(name, data):
    return [block.text for block in parse(name, data).blocks]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        (
            "<style>@media print{p{text-decoration:line-through}} td .old,a:hover{text-decoration:line-through red}"
            "td .old.back{text-decoration:none}</style><table><td><b class=old>5 </b><b class='old back'>4</b> <a>€",
            ["[struck out: 5] 4 €"],
        ),
        ("<del><p>One.</p><p>Two.</p></del><p>Three.", ["[struck out: One.]", "[struck out: Two.]", "Three."]),
        (
            "<p>Rinse it well.</p><aside>Never dry.</aside><p>Store it cool.",
            ["Rinse it well.", "Never dry.", "Store it cool."],
        ),
        (
            "<main>Rinse it well each week.</main><aside class=warning>Never dry.</aside><aside>Advert</aside>",
            ["Rinse it well each week.", "Never dry."],
        ),
        (
            "<table><tr><td>Lab: north<td>Day: Monday<tr><td>Test<td>Limit<tr><td>Iron<td>0.2</table>",
            ["Lab: north\nDay: Monday", "Test | Limit", "Iron | 0.2"],
        ),
        (
            "<table><tr><th><th colspan=2>Sales<tr><td>Shop<td>2030<td>2031<tr><td>Pier<td>5<td>6</table>",
            ["Shop | Sales 2030 | Sales 2031", "Pier | 5 | 6"],
        ),
        (
            "<table><tr><th><th>Oslo<th>Kiel<tr><td>Opened<td>1990<td>2001<tr><td>Staff<td>5<td>6</table>",
            [" | Oslo | Kiel", "Opened | 1990 | 2001", "Staff | 5 | 6"],
        ),
    ],
)
def test_a_page(page, shown):
    assert texts("a.html", page) == shown


def test_labels_above_a_sheets_table():
    blocks = parse("a.csv", "Lab: north,Day: Monday\nTest,Limit\nIron,0.2\nLead,0.1").blocks
    assert [block.kind for block in blocks] == ["paragraph", "columns", "row", "row"]


def test_a_plus_stays_at_the_start_of_a_line():
    assert texts("a.txt", "Limits:\n+ 5 °C\n- 5 °C") == ["Limits:", "+ 5 °C", "- 5 °C"]


@settings(derandomize=True, database=None)
@given(st.lists(st.text("a| ", max_size=6), min_size=1, max_size=4))
def test_no_cell_shifts_its_row(cells):
    row = join_cells(cells).split(CELL_SEPARATOR)
    assert [cell.replace(" ", "").replace("｜", "|") for cell in row] == [cell.replace(" ", "") for cell in cells]


ROWS = [("Part", "Cost", "Price"), ("Hose", 3, 12), ("Secret", 1, 2), ("Seal", 4, 9)]


def xlsx():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("S")
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        sheet.write(3, 2, 9, book.add_format({"font_strikeout": True}))
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(1, 1, options={"hidden": True})
    return file.getvalue()


def xls():
    sheet = (book := xlwt.Workbook()).add_sheet("S")
    for number, row in enumerate(ROWS):
        for column, value in enumerate(row):
            sheet.write(number, column, value, xlwt.easyxf(f"font: struck_out {'on' if value == 9 else 'off'}"))
    sheet.row(2).hidden = sheet.col(1).hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods():
    spaces = (f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("style", "table", "text"))
    hidden, struck = 'table:visibility="collapse"', 'table:style-name="x"'
    rows = "".join(
        f"<table:table-row {hidden * (row[0] == 'Secret')}>"
        + "".join(
            f"<table:table-cell {struck * (cell == 9)}><text:p>{cell}</text:p></table:table-cell>" for cell in row
        )
        + "</table:table-row>"
        for row in ROWS
    )
    style = '<style:style style:name="x"><style:text-properties style:text-line-through-style="solid"/></style:style>'
    table = f'<table:table table:name="S"><table:table-column/><table:table-column {hidden}/>{rows}</table:table>'
    return zipped({"content.xml": f"<content {' '.join(spaces)}>{style}{table}</content>"})


@pytest.mark.parametrize("make", [xlsx, xls, ods])
def test_hidden_cells_are_left_out_and_named(make):
    parsed = parse(f"a.{make.__name__}", make())
    assert [(block.place.rows[0], block.text) for block in parsed.blocks[1:]] == [
        (1, "Part | Price"),
        (2, "Hose | 12"),
        (4, "Seal | [struck out: 9]"),
    ]
    assert "row 3; column B" in parsed.warnings[0]


def test_rows_that_a_filter_hides_are_read():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("S")
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        sheet.autofilter(0, 0, 3, 2)
        sheet.filter_column(2, "x > 5")
        sheet.set_row(2, options={"hidden": True})
    assert "Secret | 1 | 2" in texts("a.xlsx", file.getvalue())


def test_marks_on_a_slide():
    slides = Presentation()
    paragraph = slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text_frame.paragraphs[0]
    for text, look in (("5", {"strike": "sngStrike"}), (" 10", {}), ("6", {"baseline": "30000"})):
        run = paragraph.add_run()
        run.text = text
        run._r.get_or_add_rPr().attrib.update(look)
    slides.save(file := io.BytesIO())
    assert texts("a.pptx", file.getvalue()) == ["[struck out: 5] 10^6"]


def test_deep_json_does_not_multiply():
    source = '{"name": "A long name of a part", "x": 1, "children": [' * 150 + "1" + "]}" * 150
    assert sum(map(len, texts("a.json", source))) < 25 * len(source)
