"""CSV, and through it the way any grid becomes tables."""

import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context
from ingestion.readers.delimited import read_rows

CLEAN = "Name,City,Paid\nZoë Müller,Köln,007\nRené,Besançon,1.50\n"
TABLE = ["# Name | City | Paid", "Zoë Müller | Köln | 007", "René | Besançon | 1.50"]
MARKS = {"columns": "# ", "paragraph": "> ", "row": ""}


def parse(source):
    return formats.read("a.csv", source.encode() if isinstance(source, str) else source, Context())


def read(source):
    return [MARKS[block.kind] + block.text for block in parse(source).blocks]


@pytest.mark.parametrize(
    "source",
    [
        *(CLEAN.replace(",", separator) for separator in (",", ";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",,\n", "\n,,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\n" + "".join(f",,{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("René", "Name,City,Paid\nRené"),
        CLEAN.replace("René", "\nName,City,Paid\nRené"),
    ],
)
def test_the_way_it_was_saved_changes_nothing(source):
    assert read(source) == TABLE


@pytest.mark.parametrize(
    ("source", "blocks"),
    [
        ("Payments\nExported:,2024-05-01\n\n" + CLEAN, ["> Payments", "> Exported: | 2024-05-01", *TABLE]),
        ("Payments, by city\n" + CLEAN.replace(",", ";"), ["> Payments, by city", *TABLE]),
        (CLEAN + "\nSource: our own books\n", [*TABLE, "> Source: our own books"]),
        (CLEAN + "\nCosts\nItem,Price\nTea,3\n", [*TABLE, "> Costs", "# Item | Price", "Tea | 3"]),
        (CLEAN + "\nItem,Shop,Price\nTea,Aldi,3\n", [*TABLE, "# Item | Shop | Price", "Tea | Aldi | 3"]),
        (CLEAN + "\nAl,Rome,pending\nBo,Oslo,3\n", [*TABLE, "Al | Rome | pending", "Bo | Oslo | 3"]),
        (CLEAN + "\nAl,Rome,\nBo,Oslo,3\n", [*TABLE, "Al | Rome | ", "Bo | Oslo | 3"]),
        (CLEAN + "Al\nBo,Oslo,3,late\n", [*TABLE, "Al |  | ", "Bo | Oslo | 3 | late"]),
        (
            "Term,Sense\nTea,Drink\n\nPie,Food\nJam,Spread",
            ["# Term | Sense", "Tea | Drink", "Pie | Food", "Jam | Spread"],
        ),
        (
            "Region,2023,,2024,\n,Q1,Q2,Q1,Q2\nNorth,1,2,3,5\n",
            ["# Region | 2023 Q1 | 2023 Q2 | 2024 Q1 | 2024 Q2", "North | 1 | 2 | 3 | 5"],
        ),
        ("Who,,Sum\nName,City,Paid\nAl,Rome,3\n", ["# Who Name | Who City | Sum Paid", "Al | Rome | 3"]),
        ("Payments,,Date: 3 May\n" + CLEAN, ["> Payments | Date: 3 May", *TABLE]),
        (",2023,2024\nRent,10,12\n", ["#  | 2023 | 2024", "Rent | 10 | 12"]),
        ("Name,,Town\nAl,x,Rome\nBo,y,Oslo\n", ["# Name |  | Town", "Al | x | Rome", "Bo | y | Oslo"]),
        ("Al,30\nBo,41\n", ["Al | 30", "Bo | 41"]),
        ("Al,2019\nBo,2020\n", ["Al | 2019", "Bo | 2020"]),
        ("1,5;2,5\n3,5;4,5\n", ["1,5 | 2,5", "3,5 | 4,5"]),
        ('Id,Tags\n1,"a;b;c"\n2,d|e\n', ["# Id | Tags", "1 | a;b;c", "2 | d|e"]),
        ('Id\tSaid\n1\t"No" she said\n2\t5" nail\n', ["# Id | Said", '1 | "No" she said', '2 | 5" nail']),
    ],
)
def test_layouts(source, blocks):
    assert read(source) == blocks


def test_rows_know_their_number_and_line():
    source = b'sep=;\nId;Text\n\n1;"two\nlines"\n2;x\n'
    assert [row[:3] for row in read_rows(source)] == [
        (1, 2, ["Id", "Text"]),
        (3, 4, ["1", "two\nlines"]),
        (4, 6, ["2", "x"]),
    ]
    assert [block.place.rows for block in parse(source).blocks] == [(1, 1), (3, 3), (4, 4)]


def test_a_very_long_field_is_whole():
    assert read(f'Id,Text\n1,"{"word " * 40_000}"\n')[1].count("word") == 40_000


@pytest.mark.parametrize("last", ["3,c", '3,"c"'])
def test_an_unclosed_quote_spoils_no_other_row(last):
    source = f'Id,Text\n1,"a\n2,b\n{last}\n'
    assert read(source) == ["# Id | Text", '1 | "a', "2 | b", "3 | c"]
    assert "never closed on line 2," in parse(source).warnings[0]
