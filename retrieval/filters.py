"""Narrows a search to some documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from fnmatch import fnmatchcase
from functools import cached_property

from core.storage.documents import Document
from core.text.paths import composed


@dataclass(frozen=True)
class Filters:
    """A document must pass every filter that is set, and any one of that filter's values."""

    sources: Sequence[str] = ()  # glob patterns for a source, its end, or a folder in it
    types: Sequence[str] = ()
    since: date | None = None  # the day of the file's last change, both ends included
    until: date | None = None
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)
    exact_sources: Sequence[str] = ()  # whole sources, as picked from a list

    def __bool__(self) -> bool:
        return any((self.sources, self.types, self.since, self.until, self.fields, self.exact_sources))

    def admit(self, document: Document) -> bool:
        return (
            (not self.sources or any(_matches(document.source, pattern) for pattern in self.sources))
            and (not self.exact_sources or composed(document.source) in self._exact)
            and (not self.types or document.file_type in {kind.lower().lstrip(".") for kind in self.types})
            and (not (self.since or self.until) or self._is_in_time(document))
            and all(_has(document, key, values) for key, values in self.fields.items())
        )

    def _is_in_time(self, document: Document) -> bool:
        day = datetime.fromtimestamp(max(document.modified, 0)).date()
        return (self.since or day) <= day <= (self.until or day)

    @cached_property
    def _exact(self) -> set[str]:
        return set(map(composed, self.exact_sources))


def _matches(source: str, pattern: str) -> bool:
    source, pattern = composed(f"/{source}/").casefold(), composed(pattern).strip("/").casefold()
    return f"/{pattern}/" in source or fnmatchcase(source, f"*/{pattern}/*")


def _has(document: Document, key: str, wanted: Sequence[str]) -> bool:
    fields = {name.casefold(): values for name, values in (document.fields | document.meta).items()}
    held = {value.casefold() for value in fields.get(key.casefold(), ())}
    return any(value.casefold() in held for value in wanted)
