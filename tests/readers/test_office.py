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


@pytest.mark.parametrize("name", ["lease.doc", "lease.docx", "lease.odt", "lease.rtf"])
def test_what_stands_beside_the_text_is_read_and_what_is_unseen_is_not(name):
    parsed = parse(name)
    texts = [line.removesuffix("[1]") for block in parsed.blocks for line in block.text.split("\n")]
    assert texts[:8] == [
        "Lease",
        "The rent is 750 euros for 40 m².",
        "Notice is sixty days.",
        "A key costs 15 euros. The form is here (https://example.org/forms/key).",
        "Pets are allowed.",
        "No smoking.",
        "No candles.",
        "Floor: Second",
    ]
    if name.endswith(".rtf"):  # in which LibreOffice saves no tick
        assert any("check boxes" in warning for warning in parsed.warnings)
    else:
        assert texts[8] == "☒ Furnished ☐ Garage"
    assert texts[10:15] == ["4. Sweep.", "a) The stairs.", "5. Lock up.", "Room | Summer | Winter", "Hall | 18 | 18"]
    assert {"The gate code changes every Monday", "Lease L-9, édition 3", "1. Without heating."} <= set(texts)
    assert "Its comments were left out." in parsed.warnings
    assert "Too low" not in str(texts)


def test_the_form_fields_that_word_writes_into_rtf():
    def field(kind, settings):
        return rf"{{\field{{\*\fldinst FORM{kind} {{\*\formfield{{{settings}}}}}}}{{\fldrslt }}}}"

    choice = field("DROPDOWN", r"\fftype2\ffres1\ffdefres0{\*\ffl Bus}{\*\ffl Train}")
    ticks = field("CHECKBOX", r"\fftype1\ffres25\ffdefres1") + "Return " + field("CHECKBOX", r"\fftype1\ffres0")
    assert shown(formats.read("a.rtf", rf"{{\rtf1 By {choice} {ticks}Single\par}}".encode(), Context())) == [
        ("paragraph", "By Train ☒ Return ☐ Single")
    ]


@pytest.mark.parametrize("name", ["tiers.odp", "tiers.ppt.gz", "tiers.pptx"])
def test_the_order_of_a_slide(name):
    slides = {}
    for block in parse(name, name.removesuffix(".gz")).blocks:
        slides.setdefault(block.place.page, []).extend(block.text.split("\n"))
    assert slides[1][1:] == [
        *("Choose one of three.", "Bronze", "5 seats", "Silver", "20 seats", "Gold", "No limit", "Prices exclude tax.")
    ]
    assert slides[2] == ["Steps", "1. Unplug", "2. Wait", "10^6", "See the guide (https://example.org/guide)"]
    assert {"Tuesday | 9 to 1", "The gate code changes every Monday"} <= set(slides[3])
    assert slides[4] == ["Table", "Part | Size", "Hose | 12"]
