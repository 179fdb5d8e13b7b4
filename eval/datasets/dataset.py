"""A data set, ready to be asked: its questions, their labels tied to chunks, and the collection to ask."""

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

from core.background import Progress, silent
from core.errors import QuothError, UsageError
from eval.datasets import beir
from eval.datasets.judgements import Resolver, Target
from eval.datasets.questions import Question, read_questions
from quoth import Quoth


@dataclass(frozen=True)
class Dataset:
    name: str
    quoth: Quoth
    questions: list[Question]
    targets: dict[str, list[Target]]  # by question; empty for one without labels
    problems: list[str]  # rows and labels that were left out
    lost_labels: int = 0  # that match nothing, as when their document has gone

    @property
    def labelled(self) -> list[Question]:
        if found := [question for question in self.questions if self.targets[question.id]]:
            return found
        cause = self.problems[0] if self.problems else "Give each question a source."
        raise QuothError(f"No question of {self.name} has a label that matches a document. {cause}")


def load_dataset(
    quoth: Quoth,
    path: Path,
    *,
    split: str | None = None,
    limit: int | None = None,
    only_labelled: bool = False,
    progress: Progress = silent,
) -> Dataset:
    """`limit` draws a sample, the same one each time."""
    if path.is_dir():
        problems: list[str] = []
        questions = beir.read_queries(path, split, problems)
        quoth = _scratch_collection(quoth, path, problems, progress)
    elif split:
        raise UsageError("Only a BEIR folder has splits. Leave out --split.")
    else:
        questions, problems = read_questions(path)
    questions = [question for question in questions if question.labels or not only_labelled]
    if limit and limit < len(questions):
        questions = [questions[at] for at in sorted(random.Random(0).sample(range(len(questions)), limit))]
    return bind(
        path.resolve().name + (f" ({split})" if split else ""), quoth, questions, problems, graded=path.is_dir()
    )


def bind(name: str, quoth: Quoth, questions: list[Question], problems: list[str], *, graded: bool = False) -> Dataset:
    """In a `graded` set, a relevant document that is missing counts as not found, as in published figures."""
    if not questions:
        raise QuothError(f"{name} has no questions that can be used. {problems[0] if problems else ''}".strip())
    resolver = Resolver(quoth)
    targets: dict[str, list[Target]] = {question.id: [] for question in questions}
    problems, lost = list(problems), 0
    for question in questions:
        for label in question.labels:
            try:
                targets[question.id].append(resolver.resolve(label))
            except ValueError as error:
                outcome = "It counts as not found." if graded else "The label is left out."
                problems.append(f"{name}, line {question.line}: {error}. {outcome}")
                lost += not graded
                if graded:
                    targets[question.id].append(Target(label.source, label.grade, frozenset(), label))
    return Dataset(name, quoth, questions, targets, problems, lost)


def _scratch_collection(quoth: Quoth, folder: Path, problems: list[str], progress: Progress) -> Quoth:
    """Each corpus is indexed once for each encoder and chunk size, apart from the user's own collections."""
    texts, settings = beir.read_corpus(folder, problems), quoth.settings
    encoder = settings.embeddings.model or settings.models.encoder
    digest = hashlib.sha256(repr((encoder, settings.ingest.chunk_tokens)).encode())
    for text in texts:
        digest.update(ascii(text).encode())
    scratch = Quoth(quoth.home.scratch(), digest.hexdigest()[:12])
    scratch.ingest_texts([text for text in texts if (text.text + text.title).strip()], progress)
    return scratch
