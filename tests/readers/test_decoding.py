import random

import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode


@pytest.mark.parametrize("cell", ["{} °C", "{}°C", "£{}", "€{}", "{} µm", "{}–9", "±{}"])
@pytest.mark.parametrize("rows", [2, 40, 400])
def test_a_western_table_with_one_symbol(cell, rows):
    rng = random.Random(rows)
    text = "Item,Value\n" + "".join(f"{rng.choice(['Saw', 'Drill'])},{cell.format(n)}\n" for n in range(rows))
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Pompa nie może pracować bez wody, bo się zepsuje. Proszę sprawdzić wąż."),
        ("cp1251", "Насос нельзя включать без воды."),
        ("cp932", "ポンプは水なしで運転しないでください。"),
        ("big5", "請勿在沒有水的情況下啟動水泵。"),
        ("mac-roman", "Le café coûte très cher à Genève, déjà en été."),
    ],
)
def test_prose_shows_its_encoding(encoding, text):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["Kühlschrank", "Pumpen får inte köras torr, säger tillverkaren.", "水泵"])
def test_a_stray_byte_costs_utf8_nothing(text):
    assert decode(text.encode() + b" it\x92s") == f"{text} it’s"


def test_doubt_is_named_until_the_setting_settles_it():
    [warning] = formats.read("a.txt", b"\xa35", Context()).warnings
    assert ("cp1252" in warning, "ingest.encodings" in warning) == (True, True)
    settled = formats.read("a.txt", b"\xa35", Context(encodings=("cp1250",)))
    assert (settled.blocks[0].text, settled.warnings) == ("Ł5", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["a.log", "a.md", "a.sh", "a.csv"])
def test_a_terminals_codes_are_no_binary_data(name, encoding):
    line = "\x1b]0;make\x07\x1b[2K\x1b[1G\x1b[?25l\x1b[38:5:2mok\x1b(B\x1b[m \x1b[1;31m7\x1b[0m\n\n"
    blocks = formats.read(name, (line * 20).encode(encoding), Context()).blocks
    assert " ".join(block.text for block in blocks).split()[:2] == ["ok", "7"]
