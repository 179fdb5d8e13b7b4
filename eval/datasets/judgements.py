"""Ties labels to today's chunks, and turns a ranking of chunks into one of the things that were labelled."""

import bisect
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from core.chunks import Passage
from core.text.words import squeeze
from eval.datasets.questions import Label
from quoth import Quoth


@dataclass(frozen=True, slots=True)
class Target:
    """One label, and the chunks that meet it."""

    name: str
    grade: int
    chunk_ids: frozenset[int]
    label: Label


class Resolver:
    def __init__(self, quoth: Quoth) -> None:
        collection = quoth.resolve()
        self._generation = collection.generation
        self._documents = {found.source: found for found in collection.documents.every()}
        self.passages = cache(self._passages)

    def resolve(self, label: Label) -> Target:
        """Raises ValueError, with the cause, for a label that matches nothing."""
        source = self._source(label.source.replace("\\", "/").removeprefix("./"))
        passages = [passage for passage in self.passages(source) if label.page in (None, passage.page)]
        if not passages:
            raise ValueError(f"{source} has no text" + (f" on page {label.page}" if label.page else ""))
        name = source if label.page is None else f"{source}#page={label.page}"
        if not squeeze(label.quote):
            return Target(name, label.grade, frozenset(passage.id for passage in passages), label)
        if ids := _holding(passages, label.quote):
            return Target(f"{source}#quote={min(ids)}", label.grade, ids, label)
        raise ValueError(f"{name} does not hold the quote “{label.quote[:60]}”")

    def _source(self, name: str) -> str:
        if name in self._documents:
            return name
        ends = [found.source for found in self._documents.values() if f"/{found.location}".endswith(f"/{name}")]
        if len(ends) == 1:
            return ends[0]
        raise ValueError(f"{name} could be {ends[0]} or {ends[1]}" if ends else f"no document is named {name}")

    def _passages(self, source: str) -> list[Passage]:
        return self._generation.passages_of(self._documents[source].id)


def _holding(passages: list[Passage], quote: str) -> frozenset[int]:
    """A quote may run from one chunk into the next."""
    texts = [squeeze(passage.chunk.text) for passage in passages]
    ends = list(itertools.accumulate(map(len, texts)))
    whole, wanted = "".join(texts), squeeze(quote)
    ids: set[int] = set()
    at = -1
    while (at := whole.find(wanted, at + 1)) >= 0:
        first, last = bisect.bisect_right(ends, at), bisect.bisect_left(ends, at + len(wanted))
        ids.update(passage.id for passage in passages[first : last + 1])
    return frozenset(ids)


def ranked_names(passages: Iterable[Passage], targets: list[Target], depth: int | None = None) -> list[str]:
    """Each document, page or chunk once, at the rank of its best chunk: whichever the finest label names."""
    by_chunk = any(target.label.quote for target in targets)
    by_page = any(target.label.page for target in targets)
    names: dict[str, None] = {}
    for passage in passages:
        met = [target.name for target in targets if passage.id in target.chunk_ids]
        own = f"#chunk={passage.id}" if by_chunk else f"#page={passage.page}" if by_page else ""
        names.update(dict.fromkeys(met or [passage.source + own]))
        if depth and len(names) >= depth:
            break
    return list(names)
