"""Mailboxes, as Thunderbird, Apple Mail and Gmail export them."""

import re
from dataclasses import replace
from functools import partial

from core.documents import Block, Kind, Parsed
from core.errors import EmptiedError, UnreadableError
from ingestion.readers import eml
from ingestion.readers.context import Context
from ingestion.readers.parts import join_parts

# `mailbox` would need a copy on the disk, and takes any line that begins with "From " for a new message.
# Thunderbird may write the word with nothing after it.
_SEPARATOR = re.compile(rb"^From(?: .*\d:\d\d.*| -.*| \S*)? *\r?\n(?=[\w-]+:)", re.MULTILINE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
# A mail program only flags what is deleted, until the mailbox is compacted. Gmail exports its bin with the rest.
_DELETED = re.compile(
    rb"""^(?: X-Mozilla-Status:\ *\w{3}[89a-f] | X-Mozilla-Status2:\ *\w\w[2367abef] | X-Status:\ *\w*D
    | X-Evolution:\ *\w+-\w{3}[2367abef]
    | X-Gmail-Labels:(?:.*,)?\ *(?:Trash|Bin|Papierkorb|Corbeille|Papelera|Cestino|Lixeira|Prullenbak)(?:,|\r?$) )""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)


def read(data: bytes, context: Context) -> Parsed:
    data = eml.as_ascii_based(data)
    messages = [message for message in _SEPARATOR.split(data) if message.strip()]
    kept = [(number, message) for number, message in enumerate(messages, 1) if not _is_deleted(message)]
    if not kept:
        raise EmptiedError("The mailbox holds no mail, or only deleted mail.")
    fields: dict[str, dict[str, None]] = {}

    def read_one(message: bytes) -> Parsed:
        parsed = eml.read(_ESCAPED.sub(rb"\1", message), context)
        for name, values in parsed.fields.items():
            fields.setdefault(name, {}).update(dict.fromkeys(values))
        return replace(parsed, blocks=[Block(Kind.HEADING, parsed.title or "No subject", level=1), *parsed.blocks])

    parsed = join_parts(((f"message {number}", partial(read_one, message)) for number, message in kept), context, "In")
    if not parsed.blocks:
        raise UnreadableError("It is no mailbox, whatever its name says. Give it the right extension.")
    if len(kept) < len(messages):
        context.warn(f"Deleted mail was left out: {len(messages) - len(kept)} of {len(messages)} messages.")
    return replace(parsed, fields={name: list(values) for name, values in fields.items()})


def _is_deleted(message: bytes) -> bool:
    headers = re.split(rb"\n\r?\n", message, maxsplit=1)[0]
    return bool(_DELETED.search(re.sub(rb"\r?\n[ \t]+", b" ", headers)))
