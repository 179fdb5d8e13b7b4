"""The machine: its cores, its memory, its disk and child processes."""

import ctypes
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from core import checksums
from core.errors import QuothError

SPARE_BYTES = 200_000_000
T = TypeVar("T")
_CONTROL_GROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def release_memory() -> None:
    """glibc keeps what the models' threads have freed, hundreds of megabytes, until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def batches(items: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """The default size keeps an IN list within SQLite's limit on variables."""
    return (items[at : at + size] for at in range(0, len(items), size))


def free_memory() -> int:
    """Free memory in bytes. In a container, psutil sees the host's memory and not the limit."""
    import psutil

    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError, KeyError):  # there is no control group, or its limit is "max"
        used = dict(line.split() for line in (_CONTROL_GROUP / "memory.stat").read_text().splitlines())["anon"]
        return min(free, int((_CONTROL_GROUP / "memory.max").read_text()) - int(used))
    return free


def has_space(folder: Path) -> bool:
    return shutil.disk_usage(folder).free >= SPARE_BYTES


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


def run_child(module: str, *arguments: object, making: Path) -> str:
    """Has a module fill a folder, which appears whole or not at all. Returns why it failed, or nothing.

    The caller holds a lock on the folder's parent. The draft's name is new, since a killed caller leaves its child.
    """
    for abandoned in making.parent.glob("unfinished*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = making.with_name(f"unfinished-{uuid4().hex}")
    draft.mkdir()
    child = subprocess.run(child_command(module, *arguments, draft), capture_output=True, text=True, errors="replace")
    if not child.returncode:
        checksums.record(draft)
        draft.rename(making)
        return ""
    shutil.rmtree(draft, ignore_errors=True)
    said = child.stderr.strip().rpartition("\n")[2]
    return "it was killed, perhaps for lack of memory" if child.returncode < 0 else said or "it failed"


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(path.name + ".draft")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
