"""Has a language model draft questions from a collection, and writes those that pass to a file of questions."""

import json
import random
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from core.background import Progress, silent
from core.chunks import Passage
from core.documents import Kind
from core.errors import LLMError, QuothError
from core.models.llm import LLM
from core.text.words import squeeze
from eval.datasets.drafts import Dropped, draft_prompt, draft_schema, read_draft
from quoth import Quoth

_LEAST_LETTERS = 120  # less is a title page or a caption
_DRAFTS_A_QUESTION = 4
_LONGEST_DRAFT = 300  # tokens
_FAILURES_OF_A_DEAD_LLM = 3  # in a row


@dataclass
class Drafting:
    path: Path
    asked: int
    written: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    problem: str = ""  # why the LLM was given up on

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"path": str(self.path)}


def draft_testset(quoth: Quoth, path: Path, count: int, progress: Progress = silent) -> Drafting:
    """Each row is on disk once it is made. Where none is made, no file is left."""
    quoth.resolve()  # raises for a wrong name, before a file is made
    if not quoth.settings.llm.model:
        if not quoth.settings.writes_built_in:
            raise QuothError('Drafting questions needs an LLM. Set answer.writer to "auto", or set llm.model.')
        quoth.prepare_writer(progress)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = path.open("x", encoding="utf-8")
    except FileExistsError:
        raise QuothError(f"{path} exists already, and is left as it is. Name another file.") from None
    drafting = Drafting(path, count)
    try:
        with file:
            _fill(file, drafting, quoth, progress)
    finally:
        if not drafting.written:
            path.unlink()
    if not drafting.written and not drafting.problem:
        drafting.problem = (
            "No draft could be used. Try a stronger llm.model."
            if drafting.dropped
            else f"The collection '{quoth.name}' has no passage long enough to ask about. Ingest more."
        )
    return drafting


def _fill(file: TextIO, drafting: Drafting, quoth: Quoth, progress: Progress) -> None:
    drafter, failures = quoth.settings.llm.model or quoth.settings.models.writer, 0
    seen: set[str] = set()
    for passage in islice(_spread(quoth), drafting.asked * _DRAFTS_A_QUESTION):
        try:
            reply = _draft(quoth, passage)
        except LLMError as error:  # one reply that runs too long must not end the job
            drafting.dropped["LLM failed"] += 1
            drafting.problem, failures = str(error), failures + 1
            if failures == _FAILURES_OF_A_DEAD_LLM:
                return
            continue
        drafting.problem, failures = "", 0
        try:
            row = read_draft(reply, passage)
            if squeeze(row["question"]) in seen:
                raise Dropped("duplicate")
        except Dropped as dropped:
            drafting.dropped[str(dropped)] += 1
            continue
        seen.add(squeeze(row["question"]))
        print(json.dumps(row | {"made_by": drafter}, ensure_ascii=False), file=file, flush=True)
        drafting.written += 1
        progress("Drafting", drafting.written, drafting.asked)
        if drafting.written == drafting.asked:
            return


def _draft(quoth: Quoth, passage: Passage) -> str:
    if quoth.settings.llm.model:
        return LLM(quoth.settings.llm).text(draft_prompt(passage))
    built_in = quoth.home.models.built_in()
    with built_in.turn() as model:
        if not model:
            raise LLMError(built_in.absence)
        return model.write_json(draft_prompt(passage), draft_schema(passage), _LONGEST_DRAFT)


def _spread(quoth: Quoth) -> Iterator[Passage]:
    """A chunk of every document before a second of any, in the same shuffled order each time."""
    rng = random.Random(0)
    generation = quoth.resolve().generation

    def shuffled(document_id: int) -> Iterator[Passage]:
        passages = list(filter(_is_substantial, generation.passages_of(document_id)))
        yield from rng.sample(passages, len(passages))

    ids = [document.id for document, size in quoth.documents() if size]
    turns = deque(map(shuffled, rng.sample(ids, len(ids))))
    while turns:
        turn = turns.popleft()
        if passage := next(turn, None):
            yield passage
            turns.append(turn)


def _is_substantial(passage: Passage) -> bool:
    chunk = passage.chunk
    body = (chunk.text[span.start : span.end] for span in chunk.spans if span.kind not in (Kind.HEADING, Kind.SUMMARY))
    return len(squeeze("".join(body))) >= _LEAST_LETTERS
