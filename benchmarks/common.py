"""Where the benchmarks find their data and keep their indexes, and how they print."""

import argparse
import gzip
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from app.cli import terminal
from core.settings import Settings
from quoth import Quoth

QUOTH = str(Path(sys.executable).with_name("quoth"))
CACHE = Settings().cache / "benchmarks"


def arguments(description: str | None, parts: Iterable[str], on_request: Sequence[str] = ()) -> tuple[Path, list[str]]:
    """The folder of public data sets, and the parts to run."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the public data sets")
    parser.add_argument("--only", nargs="+", choices=[*parts, *on_request], default=list(parts))
    given = parser.parse_args()
    terminal.set_up()
    return given.data.resolve(), given.only


def open_quoth(collection: str = "default") -> Quoth:
    """Opens Quoth with the default settings, whatever the user's own are."""
    return Quoth(Settings(home=CACHE, collection=collection))


def environment(home: Path, writer: str) -> dict[str, str]:
    """Variables for a command that has the default settings, whatever the user's own are."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("QUOTH_")}
    return kept | {"QUOTH_HOME": str(home), "QUOTH_ANSWER__WRITER": writer}


@contextmanager
def serving(home: Path, writer: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [QUOTH, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment(home, writer)) as server:
        try:
            yield json.loads(next(iter(server.stdout or ())))["url"], psutil.Process(server.pid)
        finally:
            server.send_signal(signal.SIGINT)


def timed(work: Callable[..., object], *given: Any) -> float:
    began = time.perf_counter()
    work(*given)
    return time.perf_counter() - began


def read_rows(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def print_row(cells: Sequence[object]) -> None:
    """A row of a Markdown table, as the docs have it."""
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(names)
    print("|---" * len(names) + "|")
