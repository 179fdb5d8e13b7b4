"""Outlook's messages, which are put into the form of ordinary mail and read as that."""

from email.message import EmailMessage
from email.utils import format_datetime

from oxmsg import Message

from core.documents import Parsed
from core.errors import UnreadableError
from ingestion.readers import eml
from ingestion.readers.archives import COMPOUND_FILE
from ingestion.readers.context import Context

_RECIPIENT_TYPE, _TO, _CC = 0x0C15, 1, 2  # MAPI's property, and its values


def read(data: bytes, context: Context) -> Parsed:
    if not data.startswith(COMPOUND_FILE):
        return eml.read(data, context)  # other programs give ordinary mail this extension
    try:
        source = Message.load(data)
    except (ValueError, OSError) as error:
        raise UnreadableError("It is damaged or no Outlook message. Save it from Outlook again.") from error
    message = EmailMessage()
    headers = {
        "Subject": source.subject,
        "From": source.sender,
        "To": _people(source, _TO),
        "Cc": _people(source, _CC),
        "Date": source.sent_date and format_datetime(source.sent_date),
    }
    for name, value in headers.items():
        if value:
            message.set_raw(name, " ".join(value.replace("\0", "").split()))
    message.set_content(source.body or "")
    if source.html_body:
        message.add_alternative(source.html_body, subtype="html")
    elif not source.body:
        context.warn("Its body is empty, encrypted or only in rich text. Save it from Outlook as EML or PDF.")
    for attachment in source.attachments:
        name = attachment.file_name or "attachment"
        if attachment.attached_by_value and attachment.file_bytes:
            message.add_attachment(attachment.file_bytes, "application", "octet-stream", filename=name)
        else:
            context.warn("A message or an object that is attached to it was not read. Save that as a file of its own.")
    return eml.read_message(message, context)


def _people(source: Message, kind: int) -> str:
    people = (
        each for each in source.recipients if (each.properties.int_prop_value(_RECIPIENT_TYPE) or _TO) & 3 == kind
    )
    return ", ".join(f'"{each.name.removesuffix(each.email_address)}" <{each.email_address}>' for each in people)
