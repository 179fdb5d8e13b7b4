"""Texts that are not files: a data set's corpus, or whatever a LlamaIndex reader loaded."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from core.errors import UsageError
from core.settings import IngestSettings, Settings
from core.storage.documents import Document
from ingestion.sources.source import Candidate, Content, Plan, Stored, require_size

_LOOKS_LIKE_MARKDOWN = re.compile(r"^(?:#{1,6} |```)", re.MULTILINE)


@dataclass(frozen=True)
class Text:
    source: str  # a later text with the same source replaces this one
    text: str
    title: str = ""
    fields: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Texts:
    texts: Sequence[Text]

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        plan = Plan()
        for text in self.texts:
            if (at := f"text:{text.source}") in plan.candidates:
                raise UsageError("Two texts have the same source, so one would replace the other. Tell them apart.")
            old, sha256 = stored.documents.get(at), hashlib.sha256(ascii(text).encode()).hexdigest()
            modified = old.modified if old and old.sha256 == sha256 else time.time()
            document = Document(at, at, text.source, "", modified, sha256, meta=text.fields, title=text.title)
            plan.candidates[at] = Candidate(document, old, partial(_content, text, sha256, settings.ingest))
        return plan


def _content(text: Text, sha256: str, settings: IngestSettings) -> Content:
    # The mark tells the reader the encoding, which it would otherwise have to guess.
    data = (text.text.strip() or text.title).encode("utf-8-sig", errors="replace")
    require_size(len(data), settings)
    return Content("text.md" if _LOOKS_LIKE_MARKDOWN.search(text.text) else "text.txt", data, sha256=sha256)
