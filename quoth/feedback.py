"""Thumbs up and down, which add up to a collection's test set."""

import json
from dataclasses import dataclass
from typing import Any

from answering.answer import Answer, Verdict
from core.errors import QuothError, UsageError
from core.storage.chats import Ratings
from core.text.spreadsheets import as_csv_text
from quoth.library import Quoth


@dataclass(frozen=True)
class Rating:
    id: int
    exchange_id: int | None
    question: str
    helpful: bool
    sources: list[dict[str, Any]]  # each has "source", and may have "page" and "quote"
    answers: list[str] | None  # empty if the documents hold none; None if nobody has said
    files: list[str]  # that the question was narrowed to
    wrong: str  # the answer that was marked so, for as long as its chat is kept

    @property
    def is_a_correction(self) -> bool:
        return not self.helpful and (bool(self.sources) or self.answers is not None)

    @property
    def place(self) -> tuple[str, int | None]:
        """Its first source, and the page there."""
        return (self.sources[0]["source"], self.sources[0].get("page")) if self.sources else ("", None)


class CorrectedError(QuothError):
    """The question has a correction from another answer, which may be somebody else's."""

    def __init__(self, rating: Rating) -> None:
        super().__init__("This question has been corrected before. Keep that correction, or replace it.")
        self.rating = rating


class Feedback(Ratings):
    """Each question is in the test set once, with its latest rating."""

    def __init__(self, quoth: Quoth) -> None:
        super().__init__(quoth.home.catalog, quoth.name)
        self._quoth = quoth

    def approve(self, exchange_id: int, *, replace: bool = False) -> None:
        """What was answered and cited becomes what is expected, but for sentences that the sources contradict."""
        exchange = Answer.model_validate(self._record(exchange_id))
        sound = [each for each in exchange.sentences if each.verdict != Verdict.UNSUPPORTED]
        cited = [exchange.cited[number - 1] for number in sorted({n for each in sound for n in each.citations})]
        sources = [
            {"source": each.source, "page": each.page, "quote": "" if each.blocks else each.text} for each in cited
        ]
        written = [each for each in sound if each.verdict and each.verdict.is_written]
        answer = " ".join(each.text for each in written or sound if each.verdict)
        expected = {"sources": sources, "answers": [] if exchange.declined else [answer] if answer else None}
        self._save(exchange_id, True, expected, replace)

    def reject(
        self,
        exchange_id: int,
        source: str = "",
        page: int | None = None,
        answer: str = "",
        unanswerable: bool = False,
        *,
        replace: bool = False,
    ) -> None:
        self._save(exchange_id, False, self._checked(source, page, answer, unanswerable), replace)

    def correct(self, rating: Rating, source: str, page: int | None, answer: str, unanswerable: bool) -> None:
        expected = self._checked(source, page, answer, unanswerable) | {"files": rating.files}
        if expected["sources"] and rating.place == (source, page):  # its quotes stay
            expected["sources"] = rating.sources
        self._expect(rating.id, expected)

    def every(self) -> list[Rating]:
        return list(map(_rating, self._rows()))

    def as_json_lines(self) -> str:
        rows = (
            {"question": each.question, "answers": each.answers, "sources": each.sources}
            | {name: value for name, value in (("only_in", each.files), ("wrong_answer", each.wrong)) if value}
            for each in self.every()
        )
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)

    def as_csv(self) -> str:
        """A row for each source. A bare thumb down is left out, since empty cells mean that there is no answer."""
        rows: list[list[object]] = [["question", "answer", "source", "page", "quote", "only_in", "wrong_answer"]]
        for rating in self.every():
            for source in rating.sources or ([] if rating.answers is None else [{}]):
                cells = [rating.question, *(rating.answers or [""]), *map(source.get, ("source", "page", "quote"))]
                rows.append([*cells, "\n".join(rating.files), rating.wrong])
        return as_csv_text(rows)

    def _checked(self, source: str, page: int | None, answer: str, unanswerable: bool) -> dict[str, Any]:
        if unanswerable and (source or answer.strip()):
            raise UsageError("The documents either answer this or do not. Clear the box, or the file and the answer.")
        if page and not source:
            raise UsageError("A page needs its file. Choose one.")
        if source:
            scope = self._quoth.scope().only([source])
            if not scope.documents:
                raise UsageError(f"{source} is not in the collection.")
            pages = {passage.page or 0 for passage in scope.passages(scope.documents[0].id)}
            if page and page not in pages:
                known = f"Its text ends on page {max(pages)}." if max(pages) else "It has no pages."
                raise UsageError(f"{source} has no text on page {page}. {known}")
        answers = [] if unanswerable else [answer.strip()] if answer.strip() else None
        return {"sources": [{"source": source, "page": page}] if source else [], "answers": answers}

    def _save(self, exchange_id: int, helpful: bool, expected: dict[str, Any], replace: bool) -> None:
        def keep_corrections(row: Any) -> None:
            if (earlier := _rating(row)).is_a_correction and earlier.exchange_id != exchange_id and not replace:
                raise CorrectedError(earlier)

        exchange = Answer.model_validate(self._record(exchange_id))
        values = {"exchange_id": exchange_id, "helpful": helpful, "expected": expected | {"files": exchange.files}}
        # A follow-up means nothing alone.
        self._put(exchange.standalone, keep_corrections, collection_id=self._quoth.resolve().id, **values)


def _rating(row: Any) -> Rating:
    exchange = Answer.model_validate(row.record or {})
    known = {"files": exchange.files, "wrong": "" if row.helpful else exchange.unmarked} | row.expected
    return Rating(row.id, row.exchange_id, row.question, row.helpful, **known)
