"""Quoted mail, mailboxes, and Outlook's items."""

import io
import plistlib
import struct
from pathlib import Path

import olefile
import pytest

from core.errors import EmptiedError
from ingestion.readers import formats
from ingestion.readers.context import Context

HEADERS = "From: Marek\nSent: Monday\nTo: Team\nSubject: Stocktake"


def read(name, source):
    parsed = formats.read(name, source if isinstance(source, bytes) else source.encode(), Context())
    return [block.text for block in parsed.blocks if block.kind != "heading" and not block.text.startswith("Subject")]


def message(body, headers=""):
    return f"Subject: AW: Stocktake\nFrom: a@example.com\n{headers}\n{body}\n\n"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("plain", "> > It is on 14 April.\nNow 21 April."),
        ("plain; format=flowed", "Now 21 April.\n\n> It is on \n> 14 April."),
        ("plain", f"Now 21 April.\n\n-----Original Message-----\n{HEADERS}\n\nIt is on 14 April."),
        ("html", '<blockquote type="cite">It is on 14 April.</blockquote>Now 21 April.'),
        ("html", 'Now 21 April.<blockquote class="gmail_quote"><p>It is on <b>14</b> April.</p></blockquote>'),
        ("html", f"<p>Now 21 April.<hr><div>{HEADERS.replace(chr(10), '<br>')}</div><p>It is on 14 April."),
    ],
)
def test_only_what_is_quoted_is_marked(kind, body):
    texts = read("a.eml", message(body, f"Content-Type: text/{kind}\n"))
    assert {"Now 21 April.", "[quoted: It is on 14 April.]"} <= set(texts)
    assert read("a.eml", message(body, f"Content-Type: text/{kind}\n").replace("\n", "\r")) == texts


def test_a_comparison_and_an_indented_paragraph_are_no_quotes():
    assert read("a.eml", message(">5 kg costs more.")) == [">5 kg costs more."]
    indented = message('<blockquote style="margin:0 0 0 40px">Mine.</blockquote>', "Content-Type: text/html\n")
    assert read("a.eml", indented) == ["Mine."]


@pytest.mark.parametrize("separator", ["From - Mon Jan  6 09:00:00 2031", "From ", "From - ", "From"])
@pytest.mark.parametrize("name", ["a.mbox", "Inbox.mbox/mbox"])
def test_every_message_of_a_mailbox(name, separator):
    box = "".join(f"{separator}\n{message(body)}" for body in ("One.", "From here on:\nTwo."))
    assert read(name, box.replace("\n", "\r\n")) == ["One.", "From here on:\nTwo."]


@pytest.mark.parametrize(
    "flag", ["X-Mozilla-Status: 0009", "X-Mozilla-Status2: 00200000", "X-Status: AD", "X-Gmail-Labels: Opened,\n Trash"]
)
def test_deleted_mail_is_left_out(flag):
    deleted = "From - \n" + message("Gone.", f"{flag}\n")
    kept = "From - \n" + message(f"Kept.\n\n{flag.split()[0]}", "X-Mozilla-Status: 0001\nX-Gmail-Labels: Trash talk\n")
    assert read("a.mbox", deleted + kept) == ["Kept.", flag.split()[0]]
    for emptied in (deleted, "", "\n"):
        with pytest.raises(EmptiedError):
            read("a.mbox", emptied)


def test_a_message_in_apple_mails_own_folders():
    def stored(flags):
        return b"%d   \n%b%b" % (len(message("Hi.")), message("Hi.").encode(), plistlib.dumps({"flags": flags}))

    assert read("1.emlx", stored(1)) == ["Hi."]
    with pytest.raises(EmptiedError):
        read("1.emlx", stored(3))


def test_an_outlook_message_that_names_only_its_locale():
    copy = io.BytesIO((Path(__file__).with_name("misreads") / "msg-ansi-codepage/note.msg").read_bytes())
    with olefile.OleFileIO(copy, write_mode=True) as file:
        table = file.openstream("__properties_version1.0").read()
        table = table.replace(struct.pack("<I", 0x404), struct.pack("<I", 0x419)).replace(
            struct.pack("<I", 950), bytes(4)
        )
        file.write_stream("__properties_version1.0", table)
        file.write_stream("__substg1.0_1000001E", "Склад закрыт.".encode("cp1251").ljust(44))
    assert read("a.msg", copy.getvalue()) == ["Склад закрыт."]
