"""Fits the chance under which Quoth declines to a collection's own questions."""

from dataclasses import dataclass
from statistics import fmean

from answering.ask import answers
from core.background import Progress, silent
from core.config import override
from core.settings import AnswerSettings
from eval.datasets.dataset import Dataset
from eval.statistics import Comparison, compare
from eval.tuning.search import FEWEST_QUESTIONS, best_on, cross_validate
from retrieval.search import clean_question

_THRESHOLDS = [step / 20 for step in range(20)]


@dataclass(frozen=True)
class Thresholds:
    present: dict[str, float]
    best: dict[str, float]
    present_score: float  # the share of right decisions
    held_out_score: float
    change: Comparison

    @property
    def is_better(self) -> bool:
        return self.change.is_a_gain and self.best != self.present


def fit_thresholds(dataset: Dataset, progress: Progress = silent) -> Thresholds | None:
    """None without questions of both kinds: with one kind alone, the best threshold would be never or always."""
    questions = [question for question in dataset.questions if question.answerable is not None]
    if len(questions) < FEWEST_QUESTIONS or len({question.answerable for question in questions}) < 2:
        return None
    quoth, present = dataset.quoth, dataset.quoth.answer_settings()
    quoth.prepare_writer(progress)
    lenient = quoth.settings.model_copy(update={"answer": override(present, {"decline_below": 0})})
    chances, deserved = {}, {}
    for done, question in enumerate(questions, 1):
        *_, answer = answers(quoth.scope(question.filters), lenient, clean_question(question.text), question.history)
        chances[question.id] = -1 if answer.declined else answer.chance
        cited, targets = {citation.passage for citation in answer.cited}, dataset.targets[question.id]
        cites_rightly = not targets or any(cited & target.chunk_ids for target in targets)
        deserved[question.id] = bool(question.answerable) and cites_rightly  # a wrong answer is better declined
        progress("Fitting declines", done, len(questions))

    def scores(settings: AnswerSettings) -> dict[str, float]:
        return {key: float((chance >= settings.decline_below) == deserved[key]) for key, chance in chances.items()}

    nearest_first = sorted(_THRESHOLDS, key=lambda threshold: abs(threshold - present.decline_below))
    grid = [present, *(override(present, {"decline_below": threshold}) for threshold in nearest_first)]
    table = {settings: scores(settings) for settings in grid}
    values = [{"decline_below": each.decline_below} for each in (present, best_on(table, [*chances]))]
    held_out = cross_validate(table, [*chances])
    change = compare(held_out, table[present])
    assert change
    return Thresholds(values[0], values[1], fmean(table[present].values()), fmean(held_out.values()), change)
