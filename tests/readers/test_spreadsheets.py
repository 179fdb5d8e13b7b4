import io
import json
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
import xlwt

from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context
from tests.support.files import zipped

DOCUMENTS = Path(__file__).parents[2].parent / "shared" / "data" / "documents"
CELLS = [(0.125, "0.0%"), (1200, '"$"#,##0.00'), (45356, "d mmm yyyy"), (123, "00000"), (True, ""), (0.1 + 0.2, "")]
SHOWN = "12.5% | $1,200.00 | 5 Mar 2024 | 00123 | TRUE | 0.3"


def parse(name, data):
    return formats.read(name, data, Context())


def texts(parsed):
    return [block.text for block in parsed.blocks]


def xlsx(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        fill(book, book.add_worksheet("Sales"))
    return file.getvalue()


def shown_xlsx():
    def fill(book, sheet):
        for column, (value, code) in enumerate(CELLS, 1):
            sheet.write(2, column, "abcdef"[column - 1])
            sheet.write(3, column, value, book.add_format({"num_format": code}))
        secret = book.add_worksheet("Secret")
        secret.write(0, 0, "hush")
        secret.hide()

    return xlsx(fill)


def shown_xls():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet, secret = book.add_sheet("Sales"), book.add_sheet("Secret")
    for column, (value, code) in enumerate(CELLS, 1):
        sheet.write(2, column, "abcdef"[column - 1])
        sheet.write(3, column, value, xlwt.easyxf(num_format_str=code or "General"))
    secret.write(0, 0, "hush")
    secret.visibility = 1
    book.save(file)
    return file.getvalue()


def ods_row(cells, attributes=""):
    written = (
        cell if cell[0] == "<" else f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in cells
    )
    return f"<table:table-row {attributes}>{''.join(written)}</table:table-row>"


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "style", "table", "text")
    )
    content = f"""<office:document-content {spaces}>
        <style:style style:name="off"><style:table-properties table:display="false"/></style:style>
        <table:table table:name="Sales">{"".join(rows)}</table:table>
        <table:table table:name="Secret" table:style-name="off">{ods_row(["hush"])}</table:table>
        </office:document-content>"""
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def shown_ods():
    empty = '<table:table-cell table:number-columns-repeated="16384"/>'
    return ods(
        ods_row([empty], 'table:number-rows-repeated="2"'),
        ods_row([*"abcdef", empty]),
        ods_row([cell.replace(" ", "<text:s/>") for cell in SHOWN.split(" | ")]),
        ods_row([empty], 'table:number-rows-repeated="1048570"'),
    )


FILES = [("a.xlsx", shown_xlsx), ("a.xls", shown_xls), ("a.ods", shown_ods)]


@pytest.mark.parametrize(("name", "build"), FILES)
def test_cells_are_read_as_shown_and_hidden_sheets_named(name, build):
    parsed = parse(name, build())
    assert [(block.kind, block.text, block.place.describe()) for block in parsed.blocks] == [
        ("heading", "Sales", "sheet Sales"),
        ("columns", "a | b | c | d | e | f", "sheet Sales, row 3"),
        ("row", SHOWN, "sheet Sales, row 4"),
    ]
    assert parsed.warnings == ['The hidden sheet "Secret" was left out. Unhide it to have it read.']


@pytest.mark.parametrize(("name", "build"), FILES)
def test_broken_files_say_why(name, build):
    with pytest.raises(UnreadableError, match="damaged"):
        parse(name, build()[:700])
    with pytest.raises(UnreadableError, match="whatever its name says"):
        parse(name, b"<html>")
    with pytest.raises(UnreadableError, match="whatever its name says"):
        parse(name, zipped({"a.txt": "a"}))
    with pytest.raises(UnreadableError, match="password"):
        parse(name, b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"))


def test_merged_titles_headers_and_labels():
    def fill(book, sheet):
        sheet.merge_range("A1:D1", "Report")
        sheet.merge_range("A2:A3", "Region")
        sheet.merge_range("B2:C2", "Sales")
        sheet.write_row("B3", ["Q1", "Q2", "Staff"])
        sheet.merge_range("A4:A5", "North")
        sheet.write_row("B4", [1, 2, 7])
        sheet.write_row("B5", [3, 4, 9])

    assert texts(parse("a.xlsx", xlsx(fill)))[1:] == [
        "Report",
        "Region | Sales Q1 | Sales Q2 | Staff",
        "North | 1 | 2 | 7",
        "North | 3 | 4 | 9",
    ]


def test_formulas_comments_and_text_boxes():
    def fill(book, sheet):
        sheet.write_row("A1", ["Saved", "Unsaved"])
        sheet.write_formula("A2", "=1+1", value=2)
        sheet.write_formula("B2", "=2+2")
        sheet.write_comment("A2", "Checked")
        sheet.insert_textbox("D4", "Draft only")

    parsed = parse("a.xlsm", xlsx(fill))
    assert texts(parsed)[2:] == ["2 | ", "Comment on A2: Checked", "Draft only"]
    assert 'no saved value in sheet "Sales", cell B2.' in parsed.warnings[0]


def test_wrong_dimensions_are_ignored():
    with zipfile.ZipFile(io.BytesIO(shown_xlsx())) as archive:
        parts = {name: archive.read(name).replace(b'ref="B3:G4"', b'ref="A1"') for name in archive.namelist()}
    assert texts(parse("a.xlsx", zipped(parts)))[-1] == SHOWN


def test_ods_repeats_comments_and_formulas():
    twice = """<table:table-cell table:number-columns-repeated="2">
        <office:annotation><text:p>Checked</text:p></office:annotation><text:p>1</text:p></table:table-cell>"""
    formula = '<table:table-cell table:formula="of:=1"/>'
    parsed = parse("a.ods", ods(ods_row("abc"), ods_row([twice, formula], 'table:number-rows-repeated="2"')))
    assert texts(parsed)[2:] == ["1 | 1 | ", "1 | 1 | ", "Comment on A2: Checked"]
    assert "cell C2." in parsed.warnings[0]
    with pytest.raises(UnreadableError, match="unpack to too much"):
        parse("a.ods", ods(ods_row("abc", 'table:number-rows-repeated="999999999"')))


@pytest.mark.skipif(not DOCUMENTS.is_dir(), reason="the sample documents are not beside the repository")
@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("duck-counts.xlsx", ["Year | Freshwater Ducks"]),
        ("japanese-shift-jis.csv", ["名前 | 年齢 | 住所"]),
        ("revenue-semicolon.csv", ["Year | Month | Revenue | Costs"]),
        ("stanley-cups.tsv", ["Team | Location | Stanley Cups"]),
        ("garden-tools.json", []),
        ("garden-tools.jsonl", []),
    ],
)
def test_real_files(name, columns):
    parsed = parse(name, (DOCUMENTS / "files" / name).read_bytes())
    probes = map(json.loads, (DOCUMENTS / "probes.jsonl").read_text(encoding="utf-8").splitlines())
    expected = next(probe["expect"] for probe in probes if probe["file"] == name)
    assert any(expected in text for text in texts(parsed))
    assert [block.text for block in parsed.blocks if block.kind == "columns"] == columns
