"""Writes to the terminal. Users' text stays text here: no markup, and no escape codes."""

import io
import json
import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from core.background import Progress

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

# Controls, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 15
_MOST_LAID_OUT = 500  # rows; Rich takes a second for 5,000


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not made.is_terminal:
        made.width = 10_000  # a program that reads the output wants whole lines
    return made


def set_up() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("quoth")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_Notices()], False


def plain(content: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(_CONTROL.sub("\ufffd", str(content)), style)


def say(content: object = "", style: str = "") -> None:
    console().print(plain(content, style))


def note(content: object, style: str = "dim") -> None:
    """One line on standard error."""
    console(stderr=True).print(plain(" ".join(str(content).splitlines()), style))


def complain(message: str) -> None:
    note(message, "red")


def print_json(value: Any) -> None:
    print(json.dumps(value), file=sys.__stdout__, flush=True)


def result(value: Any, words: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        say(words)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Column, Table

    if len(rows := list(rows)) > _MOST_LAID_OUT:
        lines = [[" ".join(_CONTROL.sub("\ufffd", str(cell)).splitlines()) for cell in row] for row in (headers, *rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
        return
    table = Table(*(Column(plain(header), overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    console().print(table, soft_wrap=False)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars with the time left. Where standard error is a log file, a line now and then."""
    from rich import progress

    screen = console(stderr=True)
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=screen,
        transient=True,
        redirect_stdout=False,
    )
    stages: dict[str, progress.TaskID] = {}
    logged = time.monotonic()

    def advance(stage: str, done: int, total: int | None) -> None:
        nonlocal logged
        if stage not in stages:
            stages[stage] = bars.add_task(stage)
        bars.update(stages[stage], completed=done, total=total)
        if screen.is_terminal and done == total:
            bars.stop()
            bars.remove_task(stages.pop(stage))
        elif screen.is_terminal:
            bars.start()  # only now, since a model's download draws bars of its own before
        elif not done:
            logged = time.monotonic()
        elif time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            left = next(task.time_remaining for task in bars.tasks if task.id == stages[stage])
            note(f"{stage}: {done} of {total}" + (f", about {left:.0f} s left" if left else ""))

    try:
        yield advance
    finally:
        if screen.is_terminal:
            bars.stop()


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim")
