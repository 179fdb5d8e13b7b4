"""An evaluation's result, kept question by question, so that any two runs can be compared later."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from core.errors import QuothError
from core.system import write_atomically
from core.text.words import counted
from eval.datasets.dataset import Dataset

DEFAULT = "default"  # the system that the user's settings give
_FORMAT = 1

ByQuestion = dict[str, float]  # a score for each question's id


@dataclass
class Run:
    kind: str  # "retrieval" or "answers"
    dataset: str
    collection: str
    settings: dict[str, Any]
    headline: str  # the metric that comparisons and gates use unless told otherwise
    scores: dict[str, dict[str, ByQuestion]] = field(default_factory=dict)  # by system, then by metric
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)  # "text", "kind", and what else is shown
    unscored: dict[str, dict[str, int]] = field(default_factory=dict)  # by metric, then by reason
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # why its means leave out questions that should count
    collection_id: int | None = None  # which tells it from a later collection of the same name
    id: str = field(default_factory=lambda: f"{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}")
    format: int = _FORMAT

    def add(self, system: str, metric: str, question_id: str, score: float) -> None:
        self.scores.setdefault(system, {}).setdefault(metric, {})[question_id] = score

    def leave_unscored(self, metric: str, reason: str) -> None:
        """Refusals and failures are counted beside a mean, and never go into it."""
        reasons = self.unscored.setdefault(metric, {})
        reasons[reason] = reasons.get(reason, 0) + 1


def begin_run(kind: str, dataset: Dataset, headline: str) -> Run:
    quoth = dataset.quoth
    secrets = {"api_key", "base_url"}  # an address may hold a password
    settings = quoth.settings.model_dump(mode="json", include={"models", "answer", "llm", "judge"})
    settings = {name: {key: each[key] for key in each if key not in secrets} for name, each in settings.items()}
    settings["search"] = quoth.search_settings().model_dump()
    collection = quoth.resolve()
    settings["collection"] = asdict(collection.generation.recipe)
    run = Run(kind, dataset.name, quoth.name, settings, headline, collection_id=collection.id)
    run.notes, run.problems = _provenance(dataset), dataset.problems
    if dataset.lost_labels:
        run.gaps.append(f"No document matches {counted(dataset.lost_labels, 'label')} of {dataset.name}.")
    return run


def _provenance(dataset: Dataset) -> list[str]:
    makers = [question.made_by for question in dataset.questions if question.made_by]
    if not makers:
        return []
    return [
        f"Model-made questions: {len(makers)} of {len(dataset.questions)}, by {', '.join(sorted(set(makers)))}. "
        "They tend to echo their passages, which makes them easier than people's."
    ]


def run_folder(home: Path, run_id: str) -> Path:
    return home / "runs" / run_id


def save_run(run: Run, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "run.json", json.dumps(asdict(run)))


def load_run(home: Path, name: str) -> Run:
    """Loads a run by its id, or by the path of its folder or file."""
    for path in (run_folder(home, name) / "run.json", Path(name) / "run.json", Path(name)):
        if path.is_file():
            try:
                return Run(**json.loads(path.read_text(encoding="utf-8")))
            except (ValueError, TypeError) as error:
                raise QuothError(f"{path} is not a run that this Quoth can read. Name a run.json.") from error
    raise QuothError(f"There is no run '{name}'. `quoth eval runs` lists them.")


def list_runs(home: Path) -> list[Run]:
    """The home's runs, newest first. An id tells the time only to the second."""
    paths = sorted(home.glob("runs/*/run.json"), key=lambda path: (path.parent.name[:15], path.stat().st_mtime_ns))
    return [load_run(home, path.parent.name) for path in reversed(paths)]
