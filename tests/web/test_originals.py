"""Whoever may read a collection gets the bytes that were indexed, and no part that was withheld."""

import io
import sqlite3
from contextlib import closing
from email.message import EmailMessage

import nbformat
import pytest
import xlsxwriter
from nbformat.v4 import new_markdown_cell, new_notebook

from core.errors import UnreadableError
from core.storage.tokens import Role
from ingestion.readers import formats
from ingestion.readers.context import Context
from quoth.originals import original_file
from tests.ingestion.test_leaks import KEY
from tests.support.files import PROJECT, write, zipped

NOTES = "The server is in the cellar. " * 50


def workbook(hide):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        for sheet in (book.add_worksheet(), book.add_worksheet()):
            sheet.write_row(0, 0, ["Name", "Salary"])
            sheet.write_row(1, 0, ["Ann", 900])
        hide(sheet)
    return data.getvalue()


def word(more):
    body = f"<w:body><w:p><w:r><w:t>Shown.</w:t></w:r>{more}</w:p></w:body>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped({"word/document.xml": f'<w:document xmlns:w="{space}">{body}</w:document>'})


def mail(name, content):
    (message := EmailMessage())["Subject"] = "Files"
    message.add_attachment(content, "application", "octet-stream", filename=name)
    return bytes(message)


def open_text(span):
    spaces = " ".join(
        f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for short, name in {"office": "office", "text": "text", "style": "style", "fo": "xsl-fo-compatible"}.items()
    )
    tiny = '<style:style style:name="T" style:family="text"><style:text-properties fo:font-size="1pt"/></style:style>'
    body = f'<office:text><text:p>Shown.<text:span text:style-name="T">{span}</text:span></text:p></office:text>'
    content = f"<office:automatic-styles>{tiny}</office:automatic-styles><office:body>{body}</office:body>"
    root = f"<office:document-content {spaces}>{content}</office:document-content>"
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": root})


def html_mail(more):
    return f"Subject: Pay\nContent-Type: text/html\n\n<style>p {{margin: 0}}</style><p>Shown.</p>{more}".encode()


def book(more):
    item = '<item id="a" href="a.html" media-type="application/xhtml+xml"/>'
    package = f'<package><manifest>{item}</manifest><spine><itemref idref="a"/></spine></package>'
    container = '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
    return zipped({"META-INF/container.xml": container, "a.opf": package, "a.html": f"<p>Shown.</p>{more}"})


WHOLE = {
    "spacer.docx": word('<w:r><w:rPr><w:sz w:val="2"/></w:rPr><w:t> </w:t></w:r>'),
    "spacer.rtf": rb"{\rtf1 Shown.\par{\fs2 \par}More.}",
    "spacer.odt": open_text(""),
    "spacer.eml": html_mail('<p style="display: none">&nbsp;</p>'),
    "a.epub": book(""),
    "a.zip": zipped({"a.txt": "Fine."}),
    "a.xlsx": workbook(lambda sheet: None),
    "a.docx": word('<w:r><w:rPr><w:vanish w:val="0"/></w:rPr><w:t>9</w:t></w:r>'),
    "a.eml": mail("a.txt", b"Fine."),
    "a.html": b"<p>Nothing is hidden here.</p>",
}
IN_PART = {
    "tiny.docx": word('<w:r><w:rPr><w:sz w:val="2"/></w:rPr><w:t>9</w:t></w:r>'),
    "tiny.rtf": rb"{\rtf1 Shown.{\fs2 9}}",
    "tiny.odt": open_text("9"),
    "hidden.eml": html_mail('<p style="display: none">9</p>'),
    "hidden.epub": book("<p hidden>9</p>"),
    "hidden.ipynb": nbformat.writes(new_notebook(cells=[new_markdown_cell("Shown.\n\n<p hidden>9</p>")])).encode(),
    "env.zip": zipped({"a.txt": "Fine.", "app/.env": "A=1"}),
    "pem.zip": zipped({"a.txt": "Fine.", "server.pem": KEY}),
    "key.md": (NOTES + KEY).encode(),
    "column.xlsx": workbook(lambda sheet: sheet.set_column(1, 1, options={"hidden": True})),
    "row.xlsx": workbook(lambda sheet: sheet.set_row(1, options={"hidden": True})),
    "sheet.xlsx": workbook(lambda sheet: sheet.hide()),
    "hidden.docx": word("<w:r><w:rPr><w:vanish/></w:rPr><w:t>9</w:t></w:r>"),
    "deleted.docx": word("<w:del><w:r><w:delText>9</w:delText></w:r></w:del>"),
    "secrets.eml": mail("secrets.yaml", b"a: 1"),
    "deep.eml": mail("a.zip", zipped({"a.txt": "Fine.", ".env": "A=1"})),
    "hidden.html": b"<p>Shown.</p><p hidden>9</p>",
}


def test_readers_tell_which_files_hold_more_than_was_read():
    files, context = IN_PART | WHOLE, Context()
    assert [name for name, data in files.items() if formats.read(name, data, context).withheld] == list(IN_PART)


def test_only_the_indexed_bytes_are_served_and_withheld_parts_to_no_reader(quoth, docs, tmp_path):
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "env.zip": IN_PART["env.zip"]}))
    plain, archive = (document for document, _ in quoth.documents())
    assert (original_file(quoth, archive, Role.READ), original_file(quoth, archive)) == (None, None)
    assert original_file(quoth, archive, Role.WRITE).read_bytes() == IN_PART["env.zip"]
    found = original_file(quoth, plain)
    assert found.read_bytes() == b"Alpha."
    (docs / "a.txt").unlink()
    (docs / "a.txt").symlink_to(write(tmp_path, {"secret.txt": "Secret."}) / "secret.txt")
    assert original_file(quoth, plain, Role.ADMIN) is None
    with pytest.raises(UnreadableError, match="has changed"):
        found.read_bytes()


def test_what_the_release_stored_is_withheld_unless_it_can_hide_nothing(open_quoth, home):
    home.mkdir()
    cases = {"a.pdf": "[]", "key.pdf": '["A private key in it was left out."]', "a.zip": "[]"}
    with closing(sqlite3.connect(home / "catalog.db")) as connection, connection:
        connection.executescript((PROJECT / "tests/core/catalogs/7.sql").read_text())
        row = "SELECT NULL, 1, ?1, ?1, ?1, substr(?1, -3), '', '', '', 'en', 0, 9, '{}', '{}', ?2, NULL"
        connection.executemany(f"INSERT INTO documents {row}", cases.items())
    assert [each.source for each, _ in open_quoth().documents() if not each.withheld] == ["a.pdf"]
