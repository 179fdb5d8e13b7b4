"""How often `quoth eval answers` and the built-in judge agree with the phrases by which `everyday` is graded."""

import random
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import CACHE, arguments, print_header, print_row, read_rows
from benchmarks.everyday import COLLECTIONS, Outcome
from benchmarks.score_store import open_remembering
from eval.answers.evaluate import evaluate_answers
from eval.answers.grades import RIGHT_ANSWER_RATE
from eval.datasets.dataset import bind
from eval.datasets.questions import Question
from eval.runs import DEFAULT
from quoth import Quoth

_JUDGED = ("faithfulness", "answer_relevancy", "context_precision", "context_recall", "factual_correctness")
_SAMPLE = 20
_PASSING = 0.5


def agreement(quoth: Quoth, data: Path, *, judged: bool) -> None:
    """Prints the agreement on the test split's answerable questions that stand alone and were answered."""
    outcomes: list[tuple[str, Outcome]] = []
    for name in COLLECTIONS:
        (own := quoth.collection(name)).ingest(data / "everyday" / name / "docs")
        rows = read_rows(data / "everyday" / name / "questions.jsonl")
        asked = (row for row in rows if row["split"] == "test" and row["expect"] and not row.get("after"))
        outcomes += [(name, Outcome(row, own.ask(row["question"]))) for row in asked]
    outcomes = [each for each in outcomes if not each[1].answer.declined]
    outcomes = random.Random(0).sample(outcomes, _SAMPLE) if judged else outcomes
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    notes: list[str] = []
    for name in dict.fromkeys(name for name, _ in outcomes):
        questions = [_question(each.question) for own_name, each in outcomes if own_name == name]
        run, _ = evaluate_answers(bind(name, quoth.collection(name), questions, []), CACHE, built_in_judge=judged)
        notes += [note for note in run.notes if "judge" in note.lower() and judged]
        for metric, found in run.scores[DEFAULT].items():
            scores[metric] |= found
    is_right = {each.question["id"]: each.is_right for _, each in outcomes}
    print_header(f"{len(is_right)} answers", "right ones that it passes", "wrong ones that it fails")
    for metric in (each for each in (_JUDGED if judged else [RIGHT_ANSWER_RATE]) if scores[each]):
        agreed = {key: (score >= _PASSING) == is_right[key] for key, score in scores[metric].items()}
        parts = ([agreed[key] for key in agreed if is_right[key] == truth] for truth in (True, False))
        print_row([metric, *(f"{sum(part)} of {len(part)}" for part in parts)])
    print("\n".join(dict.fromkeys(notes)))


def _question(row: dict[str, Any]) -> Question:
    return Question(row["id"], row["question"], answers=(row["answer"],))


PARTS = {"grades": partial(agreement, judged=False), "judge": partial(agreement, judged=True)}

if __name__ == "__main__":
    folder, wanted = arguments(__doc__, PARTS)
    with open_remembering() as opened:
        for part in wanted:
            PARTS[part](opened, folder)
