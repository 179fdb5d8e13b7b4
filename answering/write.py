"""What the three writers have in common, and the one that only quotes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from answering import declining, fitted, versions
from answering.answer import Answer, Sentence, Writer
from answering.citing import Backed, compose
from answering.gather import Candidate, Evidence
from answering.quoting import Excerpt, as_sentences, select_excerpt
from answering.references import is_about_a_sibling
from answering.tables.partial import needs_more_rows
from core.models.guided import Guided
from core.models.llm import Messages
from core.text.words import squeeze

_CUT_TABLE = "These are only some of the table's rows, so they give no count or total of the whole table."


@dataclass(frozen=True)
class Attempt:
    """One try at a question."""

    question: str
    evidence: Evidence
    candidates: Sequence[Candidate]  # the best of the evidence, of which the writer reads some


class AnswerWriter(Protocol):
    kind: Writer
    model: str

    def rewrite(self, messages: Messages) -> str:
        """A short reply, or nothing."""

    def advise(self, attempt: Attempt, task: str) -> str:
        """The same, with the passages before it."""

    def fill_in(self, messages: Messages, form: str) -> Guided:
        """`form` is a regular expression for the reply. Only the built-in model can be held to it."""

    def write(self, attempt: Attempt) -> Iterator[Answer]:
        """Ever longer answers. The last one has its `chance`, and is `declined` if there is nothing to show."""


class QuoteWriter:
    kind, model = Writer.QUOTE, ""

    def rewrite(self, messages: Messages) -> str:
        return ""

    def advise(self, attempt: Attempt, task: str) -> str:
        return ""

    def fill_in(self, messages: Messages, form: str) -> Guided:
        return Guided("")

    def write(self, attempt: Attempt) -> Iterator[Answer]:
        excerpt = select_excerpt(attempt.candidates)
        scores = declining.quote_scores(attempt.question, excerpt, attempt.evidence.candidates)
        yield finish(attempt, [], excerpt, fitted.chance(self.kind, scores)).but(scores=scores)


def with_caveat(question: str, parts: list[Backed]) -> list[Backed]:
    is_partial = needs_more_rows(question, (quote for part in parts for quote in part.quotes))
    return [*parts, Backed(Sentence(text=_CUT_TABLE, gap="\n"))] if is_partial else parts


def finish(attempt: Attempt, written: list[Backed], excerpt: Excerpt, chance: float) -> Answer:
    """The writer's sentences, then the source's own words."""
    passage = excerpt.candidate.passage
    said = squeeze(" ".join(part.sentence.text for part in written))
    is_said = all(squeeze(unit.text) in said for unit in excerpt.units)
    parts = written if is_said else [*written, *as_sentences(excerpt.units, excerpt.cut_after)]
    if excerpt.is_entry:
        chance = 1
    if is_about_a_sibling(attempt.question, f"{passage.source}\n{passage.chunk.model_text}"):
        chance = 0
    older = versions.difference(
        [excerpt.best, *(unit for unit in excerpt.units if unit.block == excerpt.best.block)],
        attempt.evidence.superseded,
    )
    hits = [each.hit for each in attempt.candidates]
    return compose(with_caveat(attempt.question, parts)).but(hits=hits, chance=chance, notices=[older] if older else [])
