"""What a reader is given beside the file's bytes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.documents import Parsed


@dataclass(frozen=True)
class Context:
    max_pages: int = 50_000
    max_unpacked_bytes: int = 2_000_000_000
    ocr_language: str = "eng"  # Tesseract's codes, joined by "+"
    ocr_data: Path | None = None  # a folder of .traineddata files; None for the English that is installed
    # A reader that may work for long calls this after each step, which restarts its time limit.
    keep_alive: Callable[[], None] = lambda: None


Reader = Callable[[bytes, Context], Parsed]
