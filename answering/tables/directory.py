"""The tables that a person may see, by name. None is read until it is asked for."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any, TypeVar, cast

from answering.scope import SearchScope
from answering.tables import stacking
from answering.tables.table import Origin, Part, Table, numbered, sql_name
from core.background import raise_if_stopped
from core.storage.documents import Document
from core.tables import TableOutline

T = TypeVar("T", Part, Table)
_KEPT_CELLS = 5_000_000  # in memory, of the tables that were used last


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    type: str
    header: str  # as the file has it


@dataclass(frozen=True)
class TableInfo:
    name: str
    rows: int
    columns: list[ColumnInfo]
    sources: list[str]


class Tables(Mapping[str, Table]):
    def __init__(self, scope: SearchScope) -> None:
        self._documents, self._filters = scope.collection.documents, scope.filters
        self._loaded: dict[object, tuple[int, Any]] = self._documents.memo("loaded tables", dict)
        self._blocks = lru_cache(maxsize=1)(self._documents.blocks)

    @cached_property
    def origins(self) -> dict[str, list[Origin]]:
        """Where each table stands. Names do not depend on the filters, and a stack holds only what passes them."""
        every = self._documents.memo("table names", lambda: _named(self._documents.tables()))
        seen = {name: [each for each in own if self._filters.admit(each.document)] for name, own in every.items()}
        return {name: own for name, own in seen.items() if len(own) >= min(len(every[name]), 2)}

    @cached_property
    def stack_of(self) -> dict[Origin, str]:
        return {origin: name for name, own in self.origins.items() if len(own) > 1 for origin in own}

    def __iter__(self) -> Iterator[str]:
        return iter(self.origins)

    def __len__(self) -> int:
        return len(self.origins)

    def __contains__(self, name: object) -> bool:
        return name in self.origins

    def __getitem__(self, name: str) -> Table:
        origins = self.origins[name]

        def read() -> Table:
            parts = list(map(self._part, origins))
            return Table(name, *stacking.without_copies(parts), is_stacked=True) if parts[1:] else Table(name, parts)

        return self._kept((name, *origins), origins, read)

    def listing(self) -> list[TableInfo]:
        return [
            TableInfo(
                name,
                len(table),
                [ColumnInfo(key, column.type.value, column.name) for key, column in table.columns.items()],
                [part.origin.label for part in table.parts],
            )
            for name, table in self.items()
        ]

    def parts_of(self, document: Document) -> list[Part]:
        own = (origins[0] for origins in self.origins.values() if len(origins) == 1)
        return [
            self._part(each) for each in sorted(own, key=lambda each: each.outline.start) if each.document == document
        ]

    def _part(self, origin: Origin) -> Part:
        raise_if_stopped()
        return self._kept(origin, [origin], lambda: Part(origin, self._blocks(origin.document.id)))

    def _kept(self, key: object, origins: Sequence[Origin], read: Callable[[], T]) -> T:
        cells = sum(each.outline.size * len(each.outline.names) for each in origins)
        self._loaded[key] = entry = self._loaded.pop(key, None) or (cells, read())
        held = list(self._loaded.items())
        excess = sum(size for _, (size, _) in held) - max(_KEPT_CELLS, 2 * cells)
        for oldest, (size, _) in held:
            if excess > 0:
                self._loaded.pop(oldest, None)
                excess -= size
        return cast(T, entry[1])


def _named(documents: Sequence[tuple[Document, list[TableOutline]]]) -> dict[str, list[Origin]]:
    """A file's name. The folder is added where files share one, and the sheet or a number where one has several."""
    paths = {document.id: PurePosixPath(document.source) for document, _ in documents}
    stems = Counter(sql_name(path.stem) for path in paths.values())
    folders = Counter((path.parent, sql_name(path.stem)) for path in paths.values())
    names, origins = [], []
    for document, outlines in documents:
        path = paths[document.id]
        is_elsewhere_too = stems[stem := sql_name(path.stem)] > folders[path.parent, stem]
        places = [each.header.place.sheet or each.header.place.part or "" for each in outlines]
        for number, (outline, place) in enumerate(zip(outlines, places, strict=True), 1):
            is_named = bool(place) and places.count(place) == 1
            which = "" if len(outlines) == 1 else place if is_named else str(number)
            names.append(sql_name(f"{path.parent.name if is_elsewhere_too else ''} {stem} {which}") or "table")
            label = f"{document.source} ({which if is_named else f'table {number}'})" if which else document.source
            origins.append(Origin(document, outline, label))
    named = dict(zip(origins, numbered(names), strict=True))
    stacks = stacking.alike(origins)
    wanted = [stacking.stack_name([named[each] for each in stack], stack) for stack in stacks]
    taken = set(named.values())
    every = numbered([*named.values(), *(f"{name}_all" if name in taken else name for name in wanted)])
    return dict(sorted(zip(every, [*([each] for each in origins), *stacks], strict=True), key=lambda pair: pair[0]))
