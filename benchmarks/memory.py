"""Runs a command and measures its time and the peak memory of all its processes together."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: int
    output: str


def measure(command: Sequence[str], **variables: str) -> Usage:
    """Resident sizes are added up, so libraries that the processes share count more than once."""
    began, peak = time.perf_counter(), 0
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables)
    while True:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            peak = max(peak, sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)]))
        with suppress(subprocess.TimeoutExpired):
            output, _ = process.communicate(timeout=0.1)
            break
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Usage(time.perf_counter() - began, peak // 10**6, output)
