import io
import random
import re
import textwrap

import pytest
from reportlab.lib.pagesizes import letter
from reportlab.lib.styles import ParagraphStyle, getSampleStyleSheet
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context

STYLES = getSampleStyleSheet()
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
FIRST = (
    "The harbour opens at dawn and closes when the last ferry has come in, unless the wind is too strong for "
    "the pilots to go out and meet the ships that wait beyond the bar."
)
SECOND = (
    "Every vessel pays its dues at the office on the north quay, where the clerk writes its name and tonnage "
    "in a book that has been kept since the old pier burned down."
)


def drawn(*pages, **options):
    output = io.BytesIO()
    canvas = Canvas(output, pagesize=letter, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def typeset(*story, decorate=lambda canvas, document: None, **options):
    output = io.BytesIO()
    document = SimpleDocTemplate(output, pagesize=letter, **options)
    document.build(list(story), onFirstPage=decorate, onLaterPages=decorate)
    return output.getvalue()


def write(canvas, x, y, lines):
    for index, line in enumerate(lines):
        canvas.drawString(x, y - 14 * index, line)


def parse(data, **options):
    return formats.read("a.pdf", data, Context(**options))


def read(data):
    return [(block.kind, block.text) for block in parse(data).blocks]


def test_headings_paragraphs_and_items():
    parsed = parse(
        typeset(
            Paragraph("Harbour Rules", STYLES["Title"]),
            Paragraph("Opening hours", STYLES["Heading2"]),
            Paragraph(FIRST, STYLES["BodyText"]),
            Paragraph("<b>Dues:</b> " + SECOND, STYLES["BodyText"]),
            PageBreak(),
            Paragraph("Use <i>a*b</i> and snake_case #1", STYLES["Bullet"], bulletText="•"),
        )
    )
    assert [(block.kind, block.text, block.level, block.place.page) for block in parsed.blocks] == [
        ("heading", "Harbour Rules", 1, 1),
        ("heading", "Opening hours", 2, 1),
        ("paragraph", FIRST, 0, 1),
        ("paragraph", "Dues: " + SECOND, 0, 1),
        ("item", "- Use a*b and snake_case #1", 0, 2),
    ]
    assert parsed.title == "Harbour Rules"


@pytest.mark.parametrize(("stated", "title"), [("The harbour opens", "The harbour opens"), ("Draft 3.doc", "")])
def test_a_stated_title_counts_only_if_the_page_shows_it(stated, title):
    assert parse(typeset(Paragraph(FIRST), title=stated)).title == title


def test_the_box_is_from_the_top_left():
    [block] = parse(drawn(lambda canvas: canvas.drawString(100, 692, "Hello there"))).blocks
    assert block.place.box == pytest.approx((100, 89, 158, 103), abs=2)


def test_columns_are_read_one_after_the_other():
    def draw(canvas):
        write(canvas, 320, 700, textwrap.wrap(SECOND, 40))
        write(canvas, 72, 700, textwrap.wrap(FIRST, 40))
        write(
            canvas,
            72,
            600,
            ["A closing line runs across the whole width of the page, under both of the columns."],
        )

    assert [text[:20] for _, text in read(drawn(draw))] == [FIRST[:20], SECOND[:20], "A closing line runs "]
    assert read(drawn(draw))[:2] == [("paragraph", FIRST), ("paragraph", SECOND)]


def test_narrow_justified_prose_is_no_table():
    style = ParagraphStyle("narrow", alignment=4, rightIndent=330)
    assert read(typeset(Paragraph(f"{FIRST} {SECOND}", style))) == [("paragraph", f"{FIRST} {SECOND}")]


def test_hyphens_at_line_ends():
    lines = ["A self-locking nut needs no mainte-", "nance, and so we fit the self-", "locking kind."]
    assert read(drawn(lambda canvas: write(canvas, 72, 700, lines))) == [
        ("paragraph", "A self-locking nut needs no maintenance, and so we fit the self-locking kind.")
    ]


def test_chinese_gains_no_spaces():
    registerFont(UnicodeCIDFont("STSong-Light"))
    lines = ["维基百科是一个自由内容、公开编辑，", "且多语言的网络百科全书协作计划项目", "由志愿者编写。"]

    def draw(canvas):
        canvas.setFont("STSong-Light", 12)
        write(canvas, 72, 700, lines)

    assert read(drawn(draw)) == [("paragraph", "".join(lines))]


def letterhead(canvas, document):
    canvas.drawString(72, 760, "Harbour Board stock list")
    canvas.drawString(280, 30, f"Page {document.page}")


@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "plain"])
@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("count", [35, 50, 150])
@pytest.mark.parametrize("last_cell", ["{}.50", "Shelf {}"])
def test_a_table_goes_on_over_pages(style, repeat, count, last_cell):
    rows = [[f"Part {number}", "Steel bolt", last_cell.format(number)] for number in range(count)]
    table = Table([["Code", "Name", "Note"], *rows], colWidths=110, style=style, repeatRows=repeat)
    blocks = read(typeset(table, decorate=letterhead))
    start = blocks.index(("columns", "Code | Name | Note")) + 1
    assert blocks[start : start + count] == [("row", " | ".join(row)) for row in rows]
    assert {kind for kind, _ in blocks[start + count :]} <= {"paragraph"}


def test_another_table_on_the_next_page_has_its_own_columns():
    first = Table([["Port", "Ships"], ["Leith", "12"], ["Hull", "7"]], colWidths=100)
    second = Table([["Crop", "Tons"], ["Oats", "3"], ["Rye", "4"]], colWidths=100)
    columns = [text for kind, text in read(typeset(first, PageBreak(), second)) if kind == "columns"]
    assert columns == ["Port | Ships", "Crop | Tons"]


@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "plain"])
@pytest.mark.parametrize("title_alignment", ["LEFT", "CENTER"])
def test_a_title_row_and_a_header_of_two_levels(style, title_alignment):
    cells = [
        ["Landings by port", "", "", "", ""],
        ["", "Cod", "", "Herring", ""],
        ["Port", "2022", "2023", "2022", "2023"],
        ["Leith", "1,200", "1,350", "80", "95"],
        ["Hull", "700", "", "60", "65"],
    ]
    spans = [("SPAN", (0, 0), (4, 0)), ("SPAN", (1, 1), (2, 1)), ("SPAN", (3, 1), (4, 1))]
    alignment = [("ALIGN", (1, 1), (-1, -1), "CENTER"), ("ALIGN", (0, 0), (0, 0), title_alignment)]
    assert read(typeset(Table(cells, colWidths=80, style=style + spans + alignment))) == [
        ("paragraph", "Landings by port"),
        ("columns", "Port | Cod 2022 | Cod 2023 | Herring 2022 | Herring 2023"),
        ("row", "Leith | 1,200 | 1,350 | 80 | 95"),
        ("row", "Hull | 700 |  | 60 | 65"),
    ]


@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "plain"])
@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells_stay_in_their_row(style, alignment):
    cells = [
        ["Rule", "Wording", "Fine"],
        ["Hours", Paragraph(FIRST), "50"],
        ["Dues", Paragraph(SECOND), "75"],
    ]
    table = Table(cells, colWidths=[80, 240, 60], style=[*style, ("VALIGN", (0, 0), (-1, -1), alignment)])
    assert read(typeset(table)) == [
        ("columns", "Rule | Wording | Fine"),
        ("row", f"Hours | {FIRST} | 50"),
        ("row", f"Dues | {SECOND} | 75"),
    ]


def test_boxed_cells_of_prose_are_no_page_columns():
    cells = [
        ["Before", "After"],
        [Paragraph(FIRST), Paragraph(SECOND)],
        [Paragraph(SECOND), Paragraph(FIRST)],
    ]
    assert read(typeset(Table(cells, colWidths=200, style=GRID)))[1] == ("row", f"{FIRST} | {SECOND}")


def test_currency_signs_stay_with_their_figures():
    cells = [
        ["", "", "2023", "", "2022"],
        ["Sales", "$", "1,400", "$", "1,250"],
        ["Costs", "", "(900)", "", "(5)"],
    ]
    assert read(typeset(Table(cells, colWidths=[150, 30, 50, 30, 50]))) == [
        ("columns", " | 2023 | 2022"),
        ("row", "Sales | $1,400 | $1,250"),
        ("row", "Costs | (900) | (5)"),
    ]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_table_beside_upright_text(angle):
    def draw(canvas):
        write(canvas, 72, 740, textwrap.wrap(FIRST, 80))
        canvas.translate(300, 400)
        canvas.rotate(angle)
        write(canvas, 0, 0, ["Port", "Leith", "Hull"])
        write(canvas, 100, 0, ["Ships", "12", "7"])

    blocks = parse(drawn(draw)).blocks
    assert [block.text for block in blocks] == [FIRST, "Port | Ships", "Leith | 12", "Hull | 7"]
    left, top, right, bottom = blocks[1].place.box
    assert left - 1 <= 300 <= right + 1
    assert top - 1 <= 392 <= bottom + 1


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_page_shown_sideways(angle):
    def draw(canvas):
        canvas.setPageRotation(angle)
        write(canvas, 72, 400, textwrap.wrap(FIRST, 60))

    assert read(drawn(draw)) == [("paragraph", FIRST)]


def test_titles_that_differ_only_in_a_number_are_no_running_header():
    def page(number):
        return lambda canvas: (
            canvas.drawString(72, 750, f"Invoice {number}"),
            canvas.drawString(72, 600, "Paid."),
        )

    texts = [text for _, text in read(drawn(*map(page, range(1041, 1046))))]
    assert texts[::2] == [f"Invoice {number}" for number in range(1041, 1046)]


def test_more_than_a_thousand_pages():
    data = drawn(*[lambda canvas: canvas.drawString(72, 700, f"Entry {canvas.getPageNumber()}.")] * 1020)
    steps = []
    blocks = parse(data, keep_alive=lambda: steps.append(1)).blocks
    assert [(block.place.page, block.text) for block in blocks] == [(n, f"Entry {n}.") for n in range(1, 1021)]
    assert len(steps) >= 10
    with pytest.raises(UnreadableError, match="1,020 pages, and the limit is 1,000"):
        parse(data, max_pages=1000, keep_alive=pytest.fail)


def test_a_password():
    with pytest.raises(UnreadableError, match="password"):
        parse(typeset(Paragraph(FIRST), encrypt="sesame"))


def test_a_file_cut_short():
    data = typeset(Paragraph(FIRST))
    with pytest.raises(UnreadableError, match="cut short"):
        parse(data[: len(data) // 2])


@pytest.mark.parametrize("seed", range(5))
def test_no_layout_loses_a_word(seed):
    chance = random.Random(seed)
    written = []

    def draw(canvas):
        lefts = chance.sample(range(40, 480, 110), chance.randint(1, 4))
        for y in range(680, chance.randint(120, 660), -chance.choice([12, 14, 24])):
            canvas.setFont(chance.choice(["Helvetica", "Helvetica-Bold", "Courier"]), chance.choice([8, 8, 11]))
            if chance.random() < 0.2:
                canvas.line(30, y - 3, 580, y - 3)
            for left in chance.sample(lefts, chance.randint(0, len(lefts))):
                written.append(f"{10_000 + len(written)}")
                form = chance.choice(["{}", "{}", "Name {}", "and so {}", "(a) {}", "$ {}", "{}:", "• {}"])
                canvas.drawString(left + chance.choice([0, 0, 9]), y, form.format(written[-1]))

    text = " ".join(text for _, text in read(drawn(*[draw] * 20)))
    assert set(re.findall(r"\d{5}", text)) == set(written)


@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "plain"])
@pytest.mark.parametrize("width", [2, 3, 4])
def test_a_centred_title_row_names_no_column(style, width):
    cells = [
        ["Stock list", "", "", ""],
        ["Item", "Qty", "Town", "Bin"],
        ["Bolt", "4", "Hull", "A"],
        ["Nut", "5", "Ayr", "B"],
    ]
    title = [("SPAN", (0, 0), (-1, 0)), ("ALIGN", (0, 0), (-1, 0), "CENTER")]
    table = Table([row[:width] for row in cells], colWidths=100, style=style + title)
    assert read(typeset(table))[:2] == [
        ("paragraph", "Stock list"),
        ("columns", " | ".join(cells[1][:width])),
    ]


def test_a_short_numbered_list():
    lines = ["What to do first", "1. Open the door", "2. Close it"]
    assert read(drawn(lambda canvas: write(canvas, 72, 700, lines))) == list(
        zip(["paragraph", "item", "item"], lines, strict=True)
    )


def without_names(data):
    """Gives the Symbol font's codes no meaning, as publishers' own fonts of signs do."""
    table = b"1 begincodespacerange <00> <ff> endcodespacerange "
    table += b"4 beginbfchar <2d> <0032> <3d> <00bc> <b1> <e001> <3c> <002c> endbfchar"
    stream = b"999 0 obj << /Length %d >> stream\n%b\nendstream endobj\n" % (len(table), table)
    return data.replace(b"/BaseFont /Symbol", b"/ToUnicode 999 0 R /BaseFont /Symbol").replace(
        b"xref\n", stream + b"xref\n", 1
    )


def test_signs_are_read_from_their_shape():
    signs = {sign: f'<font name="Symbol">{sign}</font>' for sign in ("−", "=", "±", "&lt;")}
    line = "It fell by {}4.5 {} 0.2 (p {} 0.05, n {} 12) in <i>N</i> 2 or <b>2</b> 5 or ¼ hour.".format(
        *(signs[sign] for sign in ("−", "±", "&lt;", "="))
    )
    assert read(without_names(typeset(Paragraph(line)))) == [
        ("paragraph", "It fell by -4.5 ± 0.2 (p < 0.05, n = 12) in N 2 or 2 5 or ¼ hour.")
    ]


@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "plain"])
@pytest.mark.parametrize("repeat", [0, 1])
def test_a_row_that_a_page_break_cuts(style, repeat):
    long = " ".join([FIRST, SECOND] * 12)
    cells = [["Rule", "Wording", "Fine"], ["Hours", Paragraph(long), "50"], ["Dues", Paragraph("Pay first."), "75"]]
    top = [("VALIGN", (0, 0), (-1, -1), "TOP")]
    table = Table(cells, colWidths=[80, 240, 60], style=style + top, repeatRows=repeat, splitInRow=1)
    assert read(typeset(table))[-2:] == [("row", f"Hours | {long} | 50"), ("row", "Dues | Pay first. | 75")]


def test_a_statement_is_not_filed_under_the_last_heading():
    centred = ParagraphStyle("centred", alignment=1)
    table = Table([["", "2031", "2030"], ["Cash", "1,400", "1,250"], ["Debt", "900", "800"]], colWidths=100)
    story = [Paragraph("Outlook", STYLES["Heading2"]), Paragraph(FIRST), PageBreak()]
    blocks = parse(typeset(*story, Paragraph("Consolidated Balance Sheet", centred), Spacer(1, 20), table)).blocks
    assert [(block.text, block.level) for block in blocks if block.level] == [
        ("Outlook", 1),
        ("Consolidated Balance Sheet", 1),
    ]


def test_what_is_typed_into_a_form_or_onto_a_page():
    def draw(canvas):
        canvas.drawString(72, 700, "Name:")
        canvas.acroForm.textfield(name="name", value="Ann Lee", x=110, y=695, height=18)
        canvas.acroForm.choice(name="by", value="Train", options=["Bus", "Train"], x=110, y=650, height=18)
        canvas.freeTextAnnotation("Paid on 3 May", "/Helv 10 Tf", (72, 500, 300, 520))

    text = " ".join(text for _, text in read(drawn(draw)))
    assert all(typed in text for typed in ("Ann Lee", "Train", "Paid on 3 May"))
