"""Which tables have the same columns, and which of those are only copies or versions of one another."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from answering.tables.table import Origin, Part, sql_name
from core.text.paths import Stamp, series_of, stamp_of, stamps_in


def alike(origins: Iterable[Origin]) -> list[list[Origin]]:
    """Groups of sheets with the same columns. Tables inside other documents must also be of one series of files."""
    groups: dict[tuple[str, ...], list[Origin]] = {}
    for origin in origins:
        names, is_sheet = origin.outline.names, origin.outline.header.place.rows is not None
        if is_sheet or all(names):
            series = "" if is_sheet else series_of(origin.document.source)
            groups.setdefault((series, *sorted(map(sql_name, names))), []).append(origin)
    return [group for group in groups.values() if len(group) > 1]


def stack_name(names: Sequence[str], origins: Sequence[Origin]) -> str:
    """What the tables' names begin or end with, or else their folder's name."""
    words = [name.split("_") for name in names]
    opening, ending = _shared_start(words), _shared_start(each[::-1] for each in words)[::-1]
    folder = _shared_start(PurePosixPath(each.document.source).parent.parts for each in origins)[-1:]
    shared = "_".join(next((each for each in (opening, ending) if not "".join(each).isdigit() and each), ()))
    return shared or sql_name("".join(folder)) or "stacked"


def without_copies(parts: Sequence[Part]) -> tuple[list[Part], list[tuple[Origin, Origin]]]:
    """The parts to stack, and each other with the one that stands for it: the newest, or of two alike the longer."""
    rows = {part: Counter(zip(*_sorted_cells(part), strict=True)) for part in parts}
    kept: list[Part] = []
    left_out = []
    for part in sorted(parts, key=_age, reverse=True):
        twin = next((each for each in kept if _are_versions(part, each, rows)), None)
        if twin and rows[part] > rows[twin] and not _stamp(twin).version:  # the twin is an excerpt of it
            kept[kept.index(twin)] = part
            left_out.append((twin.origin, part.origin))
        elif twin:
            left_out.append((part.origin, twin.origin))
        else:
            kept.append(part)
    return [part for part in parts if part in kept], left_out


def shared_rows(parts: Sequence[Part]) -> int:
    """How many rows stand in more than one of the parts."""
    counts = Counter(row for part in parts for row in set(zip(*_sorted_cells(part), strict=True)))
    return sum(count > 1 for count in counts.values())


def _shared_start(sequences: Iterable[Sequence[str]]) -> list[str]:
    return [same[0] for same in takewhile(lambda words: len(set(words)) == 1, zip(*sequences, strict=False))]


def _sorted_cells(part: Part) -> list[Sequence[object]]:
    return [each.values for each in sorted(part.columns, key=lambda column: sql_name(column.name))]


def _stamp(part: Part) -> Stamp:
    return stamp_of(part.origin.document.source) or Stamp()


def _age(part: Part) -> tuple[Stamp, float]:
    return _stamp(part), part.origin.document.modified


def _are_versions(one: Part, other: Part, rows: dict[Part, Counter[tuple[object, ...]]]) -> bool:
    """Most rows of the shorter are in both, or the names differ by a version, or by an addition with the same keys."""
    shorter = min(len(one.rows), len(other.rows))
    if 2 * (rows[one] & rows[other]).total() > shorter:
        return True
    first, second = (each.origin.document.source for each in (one, other))
    if first == second or one.origin.outline.header.place.sheet != other.origin.outline.header.place.sheet:
        return False
    if series_of(first) == series_of(second) and (_stamp(one).version != _stamp(other).version):
        return _dates(first) == _dates(second)
    short, long = sorted((f"{series_of(first)} ", f"{series_of(second)} "), key=len)
    shared_keys = set(one.columns[0].cells) & set(other.columns[0].cells)
    return long.startswith(short) and _dates(first) == _dates(second) and 2 * len(shared_keys) > shorter


def _dates(source: str) -> list[Stamp]:
    return [stamp for stamp in stamps_in(source) if not stamp.version]
