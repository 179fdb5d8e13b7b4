"""Questions as people type them, through the whole answering path, graded by the phrases that a right answer holds."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import CACHE, arguments, print_header, print_row, read_rows
from benchmarks.fitting import fit_weights
from benchmarks.score_store import open_remembering
from core.config import override
from quoth import Answer, Filters, Quoth, Turn, Writer

_EXAMPLES = Path(__file__).parents[1] / "examples"
COLLECTIONS = ("helpdesk", "office", "reports")
_MOST_WORDS = {"how-to": 450}  # 150 for other kinds; a pasted page can pass by luck
# Against a right answer. A written sentence convinces more than a quote does.
_COST_OF_WRONG = {Writer.BUILT_IN: 1.5, Writer.QUOTE: 1.0}
_WRITERS = {Writer.BUILT_IN: "auto", Writer.QUOTE: "quote"}


@dataclass(frozen=True)
class Outcome:
    question: dict[str, Any]
    answer: Answer

    @property
    def is_answerable(self) -> bool:
        return bool(self.question["expect"])

    @property
    def is_right(self) -> bool:
        text = re.sub(r" (?:\[\d+\])+", "", self.answer.text)
        is_short = len(text.split()) <= _MOST_WORDS.get(self.question.get("kind", ""), 150)
        is_barred = _has_one(text, self.question.get("never", ()))
        return self.is_answerable and not self.answer.declined and is_short and self.holds(text) and not is_barred

    @property
    def was_read(self) -> bool:
        return self.holds(" ".join(hit.passage.text for hit in self.answer.hits))

    def holds(self, text: str) -> bool:
        return all(_has_one(text, group) for group in self.question["expect"])


def _has_one(text: str, phrases: Sequence[str]) -> bool:
    """Whether one of the phrases stands in the text as whole words."""
    text = " ".join(text.casefold().split())
    return any(re.search(rf"(?<!\w){re.escape(phrase.casefold())}(?!\w)", text) for phrase in phrases)


def ask(quoth: Quoth, documents: Path, questions: list[dict[str, Any]], **settings: Any) -> Iterator[Outcome]:
    """The earlier questions of a conversation are really asked, as in the chat."""
    quoth.ingest(documents)
    quoth.home.settings = override(quoth.settings, {"answer": settings})
    for question in questions:
        history: list[Turn] = []
        filters = Filters(sources=[question["only_in"]] if "only_in" in question else ())
        for text in [*question.get("after", ()), question["question"]]:
            answer = quoth.ask(text, filters, history)
            history.append(Turn.of(answer))
        yield Outcome(question, answer)


def everyday(quoth: Quoth, data: Path, split: str, **settings: Any) -> Iterator[Outcome]:
    for name in COLLECTIONS:
        questions = [row for row in read_rows(data / "everyday" / name / "questions.jsonl") if row["split"] == split]
        yield from ask(quoth.collection(name), data / "everyday" / name / "docs", questions, **settings)


def examples(quoth: Quoth, _: Path, **settings: Any) -> Iterator[Outcome]:
    phrases = json.loads(Path(__file__).with_name("example_phrases.json").read_text(encoding="utf-8"))
    questions = [row | {"expect": phrases.get(row["id"], [])} for row in read_rows(_EXAMPLES / "questions.jsonl")]
    questions = [row | {"kind": "how-to"} if "How do I" in row["question"] else row for row in questions]
    return ask(quoth.collection("examples"), _EXAMPLES, questions, **settings)


def report(
    name: str, outcomes_of: Callable[..., Iterator[Outcome]], quoth: Quoth, data: Path, writers: Sequence[Writer] = ()
) -> None:
    """Every answer is also written to a file, since a figure is no substitute for reading them."""

    def share(part: list[Outcome], whole: list[Outcome]) -> str:
        return f"{len(part) / max(len(whole), 1):.0%} ({len(part)} of {len(whole)})"

    print_header(name, "right, of the answerable", "wrong, of those answered", "declined, of the unanswerable", "read")
    for writer in writers or _WRITERS:
        outcomes = list(outcomes_of(quoth, data, writer=_WRITERS[writer]))
        if absence := quoth.home.models.built_in().absence:
            raise SystemExit(absence)
        answerable = [each for each in outcomes if each.is_answerable]
        unanswerable = [each for each in outcomes if not each.is_answerable]
        answered = [each for each in outcomes if not each.answer.declined]
        print_row(
            [
                writer,
                share([each for each in answerable if each.is_right], answerable),
                share([each for each in answered if not each.is_right], answered),
                share([each for each in unanswerable if each.answer.declined], unanswerable),
                share([each for each in answerable if each.was_read], answerable),
            ]
        )
        rows = (each.question | {"right": each.is_right, "given": each.answer.to_json()} for each in outcomes)
        (CACHE / f"{name}-{writer}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def fit(quoth: Quoth, data: Path) -> None:
    """Writes the weights of the decision to decline, from the `fit` split with nothing declined."""
    for writer, setting in _WRITERS.items():
        asked = everyday(quoth, data, "fit", writer=setting, decline_below=0)
        scored = [each for each in asked if each.answer.scores and not each.answer.computations]
        labels = [each.is_right for each in scored]
        fit_weights(writer, [each.answer.scores for each in scored], labels, _COST_OF_WRONG[writer])


PARTS: dict[str, Callable[[Quoth, Path], None]] = {
    "test": partial(report, "test", partial(everyday, split="test")),
    "examples": partial(report, "examples", examples),
}
ON_REQUEST: dict[str, Callable[[Quoth, Path], None]] = {
    "fit": fit,
    "fit-split": partial(report, "fit", partial(everyday, split="fit")),
}

if __name__ == "__main__":
    folder, wanted = arguments(__doc__, PARTS, on_request=list(ON_REQUEST))
    with open_remembering() as opened:
        for part in wanted:
            (PARTS | ON_REQUEST)[part](opened, folder)
