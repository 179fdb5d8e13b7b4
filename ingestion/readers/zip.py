"""ZIP archives: each file in one is read as it would be by itself."""

import lzma
import zipfile
import zlib
from contextlib import suppress
from functools import partial

from core.documents import Parsed
from core.errors import UnreadableError, first_line
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.formats import is_supported
from ingestion.readers.listing import some_of
from ingestion.readers.parts import join_parts, read_part

_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800  # flags of a member
_NO_DOCUMENT = (".", "~$", "__MACOSX")


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "ZIP archive") as archive:
        named = sorted(((_name(member), member) for member in archive.infolist()), key=lambda pair: pair[0])
        files = [(name, member) for name, member in named if not member.is_dir() and not _is_hidden(name)]
        parts = ((name, partial(_read, archive, member, name, context)) for name, member in files if is_supported(name))
        parsed = join_parts(parts, context, "File")
    unread = (name for name, member in named if not member.is_dir() and (_is_hidden(name) or not is_supported(name)))
    context.withheld.extend(unread)
    if others := [name for name, _ in files if not is_supported(name)]:
        parsed.warnings.append(f"Quoth does not read the format of {some_of('file', others)}.")
    if not parsed.blocks:
        raise UnreadableError(parsed.warnings[0] if parsed.warnings else "The archive holds no documents.")
    return parsed


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Windows write names in their own encodings, and `zipfile` takes those for DOS's."""
    name = member.filename
    if not (name.isascii() or member.flag_bits & _NAMED_IN_UTF8):
        with suppress(UnicodeError, UnreadableError):
            name = decode(name.encode("cp437"), Context(encodings=("cp850", "cp866", "cp932", "gb18030", "cp949")))
    return name.replace("\\", "/").removeprefix("./")


def _is_hidden(name: str) -> bool:
    return any(step.startswith(_NO_DOCUMENT) and step != ".." for step in name.split("/"))


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, context: Context) -> Parsed:
    if member.flag_bits & _ENCRYPTED:
        raise UnreadableError("It is locked with a password. Unpack the archive, and ingest the folder.")
    try:
        data = archive.read(member)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError) as error:
        raise UnreadableError(
            f"It cannot be unpacked ({first_line(error)}). Unpack it with another program."
        ) from error
    return read_part(name, data, context)
