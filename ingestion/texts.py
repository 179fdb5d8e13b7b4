"""Ingests texts that are not files: a data set's corpus, or whatever a LlamaIndex reader loaded."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.catalog import documents
from core.catalog.documents import Document
from core.errors import UnreadableError, UsageError
from core.progress import Progress
from core.workspace import Workspace
from ingestion.digests import READERS_VERSION
from ingestion.readers import formats
from ingestion.readers.context import Context
from ingestion.report import Note, Report
from ingestion.writer import Writer

_LOOKS_LIKE_MARKDOWN = re.compile(r"^(?:#{1,6} |```)", re.MULTILINE)


@dataclass(frozen=True)
class Text:
    source: str  # a later text with the same source replaces this one
    text: str
    title: str = ""
    fields: dict[str, list[str]] = field(default_factory=dict)

    @property
    def location(self) -> str:
        return f"text:{self.source}"


def ingest_texts(workspace: Workspace, name: str, texts: Sequence[Text], progress: Progress) -> Report:
    if len({text.source for text in texts}) < len(texts):
        raise UsageError("Two texts have the same source, so one would replace the other. Tell them apart.")
    began, report, writer = time.monotonic(), Report(), Writer(workspace, name)
    collection = writer.collection()
    with workspace.catalog.read() as connection:
        digests = {stored.location: stored.digest for stored in documents.every(connection, collection.id)}
    for done, text in enumerate(texts, 1):
        digest = f"{READERS_VERSION}:{hashlib.sha256(ascii(text).encode()).hexdigest()}"
        document = Document(text.location, text.location, text.source, "", time.time(), "", digest, text.fields)
        if digests.get(text.location) == digest:
            report.unchanged += 1
            continue
        # The mark tells the reader the encoding, which it would otherwise have to guess.
        data = (text.text.strip() or text.title).encode("utf-8-sig", errors="replace")
        try:
            parsed = formats.read("text.md" if _LOOKS_LIKE_MARKDOWN.search(text.text) else "text.txt", data, Context())
        except UnreadableError as error:
            writer.fail(document, str(error), keep_text=False)
            report.failed.append(Note(text.source, str(error)))
        else:
            report.count_stored(writer.store(document, replace(parsed, title=text.title or parsed.title)))
        progress("Reading", done, len(texts))
    if report.updated:
        workspace.erase_deleted()
    report.embedded = writer.finish(progress)
    report.seconds = round(time.monotonic() - began, 3)
    return report
