"""Evaluates and tunes a collection on its feedback, by the code of `quoth eval` and `quoth tune`."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from app.server.tasks import Task
from eval.answers.evaluate import evaluate_answers
from eval.datasets.dataset import Dataset, load_dataset
from eval.reports.pages import keep
from eval.reports.summary import summarise
from eval.retrieval import evaluate_retrieval
from eval.tuning import search as tuning
from quoth import Quoth, QuothError
from quoth.feedback import Feedback


@dataclass
class Tuned:
    dataset: Dataset
    found: tuning.Tuning
    applied: bool = False


def evaluate(quoth: Quoth, with_answers: bool, with_judge: bool, task: Task) -> None:
    dataset, home = _feedback(quoth), quoth.settings.home
    if any(dataset.targets.values()) or not with_answers:
        keep(summarise(evaluate_retrieval(dataset, progress=task.advance)[0]), home)
    if with_answers:
        run, outages = evaluate_answers(dataset, home, task.advance, built_in_judge=with_judge)
        keep(summarise(run), home)
        if outages:
            raise QuothError(outages[0])


def tune(quoth: Quoth, task: Task) -> None:
    dataset = _feedback(quoth)
    task.value = Tuned(dataset, tuning.tune(dataset, task.advance))


def _feedback(quoth: Quoth) -> Dataset:
    """Through the very file that the page offers, so that the command line gives the same figures for it."""
    with tempfile.TemporaryDirectory(dir=quoth.settings.home) as folder:
        path = Path(folder, "feedback.jsonl")
        path.write_text(Feedback(quoth).as_json_lines(), encoding="utf-8")
        return load_dataset(quoth, path)
