"""A question with its answer, and the reasons why a metric may have no score for it."""

from dataclasses import dataclass
from enum import StrEnum

from answering.answer import Answer
from eval.datasets.judgements import Target
from eval.datasets.questions import Question


class Unscored(StrEnum):
    """Each reads after a count: "3 declined"."""

    DECLINED = "declined"
    WRITER_FAILED = "writer failed"
    ANSWERABLE = "answerable"
    UNANSWERABLE = "unanswerable"
    NO_LABELS = "without labels"
    NO_REFERENCE = "without a reference"
    NO_PASSAGES = "without passages"
    NO_CITATIONS = "without citations"
    NO_CLAIMS = "without claims"
    QUOTED = "not applicable (quoted)"
    JUDGE_ERROR = "judge error"
    JUDGE_UNPARSEABLE = "judge unparseable"
    JUDGE_CUT_OFF = "judge cut off"
    JUDGE_NO_SCORE = "judge gave no score"
    JUDGE_DOWN = "judge down"


class Grade(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    DECLINED = "declined"
    RIGHTLY_DECLINED = "rightly declined"
    FAILED = "failed"
    UNGRADED = "with no expected answer"


Outcome = float | Unscored
Outcomes = dict[str, Outcome]  # by metric


@dataclass(frozen=True)
class Case:
    question: Question
    targets: list[Target]
    answer: Answer

    @property
    def response(self) -> str:
        """Without citation marks, which no reference has and a judge would take for claims."""
        return self.answer.unmarked

    @property
    def claims(self) -> str:
        """What the writer says itself, if it does. The quote below that would flatter its faithfulness."""
        own = [each.text for each in self.answer.sentences if each.verdict and each.verdict.is_written]
        return " ".join(own) or self.response

    @property
    def contexts(self) -> list[str]:
        """The passages with their titles and headings, which the writer saw too."""
        return [hit.passage.chunk.model_text for hit in self.answer.hits]

    @property
    def references(self) -> list[str]:
        return [answer for answer in self.question.answers or () if answer.strip()]

    @property
    def lacks_response(self) -> Unscored | None:
        if self.answer.declined:
            return Unscored.DECLINED
        return None if self.answer.complete and self.response else Unscored.WRITER_FAILED

    @property
    def lacks_contexts(self) -> Unscored | None:
        return None if self.answer.hits else Unscored.NO_PASSAGES

    @property
    def lacks_labels(self) -> Unscored | None:
        return None if self.targets else self._unless_unanswerable(Unscored.NO_LABELS)

    @property
    def lacks_reference(self) -> Unscored | None:
        return None if self.references else self._unless_unanswerable(Unscored.NO_REFERENCE)

    def _unless_unanswerable(self, reason: Unscored) -> Unscored:
        return Unscored.UNANSWERABLE if self.question.answerable is False else reason
