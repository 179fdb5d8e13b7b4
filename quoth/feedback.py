"""Thumbs up and down, which add up to a collection's test set."""

import csv
import io
import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, insert, select

from answering.answer import Answer, Verdict
from core.catalog.schema import collections, exchanges, feedback
from core.errors import QuothError
from quoth.library import Quoth

_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Rating:
    id: int
    exchange_id: int | None
    question: str
    helpful: bool
    sources: list[dict[str, Any]]  # each has "source", and may have "page" and "quote"
    answers: list[str] | None  # empty if the documents hold none; None if nobody has said


class Feedback:
    """Each question is in the test set once, with its latest rating."""

    def __init__(self, quoth: Quoth) -> None:
        self._quoth, self._catalog = quoth, quoth.workspace.catalog

    def approve(self, exchange_id: int) -> None:
        """What was answered and cited becomes what is expected, but for sentences that the sources contradict."""
        exchange = self._exchange(exchange_id)
        sound = [each for each in exchange.sentences if each.verdict != Verdict.UNSUPPORTED]
        cited = [exchange.cited[number - 1] for number in sorted({n for each in sound for n in each.citations})]
        sources = [{"source": each.source, "page": each.page, "quote": each.text} for each in cited]
        written = [each for each in sound if each.verdict and each.verdict.is_written]
        answer = " ".join(each.text for each in written or sound if each.verdict)
        self._save(exchange_id, True, sources, [] if exchange.declined else [answer] if answer else None)

    def reject(
        self, exchange_id: int, source: str = "", page: int | None = None, answer: str = "", unanswerable: bool = False
    ) -> None:
        sources = [{"source": source, "page": page}] if source and not unanswerable else []
        self._save(exchange_id, False, sources, [] if unanswerable else [answer.strip()] if answer.strip() else None)

    def withdraw(self, rating_id: int) -> None:
        own = select(collections.c.id).filter_by(name=self._quoth.name)
        with self._catalog.write() as connection:
            connection.execute(delete(feedback).filter_by(id=rating_id).where(feedback.c.collection_id.in_(own)))
        self._catalog.erase_deleted()

    def every(self) -> list[Rating]:
        found = select(feedback).join(collections).where(collections.c.name == self._quoth.name)
        with self._catalog.read() as connection:
            rows = connection.execute(found.order_by(feedback.c.id)).all()
        return [Rating(row.id, row.exchange_id, row.question, row.helpful, **row.expected) for row in rows]

    def as_json_lines(self) -> str:
        rows = ({"question": each.question, "answers": each.answers, "sources": each.sources} for each in self.every())
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)

    def as_csv(self) -> str:
        """A row for each source. A bare thumb down is left out, since empty cells mean that there is no answer."""
        output = io.StringIO()
        table = csv.writer(output)
        table.writerow(["question", "answer", "source", "page", "quote"])
        for rating in self.every():
            for source in rating.sources or ([] if rating.answers is None else [{}]):
                cells = [rating.question, *(rating.answers or [""]), *map(source.get, ("source", "page", "quote"))]
                table.writerow(_as_text(str(cell or "")) for cell in cells)
        return output.getvalue()

    def _exchange(self, exchange_id: int) -> Answer:
        with self._catalog.read() as connection:
            record = connection.scalar(select(exchanges.c.record).filter_by(id=exchange_id))
        if record is None:
            raise QuothError("That answer has been deleted. Ask again.")
        return Answer.model_validate(record)

    def _save(self, exchange_id: int, helpful: bool, sources: list[Any], answers: list[str] | None) -> None:
        exchange = self._exchange(exchange_id)
        key = {
            "collection_id": self._quoth.workspace.collection(self._quoth.name).id,
            "question": exchange.standalone,  # a follow-up means nothing alone
        }
        expected = {"sources": sources, "answers": answers}
        with self._catalog.write() as connection:
            connection.execute(delete(feedback).filter_by(**key))
            connection.execute(
                insert(feedback).values(**key, exchange_id=exchange_id, helpful=helpful, expected=expected)
            )


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
