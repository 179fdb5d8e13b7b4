import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context


def parse(source):
    return formats.read("a.html", source.encode(), Context())


def read(source):
    return [(block.kind, block.text) for block in parse(source).blocks]


def texts(source):
    return [block.text for block in parse(source).blocks]


def test_content_stays_and_furniture_goes():
    source = """<title>Ducks</title><style>p {}</style><form><header><a href="/">Home</a></header><nav>Menu</nav>
    <div class="has-sidebar"><article><header><h1>Mallards</h1>By Ann</header>
    <p>A <a href="d">male</a> is a dr<b>ake</b>.<script>x()</script></p><aside>Mind the swans.</aside>
    <p hidden>No</p><p style="DISPLAY: none">No</p></article>
    <aside>Adverts</aside></div><footer>Legal</footer></form>"""
    assert texts(source) == ["Mallards", "By Ann", "A male is a drake.", "Mind the swans."]
    assert parse(source).title == "Ducks"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("<p>one</p></body></html><p>two</p>", ["one", "two"]),
        ("<nav><a href=x>Home</a><p>The page, inside a tag left open.", ["Home", "The page, inside a tag left open."]),
        ("<p>10<sup>6</sup> on the 1<sup>st</sup>, <s>$9</s> $8</p>", ["10^6 on the 1st, [struck out: $9] $8"]),
        ("<p>one<br>two<!-- no --> three</p>", ["one\ntwo three"]),
        ("<p>自由的\n百科全书</p>", ["自由的百科全书"]),
        ('<?xml version="1.0"?><html><head><title/><script src="x"/></head><p><![CDATA[a < b]]></p>', ["a < b"]),
        ("<pre>if x:\n    <b>go</b>()</pre>", ["if x:\n    go()"]),
        ("<table><tr><td><h1>News</h1><p>Rain.</p></td><td>Sun.</td></tr></table>", ["News", "Rain.", "Sun."]),
        (
            '<ol start=3><li><p>c<ul><li>x</ul><li value=9>i</ol><ol type="a"><li>z</ol>',
            ["3. c", "- x", "9. i", "a. z"],
        ),
    ],
)
def test_text_is_what_the_page_shows(source, shown):
    assert texts(source) == shown


def test_thousands_of_unclosed_tags_lose_nothing():
    assert texts("<font>word " * 3000 + "end") == ["word " * 3000 + "end"]


def test_spanning_cells_keep_columns_lined_up():
    assert read("""<table><caption>Sales</caption><tr><td colspan=9>In tonnes
    <tr><th rowspan=2>Farm<th colspan=2>2024<tr><th>H1<th>H2
    <tr><td rowspan=2>North<td>1<td>2<tr><td colspan=2>none</table>""") == [
        ("paragraph", "Sales"),
        ("paragraph", "In tonnes"),
        ("columns", "Farm | 2024 H1 | 2024 H2"),
        ("row", "North | 1 | 2"),
        ("row", "North | none | none"),
    ]


def test_a_table_that_names_its_rows_has_no_columns():
    source = "<table><tr><th>Born<td>1900<tr><th>Died<td>1980</table>"
    assert read(source) == [("row", "Born | 1900"), ("row", "Died | 1980")]


def test_lines():
    source = "<h1>A</h1>\n<script>\n\n</script><!--\n-->loose\n<p\nclass=x>\none\n<b>two</b>\n</p>"
    assert [block.place.lines for block in parse(source).blocks] == [(1, 1), (5, 5), (8, 9)]


@pytest.mark.parametrize(
    "source",
    [
        '<ul class="nav nav-tabs"><li><a href="#b">Mac</a><li><a href="#a">Linux</a></ul>'
        '<div><div class="tab-pane" id=a>Use apt.</div><div class="tab-pane" id=b>Use brew.</div></div>',
        '<div class="tabbed-labels"><label>Linux</label><label>Mac</label></div>'
        '<div><div class="tabbed-block">Use apt.</div><div class="tabbed-block">Use brew.</div></div>',
        "<ul role=tablist><li role=tab>Linux<li role=tab>Mac</ul>"
        "<div><div role=tabpanel>Use apt.</div><div role=tabpanel hidden>Use brew.</div></div>",
    ],
)
def test_each_tab_has_its_label(source):
    assert texts(source) == ["Linux:", "Use apt.", "Mac:", "Use brew."]


def test_a_list_in_a_form_shows_its_choice():
    assert texts("By <select><option>bus<option selected>train</select>") == ["By train"]
