import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context


def parse(source):
    return formats.read("a.md", source.encode(), Context())


def read(source):
    return [(block.kind, block.text) for block in parse(source).blocks]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (r"Version 1\.2 \(beta\) &amp; **more**", "Version 1.2 (beta) & more"),
        (
            "See [the guide](https://example.com/x) and ![a map](m.png)",
            "See the guide (https://example.com/x) and a map",
        ),
        ("See [the guide][g]\n\n[g]: https://example.com", "See the guide (https://example.com)"),
        ('Limits<a name="limits"></a> <b>now</b><!-- hidden -->', "Limits now"),
        (
            "Use s3://<bucket-name>/<source> or List<String>",
            "Use s3://<bucket-name>/<source> or List<String>",
        ),
        ("<bucket-name>\nis **yours**", "<bucket-name> is yours"),
        ("Keep `<b>*x*</b>` as is", "Keep <b>*x*</b> as is"),
        ("one\ntwo  \nthree<br>four", "one two\nthree\nfour"),
        ("自由的\n百科全书", "自由的百科全书"),
        ("> quoted\n> words", "quoted words"),
        ("[^1]: Ibid.", "[^1]: Ibid."),
        ("<div><p>Fish &amp;\nchips</p><script>x()</script></div>", "Fish & chips"),
        ("Was ~~240~~, <del>200</del>, now 180", "Was [struck out: 240], [struck out: 200], now 180"),
        ('<span style="text-decoration:line-through">No</span> dogs', "[struck out: No] dogs"),
        ("<del>\n\nNo dogs.\n\n</del>", "[struck out: No dogs.]"),
        ("Each line starts with <s> and `<del>`", "Each line starts with <s> and <del>"),
        ("10<sup>-6</sup> m<sup>2</sup>, 2<sup>n</sup>, 1<sup>st</sup>", "10^-6 m², 2^n, 1st"),
    ],
)
def test_text_is_what_the_page_shows(source, shown):
    assert read(source) == [("paragraph", shown)]


def test_headings_fences_and_lines():
    parsed = parse("Guide\n=====\n\n~~~sh\n# no heading\n  ls\n~~~\n\n### Deep\ntwo\nlines\n")
    assert [(block.kind, block.text, block.level, block.place.lines) for block in parsed.blocks] == [
        ("heading", "Guide", 1, (1, 2)),
        ("code", "# no heading\n  ls", 0, (4, 7)),
        ("heading", "Deep", 3, (9, 9)),
        ("paragraph", "two lines", 0, (10, 11)),
    ]
    assert parsed.title == "Guide"


def test_lists_have_the_numbers_that_are_shown():
    assert read("3. a\n   + x\n     1. deep\n1. b\n\n   more\n1. c") == [
        ("item", "3. a"),
        ("item", "- x"),
        ("item", "1. deep"),
        ("item", "4. b"),
        ("paragraph", "more"),
        ("item", "5. c"),
    ]


def test_deep_lists_lose_nothing():
    assert read("".join(f"{'  ' * depth}- level {depth}\n" for depth in range(30)))[-1] == (
        "item",
        "- level 29",
    )


def test_tables_keep_empty_and_surplus_cells():
    blocks = parse("| Plan | Price |\n|---|--:|\n| *Basic* | |\n| Pro | 9 | **a month** |\n").blocks
    assert [(block.kind, block.text, block.place.lines) for block in blocks] == [
        ("columns", "Plan | Price", (1, 1)),
        ("row", "Basic | ", (3, 3)),
        ("row", "Pro | 9 | a month", (4, 4)),
    ]


def test_front_matter_becomes_fields_as_written():
    parsed = parse("---\ntitle: Leave\ntags: [hr, no]\nversion: 1.10\nowner:\n  team: People\n---\n# Other\n")
    assert parsed.title == "Leave"
    assert parsed.fields == {
        "title": ["Leave"],
        "tags": ["hr", "no"],
        "version": ["1.10"],
        "owner.team": ["People"],
    }
    assert [(block.text, block.place.lines) for block in parsed.blocks] == [("Other", (8, 8))]


@pytest.mark.parametrize("matter", ["title: a: b [", "Just a sentence between rules."])
def test_broken_front_matter_loses_no_text(matter):
    parsed = parse(f"---\n{matter}\n---\nBody")
    assert [(block.kind, block.text, block.place.lines) for block in parsed.blocks] == [
        ("paragraph", matter, (2, 2)),
        ("paragraph", "Body", (4, 4)),
    ]
    assert not parsed.fields


def test_front_matter_that_holds_itself():
    assert parse("---\na: &a [x, *a]\n---\nBody").fields == {"a": ["x"]}


def test_a_later_heading_is_no_title():
    assert parse("Words first.\n\n# Later").title == ""


def test_pasted_colour_codes_and_nuls_are_dropped():
    source = "An ordinary paragraph of prose.\n\n" * 20 + "\x1b[32mgreen\x1b[0m and\0 plain"
    assert read(source)[-1] == ("paragraph", "green and plain")


def test_an_html_table_has_columns():
    source = "Keys\n\n<table><colgroup><col></colgroup>\n<tr><th>Key<th>Use\n<tr><td><bucket-name><td>Yours</table>"
    blocks = formats.read("a.md", source.encode(), Context()).blocks[1:]
    assert [(block.kind, block.text, block.place.lines) for block in blocks] == [
        ("columns", "Key | Use", (4, 4)),
        ("row", "<bucket-name> | Yours", (5, 5)),
    ]
