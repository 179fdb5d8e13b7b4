"""Questions about whole tables, with all six files in one collection, and how their time grows with a table."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import arguments, print_header, print_row, read_rows
from benchmarks.everyday import Outcome, ask, report
from benchmarks.score_store import open_remembering
from core.settings import Settings
from quoth import Quoth, Verdict, Writer

_SIZES = (1000, 1000, 100_000)  # the first only loads the models
_TOTALS = ("What is the total amount of all orders?", "Add up the quantity", "total amount in the North region")


class _Searchable(Exception):
    """Ends an ingestion once keywords work. Embedding the rest would take minutes and is not measured."""


def sheets(quoth: Quoth, data: Path, split: str, **settings: Any) -> Iterator[Outcome]:
    questions = [row for row in read_rows(data / "sheets" / "questions.jsonl") if row["split"] == split]
    return ask(quoth.collection("sheets"), data / "sheets" / "docs", questions, **settings)


def growth(*_: object) -> None:
    """The first question on a table also types its columns, so it is shown apart."""

    def until_searchable(stage: str, *_: object) -> None:
        if stage.lower().startswith("embed"):
            raise _Searchable

    print_header("rows", "first total, seconds", "median of three")
    rng = random.Random(0)
    with TemporaryDirectory() as folder, Quoth(Settings(home=Path(folder, "home"))) as opened:
        for at, size in enumerate(_SIZES):
            rows = (
                f"A{row},{rng.choice(['North', 'South'])},{rng.randint(1, 9)},{rng.randint(100, 99999) / 100}\n"
                for row in range(size)
            )
            path, quoth = Path(folder, f"orders-{'abc'[at]}.csv"), opened.collection(f"orders-{at}")
            path.write_text("order,region,quantity,amount\n" + "".join(rows))
            with suppress(_Searchable):
                quoth.ingest(path, progress=until_searchable)
            seconds = []
            for question in _TOTALS if at else _TOTALS[:1]:
                began = time.perf_counter()
                if [each.verdict for each in quoth.ask(question).sentences] != [Verdict.COMPUTED]:
                    raise SystemExit(f"No total was computed for: {question}")
                seconds.append(time.perf_counter() - began)
            if at:
                print_row([f"{size:,}", f"{seconds[0]:.1f}", f"{median(seconds):.1f}"])


def _part(split: str) -> Callable[[Quoth, Path], None]:
    return partial(report, f"sheets-{split}", partial(sheets, split=split), writers=[Writer.BUILT_IN])


PARTS = {"test": _part("test"), "growth": growth}

if __name__ == "__main__":
    data_folder, wanted = arguments(__doc__, PARTS, on_request=["fit-split"])
    with open_remembering() as remembering:
        for part in wanted:
            (PARTS | {"fit-split": _part("fit")})[part](remembering, data_folder)
