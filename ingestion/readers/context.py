"""What a reader is given beside the file's bytes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from core.documents import Parsed
from core.errors import UnreadableError
from core.settings import ENCODINGS


@dataclass(frozen=True)
class Context:
    max_pages: int = 50_000
    max_unpacked_bytes: int = 2_000_000_000
    ocr_language: str = "eng"  # Tesseract's codes, joined by "+"
    ocr_data: Path | None = None  # a folder of .traineddata files; None for the English that is installed
    encodings: tuple[str, ...] = ENCODINGS
    # A reader that may work for long calls this after each step, which restarts its time limit.
    keep_alive: Callable[[], None] = lambda: None
    depth: int = 0  # the archives and messages that the file lies in
    warnings: list[str] = field(default_factory=list)  # about this file alone
    unpacked: list[int] = field(default_factory=list)  # sizes, for the outermost file and all inside it
    withheld: list[str] = field(default_factory=list)  # the parts, at any depth, that were not read whole

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def withhold(self, unseen: str) -> None:
        """For text that is not read because it is hidden or tiny."""
        if unseen.strip():
            self.withheld.append("unseen text")

    def unpack(self, size: int) -> None:
        """Archives inside an archive share its limit."""
        if sum(self.unpacked) + size > self.max_unpacked_bytes:
            raise UnreadableError(
                f"It unpacks to more than {self.max_unpacked_bytes // 10**6} MB. "
                "Split it, or raise ingest.max_unpacked_megabytes."
            )
        self.unpacked.append(size)


Reader = Callable[[bytes, Context], Parsed]
