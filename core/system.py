"""The machine: its cores, its disk and child processes."""

import os
import shutil
import sys
from pathlib import Path

from core.errors import QuothError

SPARE_BYTES = 200_000_000


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_space(folder: Path, needed: int = 0) -> None:
    """Edge maps its files into memory, so a full disk would kill the process instead of raising."""
    free = shutil.disk_usage(folder).free
    if free < needed + SPARE_BYTES:
        raise QuothError(
            f"The disk of {folder} has {free // 10**6} MB free and Quoth needs "
            f"{(needed + SPARE_BYTES) // 10**6} MB. Free some space and run this again."
        )


def child_command(module: str, *arguments: object) -> list[str]:
    """-P keeps an `app.py` or `core.py` in the working folder from being imported as ours."""
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(path.name + ".draft")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
