"""A message in Apple Mail's own folders: its length, the message, and a property list."""

import plistlib

from core.documents import Parsed
from core.errors import EmptiedError, UnreadableError
from ingestion.readers import eml
from ingestion.readers.context import Context

_DELETED = 0x2  # among its flags


def read(data: bytes, context: Context) -> Parsed:
    length, _, rest = data.partition(b"\n")
    if not length.strip().isdigit():
        raise UnreadableError("It is no message of Apple Mail, whatever its name says. Give it the right extension.")
    message, properties = rest[: int(length)], rest[int(length) :].strip()
    if properties and plistlib.loads(properties).get("flags", 0) & _DELETED:
        raise EmptiedError("The message was deleted in Mail.")
    return eml.read(message, context)
