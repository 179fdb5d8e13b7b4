"""One question, from the conversation before it to its answer: plan, gather, write, check."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from answering.answer import Answer, Sentence, Writer
from answering.citing import cite_passage
from answering.gather import Evidence, gather, in_turn
from answering.intents import small_talk_reply
from answering.plan import Turn, may_follow_up, rewrite_by_model, rewrite_by_search
from answering.rewording import search_again
from answering.routes import Route, route_of
from answering.scope import SearchScope
from answering.tables.compute import table_answer
from answering.wholes.changes import changes
from answering.wholes.inventory import inventory, size
from answering.wholes.mentions import mentions
from answering.wholes.naming import document_meant, subject_of
from answering.wholes.summaries import summary
from answering.write import AnswerWriter, Attempt, QuoteWriter
from answering.write_built_in import BuiltInWriter
from answering.write_llm import LLMWriter
from core.errors import LLMError
from core.settings import Settings
from retrieval.results import Hit

_TURNS = 8  # that a follow-up can refer to
_WORTH_A_SECOND_SEARCH = 0.4  # a chance under this
_CLEARLY_BETTER = 0.35  # a second try is also a second chance for a near miss to pass


def answers(scope: SearchScope, settings: Settings, question: str, history: Sequence[Turn]) -> Iterator[Answer]:
    """Ever longer answers. The last one is final."""
    return _Asking(scope, settings, question, history).answers()


@dataclass
class _Asking:
    scope: SearchScope
    settings: Settings
    question: str
    history: Sequence[Turn]
    queries: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    writer: AnswerWriter = field(default_factory=QuoteWriter)

    def answers(self) -> Iterator[Answer]:
        self.queries = [self.question]
        for answer in self._routed():
            shows_closest = answer.hits and not answer.cited
            yield answer.but(
                question=self.question,
                files=list(self.scope.filters.exact_sources),
                writer=self.writer.kind,
                model=self.writer.model,
                queries=list(self.queries),
                notices=[*dict.fromkeys(filter(None, self.notices + answer.notices))],
                closest=[cite_passage(answer.hits[0].passage)] if shows_closest else [],
            )

    def _routed(self) -> Iterator[Answer]:
        if self.settings.answer.writer == "auto" and self.settings.llm.model:
            self.writer = LLMWriter(self.scope.models, self.settings)
        if reply := small_talk_reply(self.scope, self.question):
            self.writer = QuoteWriter()
            yield Answer(sentences=[Sentence(text=reply)])
            return
        self.history = [turn for turn in self.history[-_TURNS:] if not small_talk_reply(self.scope, turn.question)]
        route = route_of(self.scope, self.question)
        if whole := self._by_code(route):
            self.writer = QuoteWriter()
            yield whole
        elif route is Route.SUMMARY and (document := document_meant(self.scope, self.question, route, self.history)):
            if self._wants_built_in:
                yield Answer(doing="Waiting for the built-in model")
            elif self.writer.kind is Writer.LLM:
                yield Answer(doing=self._reading)
            with self._writers_turn():
                yield from summary(self.scope, self.writer, self.question, document)
        elif route is Route.SUMMARY and not subject_of(self.question, route):
            yield Answer(declined=True, notices=["Name the file to summarise, or narrow the question to it."])
        else:
            yield from self._from_passages()

    def _by_code(self, route: Route) -> Answer | None:
        """None also where the question does not name what the route needs, since it may have been mistaken."""
        match route:
            case Route.INVENTORY:
                return inventory(self.scope, self.question)
            case Route.SIZE:
                return size(self.scope, self.question, self.history)
            case Route.MENTIONS:
                return mentions(self.scope, self.question)
            case Route.CHANGES:
                return changes(self.scope, self.question, self.history)
        return None

    def _from_passages(self) -> Iterator[Answer]:
        alone = evidence = gather(self.scope, self.question)
        follows_up = may_follow_up(self.question, self.history)
        if follows_up:  # at once, so that there is a passage to show; a language model may know better
            evidence = self._ask_instead(rewrite_by_search(self.scope, self.question, alone, self.history), evidence)
        self.notices.append(evidence.notice)
        if not evidence.candidates:
            yield Answer(declined=True, chance=0)
            return
        if self._wants_built_in:
            yield self._working(evidence, "Waiting for the built-in model")
        with self._writers_turn():
            if self.writer.kind is not Writer.QUOTE:
                yield self._working(evidence, self._reading)
            if follows_up and (standalone := rewrite_by_model(self.writer.rewrite, self.question, alone, self.history)):
                evidence = self._ask_instead(standalone, evidence)
                if alone.relevance > evidence.relevance:  # the rewriting may have dragged in an old subject
                    evidence = replace(evidence, candidates=in_turn([evidence.candidates, alone.candidates[:1]]))
                yield self._working(evidence, self._reading)
            try:
                from_table = yield from table_answer(
                    self.scope, self.writer, self.queries[0], evidence, self.settings.answer.decline_below
                )
            except LLMError as error:
                from_table = Answer(problem=str(error), hits=[each.hit for each in evidence.candidates[:1]])
            yield from_table or self._decided((yield from self._best_try(evidence)))

    def _best_try(self, evidence: Evidence) -> Generator[Answer, None, Answer]:
        if not evidence.candidates:
            return Answer(declined=True, chance=0)
        attempt = Attempt(self.queries[0], evidence, evidence.candidates[: self.settings.answer.passages])
        first = yield from self._try(attempt)
        if first.chance >= _WORTH_A_SECOND_SEARCH or self.writer.kind is Writer.QUOTE:
            return first
        yield self._working(evidence, "Searching again in other words")
        queries, candidates = search_again(self.writer, attempt, first.hits)
        self.queries += queries
        if not candidates:
            return first
        # The best passage of the first try stays, since it may be the first link of a chain.
        candidates = [*candidates[: max(self.settings.answer.passages - 1, 1)], attempt.candidates[0]]
        second = yield from self._try(replace(attempt, candidates=candidates[: self.settings.answer.passages]))
        # A sentence that is true to the wrong passage scores well, so the quote itself must answer no worse.
        fits = [each.scores.get("quote_answers", -math.inf) for each in (first, second)]
        best = second if second.chance > first.chance + _CLEARLY_BETTER and fits[1] >= fits[0] else first
        return best.but(hits=_distinct([*first.hits, *second.hits]))

    def _try(self, attempt: Attempt) -> Generator[Answer, None, Answer]:
        for answer in self.writer.write(attempt):
            if answer.doing:
                yield answer
        return answer

    def _decided(self, answer: Answer) -> Answer:
        if answer.declined or answer.chance < self.settings.answer.decline_below:
            return answer.but(declined=True, sentences=[], cited=[], notices=[])
        return answer

    def _ask_instead(self, standalone: str, evidence: Evidence) -> Evidence:
        before, self.queries = self.queries[0], [standalone]
        return evidence if standalone == before else gather(self.scope, standalone)

    @property
    def _reading(self) -> str:
        return f"Waiting for {self.writer.model}" if self.writer.kind is Writer.LLM else "Reading your documents"

    @property
    def _wants_built_in(self) -> bool:
        return self.settings.answer.writer == "auto" and self.writer.kind is not Writer.LLM

    @contextmanager
    def _writers_turn(self) -> Iterator[None]:
        if not self._wants_built_in:
            yield
            return
        built_in = self.scope.models.built_in()
        with built_in.turn() as model:
            if model:
                self.writer = BuiltInWriter(self.scope.models, model)
            else:
                self.notices.append(f"{built_in.absence} Quoth quotes instead.")
            yield

    @staticmethod
    def _working(evidence: Evidence, doing: str) -> Answer:
        return Answer(hits=[each.hit for each in evidence.candidates[:1]], doing=doing)


def _distinct(hits: list[Hit]) -> list[Hit]:
    return list({hit.passage.id: hit for hit in hits}.values())
