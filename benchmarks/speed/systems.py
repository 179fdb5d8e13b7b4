"""Starts a trial in its system's own environment."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.common import CACHE, QUOTH
from benchmarks.speed.corpora import FOLDER

PEERS = ("llamaindex", "txtai")
SYSTEMS = ("quoth", *PEERS)
PEERS_PYTHON = CACHE / "peers" / "bin" / "python"


def install_peers() -> None:
    if not PEERS_PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", CACHE / "peers"], check=True)
    pins = Path(__file__).with_name("peers.txt")
    subprocess.run([PEERS_PYTHON, "-m", "pip", "install", "-qr", pins], check=True, stdout=sys.stderr)


def index_of(system: str, corpus: Path) -> Path:
    return FOLDER / "indexes" / f"{corpus.name}-{system}"


def trial(system: str, task: str, corpus: Path) -> dict[str, Any]:
    folder = index_of(system, corpus)
    if task in ("ingest", "fill"):
        clear(system, corpus)
    python = PEERS_PYTHON if system in PEERS else sys.executable
    command = [str(part) for part in (python, "-m", "benchmarks.speed.trial", system, task, folder, corpus)]
    output = subprocess.run(command, cwd=Path(__file__).parents[2], check=True, stdout=subprocess.PIPE).stdout
    outcome: dict[str, Any] = json.loads(output.splitlines()[-1])
    return outcome


def fill_once(system: str, corpus: Path) -> None:
    if not _mark(system, corpus).exists():
        trial(system, "fill", corpus)
        _mark(system, corpus).touch()


def clear(system: str, corpus: Path) -> None:
    _mark(system, corpus).unlink(missing_ok=True)
    shutil.rmtree(index_of(system, corpus), ignore_errors=True)


def _mark(system: str, corpus: Path) -> Path:
    return index_of(system, corpus).with_suffix(".filled")


def cold_seconds(system: str, corpus: Path) -> float:
    """The time from the start of a process to its first result. Quoth's is the whole command, with its rerank."""
    began = time.time()
    if system in PEERS:
        return float(trial(system, "first", corpus)["answered"] - began)
    config = index_of(system, corpus).with_suffix(".toml")
    config.write_text(f"home = {json.dumps(str(index_of(system, corpus)))}")
    subprocess.run([QUOTH, "search", "--config", config, "How do I delete a bucket?"], check=True, capture_output=True)
    return time.time() - began
