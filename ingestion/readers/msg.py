"""Outlook's messages, appointments, contacts and tasks, which are read as ordinary mail."""

import io
from email.message import EmailMessage
from email.utils import format_datetime

import compressed_rtf
import olefile

from core.documents import Block, Kind, Parsed
from core.errors import UnreadableError
from ingestion.readers import eml, formats
from ingestion.readers.archives import COMPOUND_FILE
from ingestion.readers.context import Context
from ingestion.readers.msg_properties import Item

# Properties, by their numbers in MS-OXPROPS.
_CLASS, _SUBJECT, _SENT, _BODY, _RICH_BODY, _HTML_BODY = 0x1A, 0x37, 0x39, 0x1000, 0x1009, 0x1013
_SENDER, _SENDER_ADDRESS, _SENDER_SMTP = 0xC1A, 0xC1F, 0x5D01
_NAME, _ADDRESS, _SMTP, _RECIPIENT_TYPE = 0x3001, 0x3003, 0x39FE, 0xC15
_CONTENT, _SHORT_FILE_NAME, _FILE_NAME = 0x3701, 0x3704, 0x3707
_MOMENTS = {"Start": 0x820D, "End": 0x820E, "Due": 0x8105}
_TEXTS = {
    "Location": 0x8208,
    "Repeats": 0x8232,
    "Name": _NAME,
    "Company": 0x3A16,
    "Job title": 0x3A17,
    "Department": 0x3A18,
    "Email": 0x8083,
    "Business phone": 0x3A08,
    "Home phone": 0x3A09,
    "Mobile phone": 0x3A1C,
    "Address": 0x3A15,
}
_TO, _CC = 1, 2


def read(data: bytes, context: Context) -> Parsed:
    if not data.startswith(COMPOUND_FILE):
        return eml.read(data, context)  # other programs give ordinary mail this extension
    try:
        with olefile.OleFileIO(io.BytesIO(data), raise_defects=olefile.DEFECT_INCORRECT) as file:
            if not file.exists("__properties_version1.0"):
                raise ValueError
            item = Item(file)
            message, fields = _message(item, context), _own_fields(item)
    except (ValueError, OSError) as error:
        raise UnreadableError("It is damaged or no Outlook message. Save it from Outlook again.") from error
    parsed = eml.read_message(message, context)
    parsed.blocks.insert(1, Block(Kind.PARAGRAPH, fields))
    return parsed


def _message(item: Item, context: Context) -> EmailMessage:
    message, recipients = EmailMessage(), list(item.children("__recip"))
    headers = {
        "Subject": item.text(_SUBJECT),
        "From": _person(item.text(_SENDER), item.text(_SENDER_SMTP) or item.text(_SENDER_ADDRESS)),
        "To": _people(recipients, _TO),
        "Cc": _people(recipients, _CC),
        "Date": (sent := item.moment(_SENT)) and format_datetime(sent),
    }
    for name, value in headers.items():
        if value:
            message.set_raw(name, " ".join(value.replace("\0", "").split()))
    html = item.text(_HTML_BODY) or item.decoded(item.binary(_HTML_BODY), item.internet_encoding)
    message.set_content(item.text(_BODY) or ("" if html else _rich_body(item, context)))
    if html:
        message.add_alternative(html, subtype="html")
    for attachment in item.children("__attach"):
        name = attachment.text(_FILE_NAME) or attachment.text(_SHORT_FILE_NAME) or attachment.text(_NAME)
        inner = next(attachment.children("__substg1.0_3701000D"), None)
        if content := attachment.binary(_CONTENT):
            message.add_attachment(content, "application", "octet-stream", filename=name or "attachment")
        elif inner and inner.text(_CLASS):
            message.add_attachment(_message(inner, context), filename=name or "message")
        else:
            context.warn("An object that is attached to it was not read. Save that as a file of its own.")
    return message


def _rich_body(item: Item, context: Context) -> str:
    if not (compressed := item.binary(_RICH_BODY)):
        return ""
    try:
        parsed = formats.read("body.rtf", compressed_rtf.decompress(compressed), context)
    except Exception:  # the library raises this very class
        context.warn("Its body could not be read. Save it from Outlook as EML or PDF.")
        return ""
    return "\n\n".join(block.text for block in parsed.blocks)


def _own_fields(item: Item) -> str:
    """What an appointment, a contact or a task says outside its body."""
    if item.text(_CLASS).startswith("IPM.Note"):
        return ""
    moments = {name: f"{at:%Y-%m-%d %H:%M} UTC" for name, tag in _MOMENTS.items() if (at := item.moment(tag))}
    texts = {name: " ".join(text.split()) for name, tag in _TEXTS.items() if (text := item.text(tag))}
    return "\n".join(f"{name}: {value}" for name, value in (moments | texts).items())


def _people(recipients: list[Item], kind: int) -> str:
    people = (each for each in recipients if (each.number(_RECIPIENT_TYPE) or _TO) & 3 == kind)
    return ", ".join(_person(each.text(_NAME), each.text(_SMTP) or each.text(_ADDRESS)) for each in people)


def _person(name: str, address: str) -> str:
    """Exchange's own addresses, which have no @, tell a reader nothing."""
    return f'"{name.removesuffix(address)}" <{address}>' if "@" in address else name
