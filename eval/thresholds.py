"""Fits the lines under which Quoth declines to a collection's own questions."""

import itertools
import math
from dataclasses import dataclass
from statistics import fmean

from answering.ask import Inquiry
from answering.declining import topic_score
from core.progress import Progress, silent
from core.settings import AnswerSettings
from eval.datasets import Dataset
from eval.tuning import FEWEST_QUESTIONS, best_on, cross_validate

_NEVER = -100.0
_RELEVANCES = (_NEVER, *range(-11, 7))
_CONFIDENCES = (_NEVER, *range(-20, 25, 2))
_COST_OF_A_WRONG_DECLINE = 2  # of a wrong answer's: a quote shows what it is worth, while a decline shows nothing


@dataclass(frozen=True)
class Thresholds:
    present: dict[str, float]
    best: dict[str, float]
    present_score: float  # the weighted share of right decisions
    held_out_score: float

    @property
    def is_better(self) -> bool:
        return self.held_out_score > self.present_score and self.best != self.present


def fit_thresholds(dataset: Dataset, progress: Progress = silent) -> Thresholds | None:
    """None without questions of both kinds: with one kind alone, the best line would be never or always."""
    questions = [question for question in dataset.questions if question.answerable is not None]
    if len(questions) < FEWEST_QUESTIONS or len({question.answerable for question in questions}) < 2:
        return None
    quoth, present = dataset.quoth, dataset.quoth.answer_settings()
    lenient = present.model_copy(update={"min_relevance": _NEVER, "min_confidence": _NEVER})
    signals = {}
    for done, question in enumerate(questions, 1):
        inquiry = Inquiry(quoth.reach(), lenient, None)
        text = inquiry.standalone(question.text, question.history)
        hits = inquiry.first_search(text)
        confidence = math.inf  # an LLM is not gated by the reader
        if hits and not quoth.settings.llm.model:
            answer = inquiry.quote(text, inquiry.gather(text, hits))
            confidence = -math.inf if answer.declined else answer.confidence
        signals[question.id] = topic_score(text, hits), confidence
        progress("Fitting declines", done, len(questions))

    def scores(settings: AnswerSettings) -> dict[str, float]:
        declined = {
            key: relevance < settings.min_relevance or confidence < settings.min_confidence
            for key, (relevance, confidence) in signals.items()
        }
        return {
            each.id: float(not declined[each.id])
            if each.answerable
            else 1 - (not declined[each.id]) / _COST_OF_A_WRONG_DECLINE
            for each in questions
        }

    lines = sorted(
        itertools.product(_RELEVANCES, _CONFIDENCES),
        key=lambda line: abs(line[0] - present.min_relevance) + abs(line[1] - present.min_confidence),
    )
    grid = [
        present,
        *(present.model_copy(update={"min_relevance": low, "min_confidence": thin}) for low, thin in lines),
    ]
    table = {settings: scores(settings) for settings in grid}
    values = [
        {"min_relevance": each.min_relevance, "min_confidence": each.min_confidence}
        for each in (present, best_on(table, [*signals]))
    ]
    held_out = fmean(cross_validate(table, [*signals]).values())
    return Thresholds(values[0], values[1], fmean(table[present].values()), held_out)
