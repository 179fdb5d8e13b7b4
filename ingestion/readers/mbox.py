"""Mailboxes, as Thunderbird, Apple Mail and Gmail export them."""

import re
from dataclasses import replace
from functools import partial

from core.documents import Block, Kind, Parsed
from core.errors import UnreadableError
from ingestion.readers import eml
from ingestion.readers.context import Context
from ingestion.readers.parts import join_parts

# `mailbox` would need a copy on the disk, and takes any line that begins with "From " for a new message.
_SEPARATOR = re.compile(rb"^From .*\d:\d\d.*\n(?=[\w-]+:)", re.MULTILINE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)


def read(data: bytes, context: Context) -> Parsed:
    data = eml.as_ascii_based(data)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    messages = [message for message in _SEPARATOR.split(data) if message.strip()]
    fields: dict[str, dict[str, None]] = {}

    def read_one(message: bytes) -> Parsed:
        parsed = eml.read(_ESCAPED.sub(rb"\1", message), context)
        for name, values in parsed.fields.items():
            fields.setdefault(name, {}).update(dict.fromkeys(values))
        return replace(parsed, blocks=[Block(Kind.HEADING, parsed.title or "No subject", level=1), *parsed.blocks])

    parts = ((f"message {number}", partial(read_one, message)) for number, message in enumerate(messages, 1))
    parsed = join_parts(parts, context, "In")
    if not parsed.blocks:
        raise UnreadableError("It is no mailbox, whatever its name says. Give it the right extension.")
    return replace(parsed, fields={name: list(values) for name, values in fields.items()})
