"""What both writers give: sentences, each with its citations and a verdict."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from core.chunks import Passage
from core.documents import Kind, Place
from retrieval.results import Hit

DECLINED = "The documents do not answer this."


class Verdict(StrEnum):
    SUPPORTED = "supported"
    UNVERIFIED = "unverified"
    UNSUPPORTED = "unsupported"
    QUOTED = "quoted"


@dataclass(frozen=True)
class Quote:
    """Words of a passage, by their offsets in its chunk. It cannot be anything but verbatim."""

    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.chunk.text[self.start : self.end]

    @property
    def place(self) -> Place:
        return self.passage.chunk.locate(self.start, self.end)

    @property
    def in_cut_table(self) -> bool:
        chunk = self.passage.chunk
        return chunk.cuts_table and any(span.kind is Kind.ROW for span in chunk.overlapping(self.start, self.end))

    def describe(self) -> str:
        stale = self.passage.stale and "an earlier version"
        return ", ".join(part for part in (self.passage.source, self.place.describe(), stale) if part)


@dataclass(frozen=True)
class Sentence:
    text: str
    verdict: Verdict | None = None  # None for what makes no claim
    quotes: tuple[Quote, ...] = ()
    gap: str = " "  # what stands before it: a space, or line breaks and a list's marker
    reason: str = ""  # the evidence against an unsupported sentence


@dataclass(frozen=True)
class Answer:
    sentences: list[Sentence]
    hits: list[Hit]  # the passages that the writer read; for a declined question, the nearest ones
    declined: bool = False
    problem: str = ""  # why the answer is cut off or missing
    notices: list[str] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)  # what was searched for; the first is the standalone question
    confidence: float = math.inf  # of the quoting writer, where it can judge more than the topic
    draft: str = ""  # while streaming: the words after the last whole sentence, not checked yet
    settled: bool = True  # False while the sentences so far may yet turn out to be a model's reasoning

    @property
    def complete(self) -> bool:
        return not self.problem

    @property
    def citations(self) -> dict[Quote, int]:
        """Numbered in the order of their first use."""
        quotes = dict.fromkeys(quote for sentence in self.sentences for quote in sentence.quotes)
        return {quote: number for number, quote in enumerate(quotes, 1)}

    def numbers(self, sentence: Sentence) -> list[int]:
        citations = self.citations
        return [citations[quote] for quote in sentence.quotes]

    def marks(self, sentence: Sentence) -> str:
        """A run of quoted sentences is marked once, at its end."""
        at = next(at for at, each in enumerate(self.sentences) if each is sentence)
        following = self.sentences[at + 1 : at + 2]
        if sentence.verdict is Verdict.QUOTED and following and following[0].quotes == sentence.quotes:
            return ""
        return "".join(f"[{number}]" for number in self.numbers(sentence))

    @property
    def text(self) -> str:
        if self.declined:
            return DECLINED
        written = (f"{sentence.gap}{sentence.text} {self.marks(sentence)}".rstrip() for sentence in self.sentences)
        return "".join(written).strip()

    def to_json(self) -> dict[str, Any]:
        return {
            "answer": self.text,
            "declined": self.declined,
            "complete": self.complete,
            "problem": self.problem,
            "queries": self.queries,
            "notices": self.notices,
            "sentences": [
                {
                    "text": sentence.text,
                    "citations": self.numbers(sentence),
                    "verdict": sentence.verdict,
                    "reason": sentence.reason,
                }
                for sentence in self.sentences
            ],
            "citations": [
                {
                    "n": number,
                    "source": quote.passage.source,
                    "page": quote.passage.page,
                    "place": quote.place.describe(),
                    "quote": quote.text,
                    "passage": quote.passage.id,
                }
                for quote, number in self.citations.items()
            ],
            "passages": [hit.to_json() for hit in self.hits],
        }
