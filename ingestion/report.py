"""What an ingestion job did."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Note:
    source: str
    reason: str


@dataclass
class Report:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: list[Note] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)  # files that were read only in part
    embedded: int = 0  # texts that went through the encoder
    seconds: float = 0.0

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
