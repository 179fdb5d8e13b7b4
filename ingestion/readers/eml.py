"""Mail messages, with their attachments."""

import email
import email.policy
import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from email.message import EmailMessage
from email.utils import getaddresses, parsedate_to_datetime
from functools import partial

from core.documents import Block, Kind, Parsed
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.mail_quotes import html_blocks, plain_blocks, with_history_marked
from ingestion.readers.parts import join_parts, read_part

_HEADERS = ("Subject", "From", "To", "Cc", "Date")


def read(data: bytes, context: Context) -> Parsed:
    message = email.message_from_bytes(as_ascii_based(data).lstrip(), policy=email.policy.default)
    if not any(name in message for name in (*_HEADERS, "Content-Type")):
        raise UnreadableError("It is no mail message, whatever its name says. Give it the right extension.")
    return read_message(message, context)


def read_message(message: EmailMessage, context: Context) -> Parsed:
    def read_one(part: EmailMessage, name: str) -> Parsed:
        if name:
            return _attachment(part, name, context)
        return Parsed(with_history_marked(_body(part, context), headers.get("Subject", "")))

    headers = {name: text for name in _HEADERS if (text := _header(message, name))}
    blocks = [Block(Kind.PARAGRAPH, "\n".join(f"{name}: {text}" for name, text in headers.items()))] if headers else []
    # The body first, even where a program has put attachments in the middle of it.
    named = sorted(
        ((part, "" if _is_body(part) else _name(part)) for part in _parts(message)), key=lambda pair: bool(pair[1])
    )
    joined = join_parts(((name, partial(read_one, part, name)) for part, name in named), context, "Attachment")
    return Parsed(blocks + joined.blocks, headers.get("Subject", ""), _fields(headers), joined.warnings)


def as_ascii_based(data: bytes) -> bytes:
    """Each part names its own charset, unless an editor has saved the whole file as UTF-16."""
    data = decode(data).encode() if data.startswith((b"\xff\xfe", b"\xfe\xff")) else data.removeprefix(b"\xef\xbb\xbf")
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _header(message: EmailMessage, name: str) -> str:
    try:
        return ", ".join(str(text).strip() for text in message.get_all(name, []))
    except (AttributeError, IndexError, TypeError, ValueError):  # the library's, on malformed addresses
        return ", ".join(text for key, text in message.raw_items() if key.lower() == name.lower())


def _fields(headers: dict[str, str]) -> dict[str, list[str]]:
    fields = {}
    for name in ("From", "To", "Cc"):
        if name in headers:
            people = getaddresses([headers[name]])
            fields[name.lower()] = [text for person in people for text in person if text] or [headers[name]]
    with suppress(ValueError):
        fields["date"] = [parsedate_to_datetime(headers.get("Date", "")).date().isoformat()]
    return fields


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        is_logo = part.get_content_maintype() == "image" and "Content-ID" in part and not part.is_attachment()
        if not (is_logo and len(_content(part)) < 20_000) and not part.get_content_subtype().endswith("-signature"):
            yield part
        return
    children = [list(_parts(child)) for child in part.iter_parts() if isinstance(child, EmailMessage)]
    if part.get_content_subtype() == "alternative" and children:
        # The richest version comes last. The plain one is often a stub, or has lost the tables.
        chosen = next((child for child in reversed(children) if any(map(_says_something, child))), children[0])
        children = [[leaf for leaf in child if child is chosen or not _is_body(leaf)] for child in children]
    yield from (leaf for child in children for leaf in child)


def _is_body(part: EmailMessage) -> bool:
    # A multipart whose boundary is broken is left as text.
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return is_text and not part.is_attachment() and not part.get_filename()


def _says_something(part: EmailMessage) -> bool:
    with suppress(UnreadableError):
        return _is_body(part) and bool(_body(part, Context()))
    return False


def _content(part: EmailMessage) -> bytes:
    if part.is_multipart():
        return b"".join(inner.as_bytes() for inner in part.get_payload() if isinstance(inner, EmailMessage))
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _declared_text(part: EmailMessage) -> str | None:
    """None where the part names no charset, or one that is unknown or untrue."""
    charset = part.get_content_charset() or ""
    with suppress(LookupError, ValueError):
        # What mail calls Latin-1 has Windows' quotation marks and euro sign.
        return _content(part).decode("cp1252" if charset == "iso-8859-1" else charset)
    return None


def _body(part: EmailMessage, context: Context) -> list[Block]:
    if not _content(part).strip():
        return []
    text = (_declared_text(part) or decode(_content(part), context)).replace("\r\n", "\n")
    if part.get_content_subtype() == "html":
        return list(html_blocks(text, context))
    is_flowed = str(part.get_param("format")).lower() == "flowed"
    return list(plain_blocks(text, context, ("" if part.get_param("delsp") == "yes" else " ") if is_flowed else None))


def _name(part: EmailMessage) -> str:
    name = " ".join((part.get_filename() or "attachment").split())
    if part.get_content_type() == "message/rfc822":
        return name if name.lower().endswith(".eml") else f"{name}.eml"
    return name if "." in name else name + (mimetypes.guess_extension(part.get_content_type()) or "")


def _attachment(part: EmailMessage, name: str, context: Context) -> Parsed:
    text = _declared_text(part) if part.get_content_type() == "text/plain" and name.endswith(".txt") else None
    return read_part(name, text.encode("utf-8-sig") if text else _content(part), context)
