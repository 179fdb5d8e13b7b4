"""Makes true sentences and false ones that differ by a detail, from tables and from labelled answers."""

import csv
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import regex

from answering.check.facts import facts_in
from core.chunks import Chunk, Passage, Span
from core.documents import Kind, Place, join_cells

_TURNS = [
    *((r"\b(is|are|was|were|can|should|will|must|may)\b(?! not)", r"\1 not"), (r" not\b|n't\b", "")),
    *(
        (rf"\b{a}\b", b)
        for pair in ("before after", "more less", "high low", "increase decrease", "with without")
        for a, b in (pair.split(), pair.split()[::-1])
    ),
]
# The column that names a row, and those of which something is said.
_TABLES = {
    "biopics.csv": ("title", ["director", "subject", "lead_actor_actress", "year_release", "country"]),
    "cabinet-turnover.csv": ("appointee", ["president", "position", "length", "departure_day"]),
    "pulitzer-circulation-data.csv": ("Newspaper", ["Daily Circulation, 2004", "Daily Circulation, 2013"]),
}
_FORMS = [
    "The {column} of {row} is {value}.",
    "{row} has {value} as its {column}.",
    "For {row}, the {column} was {value}.",
]


@dataclass(frozen=True)
class Sample:
    passages: list[Passage]
    sentence: str
    is_false: bool


def falsified(sentence: str, source: str, rng: random.Random) -> str | None:
    """With a figure or a name from elsewhere in the source, or with a word turned round."""
    sentence = regex.sub(r"(?i)\s*\(?passages? [\d, &and]*\d\)?", "", sentence)
    others, versions = facts_in(source, names=True), []
    for fact in facts_in(sentence, names=True):
        alike = [
            each
            for each in others
            if each.text[0].isdigit() == fact.text[0].isdigit() and each.is_figure == fact.is_figure
        ]
        if fact.accuses and (unsaid := [each.text for each in alike if each.text not in sentence]):
            versions.append(regex.sub(rf"(?<![\w.]){regex.escape(fact.text)}\b", rng.choice(unsaid), sentence, count=1))
    turned = [regex.sub(pattern, opposite, sentence, count=1) for pattern, opposite in _TURNS]
    kinds = [changed for group in (versions, turned) if (changed := [each for each in group if each != sentence])]
    return rng.choice(rng.choice(kinds)) if kinds else None


def from_tables(folder: Path, count: int, rng: random.Random) -> Iterator[Sample]:
    """Each table is given as rows or as prose. A false sentence has the value of another row or column."""
    for _ in range(count):
        name, (key, columns) = rng.choice(list(_TABLES.items()))
        with (folder / name).open(encoding="utf-8-sig", errors="ignore") as file:
            rows = rng.sample([row for row in csv.DictReader(file) if all(map(row.get, columns))], 3)
        passages = [rng.choice([_as_rows, _as_prose])(rows, key, columns)]
        column, other = rng.sample(columns, 2)
        wrong = {rows[1][column], rows[0][other]} - {rows[0][column]}
        for value in (rows[0][column], *rng.sample(sorted(wrong), min(len(wrong), 1))):
            sentence = rng.choice(_FORMS).format(column=_spoken(column), row=rows[0][key], value=value.strip())
            yield Sample(passages, sentence, value != rows[0][column])


def _spoken(column: str) -> str:
    return column.replace("_", " ").replace(",", " in").lower()


def _as_rows(rows: list[dict[str, str]], key: str, columns: list[str]) -> Passage:
    lines = [join_cells([key, *columns]), *(join_cells(row[name] for name in (key, *columns)) for row in rows)]
    return _passage(lines, [Kind.COLUMNS, *[Kind.ROW] * len(rows)])


def _as_prose(rows: list[dict[str, str]], key: str, columns: list[str]) -> Passage:
    lines = [
        f"The {_spoken(column)} of {rows[0][key]} is given as {rows[0][column]}, "
        f"while {rows[1][key]} has {rows[1][column]}."
        for column in columns
    ]
    return _passage(lines, [Kind.PARAGRAPH] * len(lines))


def _passage(lines: list[str], kinds: list[Kind]) -> Passage:
    starts = [sum(len(line) + 1 for line in lines[:at]) for at in range(len(lines))]
    spans = (
        Span(start, start + len(line), kind, Place()) for start, line, kind in zip(starts, lines, kinds, strict=True)
    )
    return Passage(0, 0, "", "", Chunk("\n".join(lines), 0, tuple(spans)))
