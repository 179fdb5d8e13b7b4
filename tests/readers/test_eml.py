from email.message import EmailMessage

import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context


def mail(body):
    message = EmailMessage()
    message["Subject"], message["From"] = "Café", "Ann <ann@example.com>"
    message["Date"] = "Mon, 06 May 2024 10:00:00 +0000"
    message.set_content(body)
    return message


def read(message):
    return formats.read("a.eml", bytes(message), Context())


def test_headers_and_one_body():
    message = mail("See the HTML.")
    message.add_alternative("<p>Open at <b>nine</b>.</p>", subtype="html")
    parsed = read(message)
    assert [block.text for block in parsed.blocks] == [
        "Subject: Café\nFrom: Ann <ann@example.com>\nDate: Mon, 06 May 2024 10:00:00 +0000",
        "Open at nine.",
    ]
    assert (parsed.title, parsed.fields) == ("Café", {"from": ["Ann", "ann@example.com"], "date": ["2024-05-06"]})


def test_attachments_are_parts_or_warnings():
    inner, message = mail("Inner."), mail("Outer.")
    inner.add_attachment("Deep.", filename="note.txt")
    message.add_attachment(inner, filename="old.eml")
    for name in ("tool.exe", "broken.docx"):
        message.add_attachment(b"MZ", maintype="application", subtype="octet-stream", filename=name)
    parsed = read(message)
    parts = {block.text: block.place.part for block in parsed.blocks}
    assert (parts["Outer."], parts["Inner."], parts["Deep."]) == (None, "old.eml", "old.eml / note.txt")
    assert [warning.split(":")[0] for warning in parsed.warnings] == ["Attachment tool.exe", "Attachment broken.docx"]


def test_nesting_has_a_limit():
    message = mail("Core.")
    for _ in range(10):
        inner, message = message, mail("Wrapper.")
        message.add_attachment(inner)
    assert "inside more than" in read(message).warnings[0]


@pytest.mark.parametrize("charset", ["iso-8859-1", "us-ascii", "unheard-of"])
def test_an_untrue_charset(charset):
    body = "Le café et la crème coûtent 5 € à l’hôtel, déjà très cher."
    source = f"Subject: x\nContent-Type: text/plain; charset={charset}\n\n{body}".encode("cp1252")
    assert read(source).blocks[1].text == body
