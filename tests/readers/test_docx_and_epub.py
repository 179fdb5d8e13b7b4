import pytest

from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context
from tests.support.files import zipped

NAMESPACES = (
    'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" xmlns:v="urn:schemas-microsoft-com:vml"'
)


def word(body, **parts):
    parts["document"] = f"<body>{body}</body>"
    files = {f"word/{name}.xml": f"<{name} {NAMESPACES}>{xml}</{name}>" for name, xml in parts.items()}
    return formats.read("a.docx", zipped(files), Context())


def paragraph(text, properties=""):
    return f"<p><pPr>{properties}</pPr><r><t>{text}</t></r></p>"


def shown(parsed):
    return [(block.kind, block.text) for block in parsed.blocks]


def test_title_and_custom_headings():
    styles = (
        '<style w:type="paragraph" w:styleId="T"><name w:val="Title"/></style>'
        '<style w:type="paragraph" w:styleId="H"><name w:val="heading 2"/></style>'
        '<style w:type="paragraph" w:styleId="C"><name w:val="Clause"/><basedOn w:val="H"/></style>'
    )
    parsed = word(paragraph("Lease", '<pStyle w:val="T"/>') + paragraph("Rent", '<pStyle w:val="C"/>'), styles=styles)
    assert parsed.title == "Lease"
    assert [(block.level, block.place.lines) for block in parsed.blocks] == [(1, None), (2, None)]


def test_clauses_have_the_numbers_that_word_shows():
    numbering = (
        '<abstractNum w:abstractNumId="0"><lvl w:ilvl="0"><start w:val="4"/><lvlText w:val="%1."/></lvl>'
        '<lvl w:ilvl="1"><numFmt w:val="lowerLetter"/><lvlText w:val="%1(%2)"/></lvl></abstractNum>'
        '<num w:numId="1"><abstractNumId w:val="0"/></num>'
    )
    top, sub = (paragraph("x", f'<numPr><ilvl w:val="{depth}"/><numId w:val="1"/></numPr>') for depth in (0, 1))
    parsed = word(top + sub + paragraph("aside") + sub + top + sub, numbering=numbering)
    assert [block.text for block in parsed.blocks] == ["4. x", "4(a) x", "aside", "4(b) x", "5. x", "5(a) x"]
    assert parsed.blocks[0].kind == "item"


def test_changes_boxes_equations_notes_and_letterhead():
    parsed = word(
        "<p><del><r><delText>Ten</delText></r></del><ins><r><t>Six</t></r></ins>"
        '<r><footnoteReference w:id="2"/><endnoteReference w:id="2"/></r>'
        f"<r><pict><v:shape><v:textbox><txbxContent>{paragraph('Boxed')}</txbxContent></v:textbox></v:shape></pict></r>"
        "</p><p><m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath></p>",
        footnotes=f'<footnote w:id="2">{paragraph("Foot")}</footnote>',
        endnotes=f'<endnote w:id="2">{paragraph("End")}</endnote>',
        header1=paragraph("Acme Ltd") + paragraph("Page 1 of 2"),
    )
    assert [text for _, text in shown(parsed)] == ["Six[1][2]", "Boxed", "(1)/(2)", "1. Foot", "2. End", "Acme Ltd"]


def test_text_in_rarer_wrappers():
    compatible = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    parsed = word(
        "<p><fldSimple><r><t>one</t><cr/><t>two</t><ptab/></r></fldSimple><dir><r><t>three</t></r></dir>"
        "<moveFrom><r><t>old</t></r></moveFrom><customXml><moveTo><r><t> four </t></r></moveTo></customXml>"
        "<r><ruby><rt><r><t>go</t></r></rt><rubyBase><r><t>五</t></r></rubyBase></ruby></r>"
        f"<r><mc:AlternateContent {compatible}><mc:Choice><drawing><txbxContent>{paragraph('six')}</txbxContent>"
        "</drawing></mc:Choice></mc:AlternateContent></r></p>"
    )
    assert [block.text for block in parsed.blocks] == ["one\ntwo three four 五", "six"]


def test_a_tables_first_row_is_its_header():
    rows = "".join(f"<tr><tc>{paragraph(a)}</tc><tc>{paragraph(b)}</tc></tr>" for a, b in ("ab", "12"))
    assert shown(word(f"<tbl>{rows}</tbl>")) == [("columns", "a | b"), ("row", "1 | 2")]


BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
    "book/a.opf": '<package><title>Odes</title><item id="a" href="a.xhtml"/><item id="b" href="b%20c.xhtml"/>'
    '<item id="c" href="lost.xhtml"/><itemref idref="b"/><itemref idref="c"/><itemref idref="a"/></package>',
    "book/a.xhtml": '<p>The <span epub:type="pagebreak">12</span>end</p>',
    "book/b c.xhtml": "<h2>Winter</h2><p><span>Cold is</span><br/>\n<span>the night</span></p>",
}


def test_a_book_follows_its_spine():
    parsed = formats.read("a.epub", zipped(BOOK), Context())
    assert [(block.text, block.place.part) for block in parsed.blocks] == [
        ("Winter", "Winter"),
        ("Cold is\nthe night", "Winter"),
        ("The end", "Winter"),
    ]
    assert parsed.title == "Odes"
    assert "lost.xhtml" in parsed.warnings[0]


def test_drm_is_named_but_scrambled_fonts_are_no_obstacle():
    def encrypted(path):
        return zipped(BOOK | {"META-INF/encryption.xml": f'<encryption><CipherReference URI="{path}"/></encryption>'})

    assert formats.read("a.epub", encrypted("book/font.otf"), Context()).blocks
    with pytest.raises(UnreadableError, match="DRM"):
        formats.read("a.epub", encrypted("book/a.xhtml"), Context())


@pytest.mark.parametrize("name", ["a.docx", "a.epub", "a.pptx"])
def test_another_zip_file_is_named_as_such(name):
    with pytest.raises(UnreadableError, match="right extension"):
        formats.read(name, zipped({"a.txt": "words"}), Context())
