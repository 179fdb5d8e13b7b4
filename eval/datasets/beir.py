"""Reads a data set in the BEIR layout, plain or gzipped."""

import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from core.errors import QuothError, UsageError, first_line
from eval.datasets.questions import Label, Question
from quoth import Text, Turn

T = TypeVar("T")


def read_corpus(folder: Path, problems: list[str]) -> list[Text]:
    def text(line: str, _: int) -> Text:
        row = json.loads(line)
        return Text(str(row["_id"]), row["text"] + "", row.get("title") or "")

    return list(read_rows(find_file(folder, "corpus.jsonl"), text, problems))


def read_queries(folder: Path, split: str | None, problems: list[str]) -> list[Question]:
    """Those that the split judges, and those marked as unanswerable, which no split can judge."""
    split = _choose_split(folder, split)
    labels = defaultdict(list)
    for query_id, label in read_rows(find_file(folder / "qrels", f"{split}.tsv"), _judgement, problems):
        if label.grade > 0:
            labels[query_id].append(label)

    def question(line: str, number: int) -> Question | None:
        row = json.loads(line)
        query_id, answers = str(row["_id"]), row.get("answers")
        if query_id not in labels and (answers != [] or row.get("split", split) != split):
            return None
        if not row["text"].strip():
            raise ValueError("the question is empty")
        known = None if answers is None else tuple(map(str, answers))
        history = _history(row.get("history") or [])
        return Question(query_id, row["text"], tuple(labels.pop(query_id, ())), known, history, number)

    questions = list(read_rows(find_file(folder, "queries.jsonl"), question, problems))
    problems += [f"{split}.tsv judges the query {query_id}, which queries.jsonl lacks." for query_id in labels]
    return questions


def _choose_split(folder: Path, split: str | None) -> str:
    splits = sorted({path.name.partition(".")[0] for path in folder.glob("qrels/*.tsv*")})
    if not splits:
        raise QuothError(f"{folder} has no qrels/*.tsv. Name a BEIR folder, or a CSV or JSON Lines file of questions.")
    split = split or next((usual for usual in ("test", "dev") if usual in splits), splits[0])
    if split not in splits:
        raise UsageError(f"{folder} has no split '{split}'. Choose one of: {', '.join(splits)}.")
    return split


def _judgement(line: str, number: int) -> tuple[str, Label] | None:
    query_id, document_id, grade = (cell.strip() for cell in line.split("\t"))
    if number == 1 and not grade.lstrip("-").isdigit():
        return None
    return query_id, Label(document_id, grade=int(grade))


def _history(turns: list[dict[str, Any]]) -> tuple[Turn, ...]:
    pairs: list[Turn] = []
    for turn in turns:
        text = turn.get("text") or turn["content"]
        if (turn.get("speaker") or turn["role"]) == "user":
            pairs.append(Turn(text))
        elif pairs:
            pairs[-1] = Turn(pairs[-1].question, text)
    return tuple(pairs)


def find_file(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise QuothError(f"{folder} has no {name}. docs/evaluation.md describes data sets.")


def read_rows(path: Path, parse: Callable[[str, int], T | None], problems: list[str]) -> Iterator[T]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    row = parse(line, number) if line.strip() else None
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
                    problems.append(f"{path.name}, line {number}: {cause}. The row is left out.")
                    continue
                if row is not None:
                    yield row
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise QuothError(f"Cannot read {path}: {first_line(error)}. It must be whole, and in UTF-8.") from error
