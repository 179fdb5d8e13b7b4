"""Questions with what is known of their answers, and the files that hold them."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from core.errors import QuothError, UnreadableError, cannot_open
from ingestion.readers.decoding import decode
from ingestion.readers.delimited import read_rows
from quoth import Filters, Turn
from retrieval.search import LONGEST_QUESTION

_QUESTION = ("question", "query", "user_input")
# Ragas's names come first: beside them, `answer` holds what some system said, and not what is right.
_ANSWERS = ("reference", "ground_truth", "ground_truths", "answers", "answer")


@dataclass(frozen=True)
class Label:
    """Names a source, and within it a page or a quote, so that it outlives any chunking."""

    source: str
    page: int | None = None
    quote: str = ""
    grade: int = 1


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    labels: tuple[Label, ...] = ()
    answers: tuple[str, ...] | None = None  # empty if the documents hold none; None if nobody has said
    history: tuple[Turn, ...] = ()
    line: int = 0
    made_by: str = ""  # the model that drafted it, if one did
    files: tuple[str, ...] = ()  # that it is narrowed to
    wrong: str = ""  # an answer that is known to be wrong

    @property
    def filters(self) -> Filters:
        return Filters(exact_sources=self.files)

    @property
    def answerable(self) -> bool | None:
        if self.labels or self.answers:
            return True
        return None if self.answers is None else False


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = Field("", validation_alias=AliasChoices("id", "_id"))
    question: str = Field(min_length=1, max_length=LONGEST_QUESTION, validation_alias=AliasChoices(*_QUESTION, "text"))
    answers: list[str] | None = Field(None, validation_alias=AliasChoices(*_ANSWERS))
    sources: list[Label] = []
    source: str = Field("", validation_alias=AliasChoices("source", "file"))
    pages: list[int] = Field([], validation_alias=AliasChoices("pages", "page"))
    quote: str = ""
    made_by: str = ""
    files: list[str] = Field([], validation_alias="only_in")
    wrong: str = Field("", validation_alias="wrong_answer")

    @field_validator("answers", "pages", "sources", "files", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any, info: Any) -> Any:
        values = value if isinstance(value, list) else [value] if value != "" else []
        if info.field_name == "files" and isinstance(value, str):
            return value.splitlines()
        if info.field_name == "sources":
            return [{"source": each} if isinstance(each, str) else each for each in values]
        return values

    def labels(self) -> tuple[Label, ...]:
        pages: list[int | None] = [*self.pages] or [None]
        return (*self.sources, *(Label(self.source, page, self.quote) for page in pages if self.source))


def read_questions(path: Path) -> tuple[list[Question], list[str]]:
    """The questions of a CSV or JSON Lines file, and a line for each row that had to be left out."""
    try:
        data = path.read_bytes()
        rows = list(_table_rows(data) if path.suffix.lower() in (".csv", ".tsv") else _json_rows(data))
    except OSError as error:
        raise QuothError(f"{path}: {cannot_open(error)}") from error
    except UnreadableError as error:
        raise QuothError(f"{path}: {error}") from error
    questions: dict[str, Question] = {}
    problems = []
    for line, values in rows:
        try:
            question = _question(line, values)
            earlier = questions.setdefault(question.id, question)
            if earlier.text != question.text:
                raise ValueError(f"the id {question.id} is already used on line {earlier.line}")
            questions[question.id] = replace(earlier, labels=tuple(dict.fromkeys(earlier.labels + question.labels)))
        except ValueError as error:
            problems.append(f"{path.name}, line {line}: {error}. The row is left out.")
    return list(questions.values()), problems


def _question(line: int, values: Any) -> Question:
    if not isinstance(values, dict):
        raise values if isinstance(values, ValueError) else ValueError("it is not a JSON object")
    try:
        row = _Row.model_validate({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{problem['loc'][0]}: {problem['msg'].lower()}") from None
    if (row.pages or row.quote) and not row.source:
        raise ValueError("a page or a quote needs a source")
    answers = None if row.answers is None else tuple(row.answers)
    # Rows that repeat a question add labels to it, and an id made from its text outlives a reordering.
    question_id = row.id or hashlib.sha256(row.question.encode()).hexdigest()[:8]
    return Question(
        question_id, row.question, row.labels(), answers, (), line, row.made_by, tuple(row.files), row.wrong
    )


def _json_rows(data: bytes) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(decode(data).split("\n"), 1):
        if text.strip():
            try:
                yield line, json.loads(text)
            except ValueError:
                yield line, None


def _table_rows(data: bytes) -> Iterator[tuple[int, Any]]:
    names: list[str] = []
    for row in read_rows(data):
        if not names:  # title rows may stand above the header
            found = [cell.strip().lower() for cell in row.cells]
            names = found if set(_QUESTION).intersection(found) else []
        elif not any(map(str.isalnum, "".join(row.cells))):  # a rule or a code fence, which would count as a question
            continue
        elif row.has_unclosed_quote:
            yield row.line, ValueError("a quote is never closed")
        elif any(cell.strip() for cell in row.cells[len(names) :]):
            yield row.line, ValueError("it has more cells than the header; put quotes around cells that hold commas")
        else:
            yield row.line, dict(zip(names, map(str.strip, row.cells), strict=False))
    if not names:
        raise UnreadableError("No row names a `question` column. Add a header such as question,answer,source.")
