import textwrap

import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context

PROSE = (
    "Le café de la gare ouvre à sept heures, et le propriétaire y sert déjà des crêpes à Hélène, qui "
    "préfère la fenêtre. Après le déjeuner, les élèves du lycée viennent réviser leurs leçons près du poêle."
)
SAMPLE = f"{textwrap.fill(PROSE, 60)}\n\n\nÀ acheter:\n* du thé\n* des pâtes\n"


def read(source):
    data = source if isinstance(source, bytes) else source.encode()
    blocks = formats.read("a.txt", data, Context()).blocks
    return [(block.kind, block.text, block.place.lines) for block in blocks]


def test_paragraphs_and_items_have_their_lines():
    assert read(SAMPLE) == [
        ("paragraph", PROSE, (1, 4)),
        ("paragraph", "À acheter:", (7, 7)),
        ("item", "- du thé", (8, 8)),
        ("item", "- des pâtes", (9, 9)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(encoding, newline):
    assert read(SAMPLE.replace("\n", newline).encode(encoding)) == read(SAMPLE)


def test_an_accent_far_into_the_file():
    assert read("plain words\n\n" * 20_000 + "café")[-1][1] == "café"


def test_a_form_feed_is_no_new_line():
    assert read("one\n\n\ftwo\n") == [("paragraph", "one", (1, 1)), ("paragraph", "two", (3, 3))]


@pytest.mark.parametrize(
    "source",
    [
        "2024-05-01 10:00:01 the server started on port 80\n2024-05-01 10:00:02 the server took a first call",
        "owner: the facilities team of the north wing\nreviewed by: the safety committee each year",
        "Shall I compare thee to a summer's day?\nThou art more lovely and more temperate:\n"
        "Rough winds do shake the darling buds of May",
        "apples\npears\nplums",
    ],
)
def test_records_and_verse_keep_their_line_breaks(source):
    assert [text for _, text, _ in read(source)] == [source]


def test_wrapped_items_keep_their_numbers():
    source = "7) Turn the handle until the small light\n   goes green.\n8) Let go.\nThat is all."
    assert read(source) == [
        ("item", "7. Turn the handle until the small light goes green.", (1, 2)),
        ("item", "8. Let go.", (3, 3)),
        ("paragraph", "That is all.", (4, 4)),
    ]


def test_a_number_that_wrapping_put_first_is_no_item():
    source = "The limit for each member was raised last year to\n12. Nobody has asked for more since that time."
    assert read(source) == [("paragraph", source.replace("\n", " "), (1, 2))]


def test_wrapped_chinese_gains_no_spaces():
    assert read("维基百科是一个自由内容公开编辑且多语言的\n网络百科全书协作计划。")[0][1] == (
        "维基百科是一个自由内容公开编辑且多语言的网络百科全书协作计划。"
    )


def test_underlined_heading():
    assert read("Returns\n=======\nWithin a month.") == [
        ("heading", "Returns", (1, 2)),
        ("paragraph", "Within a month.", (3, 3)),
    ]


def test_terminal_colours_are_dropped():
    assert read("\x1b[31mERROR\x1b[0m disk full")[0][1] == "ERROR disk full"
