"""Questions about whole tables, the weights that choose a table and decide to answer, and the time of a query."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from answering.gather import gather
from answering.tables.directory import Tables
from answering.tables.finding import find_tables
from benchmarks.common import arguments, print_header, print_row, read_rows, timed
from benchmarks.everyday import Outcome, ask, report
from benchmarks.fitting import fit_weights
from benchmarks.score_store import open_remembering
from core.settings import Settings
from core.text.numbers import parse_number
from core.text.words import squeeze
from quoth import Quoth, Writer

_OFFICE = Path(__file__).with_name("office")
_TOTAL = "SELECT SUM(credit) FROM customers"
_JOIN = "SELECT region, SUM(amount) FROM orders JOIN customers USING (customer) GROUP BY region"


@dataclass(frozen=True)
class ValueOutcome(Outcome):
    """Graded by the computed values, since the words around them can hold a small number by luck."""

    @property
    def is_right(self) -> bool:
        if self.answer.declined:
            return False
        if not self.answer.computations:  # it was read from passages
            return self.holds(self.answer.sentences[0].text)
        rows, wanted = self.answer.computations[-1].rows, self.question["expect"]
        shown = self.answer.unmarked.partition(": ")[2]
        values = {_comparable(value) for row in rows for value in row}
        is_given = all(
            values & set(map(_comparable, group))
            or any(not parse_number(each) and squeeze(each) in squeeze(shown) for each in group)
            for group in wanted
        )
        return is_given and len(set(map(tuple, rows))) <= len(wanted)


def _comparable(value: object) -> object:
    number = parse_number(str(value))
    return round(float(next(iter(number.readings.values()))), 2) if number else squeeze(str(value))


class _Searchable(Exception):
    """Ends an ingestion once keywords work. Embedding the rest would take minutes and is not measured."""


def _folder(data: Path, name: str) -> Path:
    return {"office": _OFFICE, "business": data / "work" / "business"}.get(name, data / name)


def _questions(data: Path, name: str, split: str) -> list[dict[str, Any]]:
    """Both splits of `sheets` have been tuned to."""
    return [
        row for row in read_rows(_folder(data, name) / "questions.jsonl") if row["split"] == split or name == "sheets"
    ]


def outcomes(name: str, split: str, quoth: Quoth, data: Path, **settings: Any) -> Iterator[Outcome]:
    for each in ask(quoth.collection(name), _folder(data, name) / "docs", _questions(data, name, split), **settings):
        yield ValueOutcome(each.question, each.answer) if name == "wikitables" else each


def fit_finding(quoth: Quoth, data: Path) -> None:
    """Each example is what the right table has more than a wrong one."""
    leads = []
    for name in ("office", "sheets"):
        (own := quoth.collection(name)).ingest(_folder(data, name) / "docs")
        for row in (each for each in _questions(data, name, "fit") if each["source"]):
            scope = own.scope()
            found = find_tables(scope, Tables(scope), row["question"], gather(scope, row["question"]))
            right = next(each for each in found if row["source"] in each.table.parts[0].origin.label)
            leads += [
                {key: right.features[key] - value for key, value in each.features.items()}
                for each in found
                if each is not right
            ]
    lags = [{key: -value for key, value in lead.items()} for lead in leads]
    fit_weights("table", leads + lags, [True] * len(leads) + [False] * len(lags))


def fit(quoth: Quoth, data: Path) -> None:
    fit_finding(quoth, data)
    sets = ("office", "sheets", "wikitables", "business")
    asked = [each for name in sets for each in outcomes(name, "fit", quoth, data, decline_below=0)]
    computed = [each for each in asked if each.answer.computations]
    fit_weights("query", [each.answer.scores for each in computed], [each.is_right for each in computed])


def growth(*_: object) -> None:
    def until_searchable(stage: str, *_: object) -> None:
        if stage.lower().startswith("embed"):
            raise _Searchable

    def paused(work: Callable[[], object]) -> float:
        time.sleep(0.1)  # as between a person's queries, in which the next database is opened
        return timed(work)

    rng = random.Random(0)
    customers = [f"C{row},{rng.choice(['North', 'South'])},{rng.randint(1, 99) * 100}" for row in range(1000)]
    orders = [f"A{row},C{rng.randrange(1000)},{rng.randint(100, 99999) / 100}" for row in range(100_000)]
    with TemporaryDirectory() as folder, Quoth(Settings(home=Path(folder, "home"))) as quoth:
        (docs := Path(folder, "docs")).mkdir()
        (docs / "customers.csv").write_text("\n".join(["customer,region,credit", *customers]))
        (docs / "orders.csv").write_text("\n".join(["order,customer,amount", *orders]))
        with suppress(_Searchable):
            quoth.ingest(docs, progress=until_searchable)
        quoth.ask("What is the highest credit?")  # loads the models
        print_header("seconds", "first", "median of the next")
        works: list[tuple[str, Callable[[], object], int]] = [
            ("sql: a total over 1,000 rows", partial(quoth.sql, _TOTAL), 21),
            ("sql: 100,000 rows joined with 1,000", partial(quoth.sql, _JOIN), 21),
            ("ask: that total", partial(_computed, quoth, "What is the total credit of all customers?"), 3),
            ("ask: that join", partial(_computed, quoth, "What is the total amount of orders in the North region?"), 3),
        ]
        for name, work, times in works:
            print_row([name, timed(work), median(paused(work) for _ in range(times))])


def _computed(quoth: Quoth, question: str) -> None:
    if not quoth.ask(question).computations:
        raise SystemExit(f"Nothing was computed for: {question}")


def _part(name: str, split: str) -> Callable[[Quoth, Path], None]:
    return partial(report, f"{name}-{split}", partial(outcomes, name, split), writers=[Writer.BUILT_IN])


PARTS = {name: _part(name, "test") for name in ("sheets", "wikitables", "business")} | {"growth": growth}
ON_REQUEST = {f"{name}-fit": _part(name, "fit") for name in ("office", "wikitables", "business")} | {"fit": fit}

if __name__ == "__main__":
    data_folder, wanted = arguments(__doc__, PARTS, on_request=list(ON_REQUEST))
    with open_remembering() as remembering:
        for part in wanted:
            (PARTS | ON_REQUEST)[part](remembering, data_folder)
