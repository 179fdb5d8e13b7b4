"""Versions of one document: files whose paths differ only in a date or a version number."""

from collections.abc import Iterable
from datetime import date

from answering.units import Unit, units_of
from core.chunks import Passage
from core.storage.documents import Document
from core.text.analyzer import document_terms, query_terms
from core.text.paths import Stamp, series_of, stamp_of, stamps_in

_ALIKE = 0.4  # the share of terms that two sentences on one matter have in common


def series(documents: Iterable[Document], found: Iterable[str]) -> list[dict[str, Stamp]]:
    """For each document among the sources `found` that has several versions, the stamp of each."""
    wanted = set(map(series_of, found))
    grouped: dict[str, list[Document]] = {}
    for document in documents:
        if document.file_type and (key := series_of(document.source)) in wanted:
            grouped.setdefault(key, []).append(document)
    stamped = [_stamps(group) for group in grouped.values() if any(stamp_of(each.source) for each in group)]
    return [stamps for stamps in stamped if len(set(stamps.values())) > 1]


def named(question: str, stamps: dict[str, Stamp]) -> list[str]:
    asked = stamps_in(question)
    return [source for source, stamp in stamps.items() if any(each.covers(stamp) for each in asked)]


def newest(stamps: dict[str, Stamp]) -> list[str]:
    return [source for source, stamp in stamps.items() if stamp == max(stamps.values())]


def likeness(one: str, other: str) -> float:
    ours, theirs = set(document_terms(one)), set(document_terms(other))
    return len(ours & theirs) / max(len(ours | theirs), 1)


def difference(quoted: list[Unit], older: Iterable[Passage]) -> str:
    """A notice of the older words that stand in place of the first quoted ones that have changed. Or nothing."""
    theirs = [unit for passage in older for unit in units_of(passage)]
    for unit in quoted:
        same_series = [
            old for old in theirs if series_of(old.quote.passage.source) == series_of(unit.quote.passage.source)
        ]
        old = max(same_series, key=lambda old: likeness(old.text, unit.text), default=None)
        if (
            old
            and likeness(old.text, unit.text) >= _ALIKE
            and set(query_terms(old.text)) != set(query_terms(unit.text))
        ):
            return f"An older version differs. {old.quote.passage.source} says: “{old.text}”"
    return ""


def _stamps(group: list[Document]) -> dict[str, Stamp]:
    """A file with no stamp is the first of numbered versions, or else later than any date in the year of its change."""
    numbered = any(stamp.version for each in group if (stamp := stamp_of(each.source)))
    return {
        each.source: stamp_of(each.source)
        or (Stamp(version=(1,)) if numbered else Stamp(date.fromtimestamp(max(each.modified, 0)).year, 13))
        for each in group
    }
