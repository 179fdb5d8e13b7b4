"""Scores the sentence checker on answers in which the unsupported words are marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from answering.answer import Verdict
from answering.check.checker import Checker
from answering.check.findings import Findings
from answering.check.second_judge import Judge
from answering.reply import read_reply
from core.background import Progress, silent
from core.chunks import Chunk, Passage, Span
from core.documents import Kind, Place
from core.errors import QuothError
from core.models.roles import Models
from core.text.language import detect_language
from core.text.words import find_words
from eval.datasets.beir import find_file, read_rows


class Marked(BaseModel):
    start: int
    end: int


class LabelledAnswer(BaseModel):
    question: str
    passages: list[str] = Field(min_length=1)
    response: str
    unsupported: list[Marked]
    split: str = ""


@dataclass(frozen=True)
class Claim:
    answer: int  # its position among the answers
    text: str
    findings: Findings
    is_unsupported: bool


def read_answers(path: Path, split: str | None, problems: list[str]) -> list[LabelledAnswer]:
    """Reads by default the test split, where there is one."""
    path = find_file(path, "claims.jsonl") if path.is_dir() else path
    rows = list(read_rows(path, lambda line, _: LabelledAnswer.model_validate_json(line), problems))
    split = split or ("test" if any(row.split == "test" for row in rows) else None)
    if chosen := [row for row in rows if split in (None, row.split) and any(map(str.strip, row.passages))]:
        return chosen
    raise QuothError(
        f"{path} has no labelled answers{f' in the split {split}' if split else ''}. See docs/evaluation.md."
    )


def passages_of(answer: LabelledAnswer) -> list[Passage]:
    language = detect_language(" ".join(answer.passages))
    return [
        Passage(number, number, "", "", Chunk(text, 0, (Span(0, len(text), Kind.PARAGRAPH, Place()),)), language)
        for number, text in enumerate(answer.passages)
    ]


def examine(
    models: Models, answers: Sequence[LabelledAnswer], model: Judge, progress: Progress = silent
) -> list[Claim]:
    claims = []
    for number, answer in enumerate(answers):
        checker, cursor = Checker(models, answer.question, passages_of(answer), model), 0
        for statement in read_reply(answer.response):
            rest = answer.response[cursor:]
            start, end = find_words(statement.text, rest) or find_words(statement.text[:20], rest) or (0, 0)
            start, cursor = cursor + start, cursor + max(end, start + len(statement.text) - 2) * bool(end)
            if findings := checker.examine(statement):
                is_marked = any(span.start < cursor and start < span.end for span in answer.unsupported)
                claims.append(Claim(number, statement.text, findings, is_marked))
        progress("Checking", number + 1, len(answers))
    return claims


def measure(answers: Sequence[LabelledAnswer], claims: list[Claim], verdicts: list[Verdict]) -> dict[str, float | None]:
    """A share of nothing is None."""

    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    supported, accused = (
        [claim for claim, verdict in zip(claims, verdicts, strict=True) if verdict is wanted]
        for wanted in (Verdict.SUPPORTED, Verdict.UNSUPPORTED)
    )
    flagged = {claim.answer for claim in accused}
    faulty = {number for number, answer in enumerate(answers) if answer.unsupported}
    caught = sum(claim.is_unsupported for claim in accused)
    return {
        "supported_share": share(len(supported), len(claims)),
        "supported_precision": share(sum(not claim.is_unsupported for claim in supported), len(supported)),
        "unsupported_share": share(len(accused), len(claims)),
        "unsupported_precision": share(caught, len(accused)),
        "unsupported_recall": share(caught, sum(claim.is_unsupported for claim in claims)),
        "answer_f1": share(2 * len(flagged & faulty), len(flagged) + len(faulty)),
    }
