"""Opens the ZIP files that archives, Office documents and books are, within the limit on unpacked size."""

import io
import zipfile

from core.errors import UnreadableError
from ingestion.readers.context import Context

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def open_archive(data: bytes, context: Context, kind: str) -> zipfile.ZipFile:
    """`kind` names what the file should be, such as "Word document"."""
    if data.startswith(COMPOUND_FILE):
        raise UnreadableError(
            "It is locked with a password. Save a copy without one."
            if "EncryptedPackage".encode("utf-16-le") in data
            else f"It is in an older Office format than its extension says. Save it again as a current {kind}."
        )
    if not data.startswith(b"PK"):
        raise UnreadableError(f"It is no {kind}, whatever its name says. Give it the right extension.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile as error:
        raise UnreadableError("It is cut short or damaged. Copy or download it again.") from error
    context.unpack(sum(member.file_size for member in archive.infolist()))
    return archive
