"""What a search returns."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from core.chunks import Passage


class PlacingJson(TypedDict):
    rank: int
    score: float


class HitJson(TypedDict):
    id: int
    source: str
    page: Annotated[int | None, Field(description="The PDF page or the slide, from 1.")]
    place: str
    headings: list[str]
    text: str
    stale: Annotated[bool, Field(description="The file has changed, and its new version could not be read.")]
    score: float
    keyword: PlacingJson | None
    dense: PlacingJson | None


@dataclass(frozen=True)
class Placing:
    """Where a hit stood in one ranking."""

    rank: int
    score: float

    def to_json(self) -> PlacingJson:
        return {"rank": self.rank, "score": self.score}


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float
    keyword: Placing | None
    dense: Placing | None
    fused: Placing | None
    relevance: float | None = None  # the cross-encoder's logit, if it read this passage

    @classmethod
    def unranked(cls, passage: Passage) -> "Hit":
        """A passage that was read without being searched for."""
        return cls(passage, 0.0, None, None, None)

    def to_json(self) -> HitJson:
        passage = self.passage
        return {
            "id": passage.id,
            "source": passage.source,
            "page": passage.page,
            "place": passage.chunk.locate().describe(),
            "headings": list(passage.chunk.headings),
            "text": passage.text,
            "stale": passage.stale,
            "score": self.score,
            "keyword": self.keyword.to_json() if self.keyword else None,
            "dense": self.dense.to_json() if self.dense else None,
        }


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    dense_pending: int = 0
    notice: str = ""  # why the search was not the one asked for, or found nothing
    milliseconds: dict[str, float] = field(default_factory=dict)
    cards: list[Hit] = field(default_factory=list)  # of the tables that were found; they are no passages

    def to_json(self) -> dict[str, Any]:
        return {
            "hits": [hit.to_json() for hit in self.hits],
            "dense_pending": self.dense_pending,
            "notice": self.notice,
            "milliseconds": self.milliseconds,
        }
