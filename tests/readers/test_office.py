"""Files that LibreOffice wrote from one text and one presentation, and an Outlook message."""

import gzip
from pathlib import Path

import pytest

from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context

FILES = Path(__file__).with_name("files")
PUMP = [
    ("heading", "Pump guide"),
    ("paragraph", "The seal survives 10^6 cycles at 5 °C."),
    ("paragraph", "The fee is [struck out: 240] 180 € or [struck out: £200] £150."),
    ("paragraph", "Ask at the desk."),
    ("item", "1. Open the lid."),
    ("item", "2. Rinse the sieve."),
    ("columns", "Part | Size"),
    ("row", "Hose | 12"),
]


def parse(name, called=None):
    data = (FILES / name).read_bytes()
    return formats.read(called or name, gzip.decompress(data) if name.endswith(".gz") else data, Context())


def shown(parsed):
    return [(block.kind, block.text) for block in parsed.blocks]


@pytest.mark.parametrize("name", ["pump.doc", "pump.docx", "pump.odt", "pump.rtf"])
def test_each_format_reads_the_same_whatever_it_is_called(name):
    assert shown(parse(name)) == shown(parse(name, "a.doc")) == PUMP


def test_a_pdf_of_it_keeps_its_marks():
    text = " ".join(block.text for block in parse("pump.pdf").blocks)
    assert " ".join(text for _, text in PUMP[:4]) in text


def test_slides():
    slides = parse("care.odp")
    assert [(block.place.page, block.text) for block in slides.blocks] == [
        (1, "Pump care"),
        (1, "- Rinse the sieve"),
        (1, "Speaker notes: Mention the winter."),
        (2, "Prices"),
        (2, "- A hose costs 12 euros"),
    ]
    assert parse("care.ppt.gz", "care.ppt").blocks == slides.blocks


def test_an_outlook_message():
    parsed = parse("ferry.msg")
    assert (parsed.title, parsed.fields["to"], parsed.fields["date"]) == (
        "Fähre",
        ["Crew", "crew@example.com"],
        ["2031-01-06"],
    )
    assert [(block.place.part, block.text) for block in parsed.blocks[1::3]] == [
        (None, "The ferry leaves at 07:40."),
        ("fares.csv", "Adult | 4.50"),
    ]


@pytest.mark.parametrize("name", ["pump.doc", "pump.odt", "ferry.msg"])
def test_a_file_that_is_cut_short_is_refused(name):
    with pytest.raises(UnreadableError, match="damaged"):
        formats.read(name, (FILES / name).read_bytes()[:1500], Context())


def test_rtf_that_a_script_wrote_in_utf8():
    assert shown(formats.read("a.rtf", "{\\rtf1 Café 😀\\par}".encode(), Context())) == [("paragraph", "Café 😀")]
