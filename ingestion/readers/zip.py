"""ZIP archives: each file in one is read as it would be by itself."""

import lzma
import re
import zipfile
import zlib
from contextlib import suppress
from functools import partial

from core.documents import Parsed
from core.errors import UnreadableError, first_line
from ingestion.readers.archives import open_archive
from ingestion.readers.context import Context
from ingestion.readers.formats import is_supported
from ingestion.readers.listing import some_of
from ingestion.readers.parts import join_parts, read_part

_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800  # flags of a member
# Each with a character set of its language, and the range in it of the signs and the most common letters.
_NAME_ENCODINGS = (
    ("utf-8", "utf-8", b"", b""),
    ("cp932", "shift_jis", b"\x81\x40", b"\x98\x72"),
    ("cp949", "euc_kr", b"\xa1\xa1", b"\xc8\xfe"),
    ("cp936", "gb2312", b"\xa1\xa1", b"\xd7\xf9"),
    ("cp950", "big5", b"\xa1\x40", b"\xc6\x7e"),
    ("cp866", "cp1251", b"\xa8", b"\xff"),
)
_IN_LATIN_WORD = re.compile(r"(?<![^\0-\x7f])[^\0-\x7f][A-Za-z]|[A-Za-z][^\0-\x7f](?![^\0-\x7f])|[A-Za-z][А-я]")
_NO_DOCUMENT = (".", "~$", "__MACOSX")


def read(data: bytes, context: Context) -> Parsed:
    with open_archive(data, context, "ZIP archive") as archive:
        named = sorted(zip(_names(archive.infolist()), archive.infolist(), strict=True), key=lambda pair: pair[0])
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


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """macOS and Windows write names in their own encodings, and `zipfile` takes those for DOS's."""
    names = [member.filename for member in members]
    unmarked = [at for at, name in enumerate(names) if not (name.isascii() or members[at].flag_bits & _NAMED_IN_UTF8)]
    with suppress(UnicodeError, ValueError):
        # One name is too short to tell its encoding, so all are judged together. On Windows, "\\" has become "/".
        written = b"\n".join(members[at].orig_filename.encode("cp437") for at in unmarked)
        for at, name in zip(unmarked, _decoded(written).split("\n"), strict=True):
            names[at] = name
    return [name.replace("\\", "/").removeprefix("./") for name in names]


def _decoded(names: bytes) -> str:
    """In the first encoding that makes everyday letters of them. A detector needs far more text."""
    for encoding, basic, lowest, highest in _NAME_ENCODINGS:
        with suppress(UnicodeError):
            text = names.decode(encoding)
            codes = [letter.encode(basic) for letter in text if not letter.isascii()]
            is_everyday = all(lowest <= code <= highest and len(code) == len(lowest) for code in codes)
            if encoding == "utf-8" or (is_everyday and not _IN_LATIN_WORD.search(text)):
                return text
    return names.decode("cp850")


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
