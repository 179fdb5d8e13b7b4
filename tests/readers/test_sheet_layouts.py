"""Several tables on a sheet, and labels that are shown once for several rows."""

import io

import pytest
import xlwt

from ingestion.readers import formats
from ingestion.readers.context import Context
from tests.readers.test_delimited import read
from tests.readers.test_spreadsheets import parse, texts, xlsx


@pytest.mark.parametrize(
    ("source", "blocks"),
    [
        (
            "Staff,,,Rooms\nName,Pay,,Room,Seats\nAl,10,,Oak,4\nBo,12,,Elm,6\n,,,Ash,8\n\nMonth,In,Out,Net\nJan,1,2,3\n",
            "> Staff; # Name | Pay; Al | 10; Bo | 12; > Rooms; # Room | Seats; Oak | 4; Elm | 6; Ash | 8; "
            "# Month | In | Out | Net; Jan | 1 | 2 | 3",
        ),
        ("Name,Pay,Name,Pay\nAl,1,Cy,3\nBo,2,Di,4\n", "# Name | Pay; Al | 1; Bo | 2; # Name | Pay; Cy | 3; Di | 4"),
        (
            "Item,Qty,,Prices are net of tax.\nBolt,3\nNut,4\n",
            "# Item | Qty; Bolt | 3; Nut | 4; > Prices are net of tax.",
        ),
        (
            "Year,Area,Item,Sum\n2030,N,a,1\n,,b,2\n,S,a,3\n,,b,4\n2031,N,a,5\n,,b,6\n,,Total,21\n",
            "# Year | Area | Item | Sum; 2030 | N | a | 1; 2030 | N | b | 2; 2030 | S | a | 3; 2030 | S | b | 4; "
            "2031 | N | a | 5; 2031 | N | b | 6;  |  | Total | 21",
        ),
        ("Part,Mass,Price\n,kg,[$]\nBolt,2,3\n", "# Part | Mass (kg) | Price ($); Bolt | 2 | 3"),
        (
            "Room,Seats,Price\nOak,4,10\nElm,6,12\nMenu,Cost,Minimum\nBuffet,5,30\n",
            "# Room | Seats | Price; Oak | 4 | 10; Elm | 6 | 12; # Menu | Cost | Minimum; Buffet | 5 | 30",
        ),
        (
            "Room,Seats\nOak,4\nElm,6\nName,Team,Pay\nAl,IT,10\nBo,HR,12\n",
            "# Room | Seats; Oak | 4; Elm | 6; # Name | Team | Pay; Al | IT | 10; Bo | HR | 12",
        ),
        (
            "Name,Team,Pay\nAl,IT,10\nBo,HR,12\nRoom,Seats\nOak,4\nElm,6\n",
            "# Name | Team | Pay; Al | IT | 10; Bo | HR | 12; # Room | Seats; Oak | 4; Elm | 6",
        ),
        # Each of these is one table as it stands.
        ("Part,Price\nBolt,2\nNut,Free\nPin,3\nCap,4\n", "# Part | Price; Bolt | 2; Nut | Free; Pin | 3; Cap | 4"),
        *(
            (
                f"Name,Maths,Art\nAl,1,2\nCy,{one},{other}\nDi,3,4\nEd,5,6\n",
                f"# Name | Maths | Art; Al | 1 | 2; Cy | {one} | {other}; Di | 3 | 4; Ed | 5 | 6",
            )
            for one, other in (("Absent", "Absent"), ("absent", "excused"), ("Absent", ""), ("Absent", "n/a"))
        ),
        (",,2031,,2030\nSales,,100,,90\nCosts,,60,,50\n", "#  | 2031 | 2030; Sales | 100 | 90; Costs | 60 | 50"),
        (
            "Name,Pay,,Team,Bonus\nAl,1,,IT,2\nBo,2,,IT,3\n",
            "# Name | Pay | Team | Bonus; Al | 1 | IT | 2; Bo | 2 | IT | 3",
        ),
        (
            "Town,People\nNorth\nAyr,3\nSouth\nHull,n/a\nBath,7\n",
            "# Town | People; North | ; Ayr | 3; South | ; Hull | n/a; Bath | 7",
        ),
        (
            "Called,Name,Age\nAl,Alan,3\n,Bea,4\nCy,Cyril,5\nEd,Edwin,7\n,Flo,8\n",
            "# Called | Name | Age; Al | Alan | 3;  | Bea | 4; Cy | Cyril | 5; Ed | Edwin | 7;  | Flo | 8",
        ),
    ],
)
def test_layouts(source, blocks):
    assert "; ".join(read(source)) == blocks


def test_a_merged_amount_is_said_once_and_labels_in_each_row():
    def fill(book, sheet):
        sheet.write_row("A1", ["Order", "Item", "Freight", "Tax"])
        sheet.write_column("B2", ["Bolt", "Nut"])
        sheet.merge_range("A2:A3", 1001)
        sheet.merge_range("C2:C3", 12.345, book.add_format({"num_format": "0.0"}))
        sheet.merge_range("D2:D3", 0.2, book.add_format({"num_format": "0%"}))

    assert [(block.text, block.stored) for block in parse("a.xlsx", xlsx(fill)).blocks[2:]] == [
        ("1001 | Bolt | 12.3 | 20%", ((2, 12.345), (3, 0.2))),
        ("1001 | Nut |  | 20%", ((3, 0.2),)),
    ]
    page = b"<table><tr><th>Order<th>Item<th>Freight<tr><td rowspan=2>1001<td>Bolt<td rowspan=2>12<tr><td>Nut</table>"
    assert texts(parse("a.html", page))[1:] == ["1001 | Bolt | 12", "1001 | Nut | "]


def test_stored_values_follow_their_cells_into_a_table_at_the_side():
    def fill(book, sheet):
        sheet.add_table("A1:B2", {"data": [["Al", 1]], "columns": [{"header": "Name"}, {"header": "Pay"}]})
        sheet.add_table("C1:E2", {"columns": [{"header": name} for name in ("Room", "Day", "Night")]})
        sheet.write_row("C2", ["Oak", 2.5, 3.5])
        sheet.write_row("C3", ["Elm"])
        sheet.merge_range("D3:E3", 0.125, book.add_format({"num_format": "0%"}))

    assert [(block.text, block.stored) for block in parse("a.xlsx", xlsx(fill)).blocks[1:]] == [
        ("Name | Pay", ()),
        ("Al | 1", ()),
        ("Room | Day | Night", ()),
        ("Oak | 2.5 | 3.5", ((1, 2.5), (2, 3.5))),
        ("Elm | 13% | 13%", ((1, 0.125), (2, 0.125))),
    ]


def test_bold_names_open_a_table_and_indented_labels_name_their_group():
    rows = [
        ("Who", "Hours"),
        ("Ann", 5),
        (" Plan", 2),
        (" Dig", 3),
        ("Bo", 4),
        (" Plan", 4),
        ("Site", "Town"),
        ("Mill", "Ayr"),
    ]

    def fill(book, sheet):
        for number, (label, value) in enumerate(rows):
            look = book.add_format({"bold": number in (0, 6), "indent": int(label[0] == " ")})
            sheet.write_row(number, 0, [label.strip(), value], look)

    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sales")
    for number, row in enumerate(rows):
        look = xlwt.easyxf(f"font: bold {int(number in (0, 6))}; align: indent {int(row[0][0] == ' ')}")
        for column, value in enumerate(row):
            sheet.write(number, column, value, look)
    book.save(file)
    blocks = parse("a.xlsx", xlsx(fill)).blocks
    assert [block.text for block in blocks if block.kind == "columns"] == ["Who | Hours", "Site | Town"]
    assert [block.text for block in blocks[2:7]] == [
        "Ann | 5",
        "Ann / Plan | 2",
        "Ann / Dig | 3",
        "Bo | 4",
        "Bo / Plan | 4",
    ]
    assert parse("a.xls", file.getvalue()).blocks == blocks


def test_a_link_stands_apart_from_its_cell():
    def fill(book, sheet):
        sheet.write_row("A1", ["Form", "Copy"])
        sheet.write("A2", "Leave")
        sheet.write_url("B2", "https://example.org/leave", string="here")

    assert texts(parse("a.xlsx", xlsx(fill)))[2:] == [
        "Leave | here",
        "Link in B2: Leave, here (https://example.org/leave)",
    ]


@pytest.mark.parametrize("name", ["a.xml", "a.xls"])
def test_the_xml_of_excel_2003(name):
    def row(*cells, hidden=0):
        return f'<Row ss:Hidden="{hidden}">{"".join(cells)}</Row>'

    def cell(value, more=""):
        return f'<Cell {more}><Data ss:Type="{"String" if isinstance(value, str) else "Number"}">{value}</Data></Cell>'

    space = '"urn:schemas-microsoft-com:office:spreadsheet"'
    source = f"""<Workbook xmlns={space} xmlns:ss={space}>
        <Styles><Style ss:ID="p"><NumberFormat ss:Format="Percent"/></Style></Styles><Worksheet ss:Name="S"><Table>
        {row(cell("Part"), cell("Bin"), cell("Share"))}{row(cell("Secret"), hidden=1)}
        {row(cell("Nut"), cell(0.125, 'ss:Index="3" ss:StyleID="p"'))}</Table></Worksheet></Workbook>"""
    parsed = formats.read(name, source.encode(), Context())
    assert [(block.text, block.stored) for block in parsed.blocks[2:]] == [("Nut |  | 12.50%", ((2, 0.125),))]
    assert "row 2" in parsed.warnings[0]
