"""One question, from the conversation before it to its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from answering import summaries
from answering.answer import Answer, Sentence
from answering.conversation import Turn, rewrite_by_llm, rewrite_by_rule, was_asked_alone
from answering.declining import is_about_a_sibling, topic_score
from answering.gathering import KEPT, gather_by_links, gather_by_llm
from answering.kinds import Wants, has_several_parts, may_mean_a_table, speaks_of_a_whole, wants
from answering.llm import LLM
from answering.quoting import add_linked_answer, as_sentences, find_answer
from answering.reach import Reach
from answering.writing import write
from core.documents import Kind
from core.errors import LLMError
from core.settings import AnswerSettings
from retrieval.results import Hit
from retrieval.search import clean_question

_CUT_TABLE = "These are only some of the table's rows, so they give no count or total of the whole table."


@dataclass
class Inquiry:
    reach: Reach
    settings: AnswerSettings
    llm: LLM | None
    _queries: list[str] = field(default_factory=list)
    _notices: list[str] = field(default_factory=list)

    def answers(self, question: str, history: Sequence[Turn] = ()) -> Iterator[Answer]:
        """Ever longer answers. The last one is final."""
        for answer in self._answers(clean_question(question), history):
            yield replace(answer, queries=self._queries, notices=[*dict.fromkeys(self._notices + answer.notices)])

    def standalone(self, question: str, history: Sequence[Turn]) -> str:
        if not history or was_asked_alone(question, history):
            return question
        try:
            rewritten = rewrite_by_llm(self.llm, question, history) if self.llm else None
        except LLMError:  # the writer's call comes next, and will name the cause if it lasts
            rewritten = None
        return rewritten or rewrite_by_rule(question, history)

    def first_search(self, question: str) -> list[Hit]:
        count = self.settings.passages
        results = self.reach.search(question, 2 * count)
        self._notices += filter(None, [results.notice])
        hits = results.hits
        if not may_mean_a_table(question):  # "This table has 7 rows" looks like the answer to any question about rows
            hits = sorted(hits, key=lambda hit: hit.passage.chunk.spans[0].kind is Kind.SUMMARY)
        return self.reach.with_relevance(question, hits[:count])

    def gather(self, question: str, hits: list[Hit]) -> list[Hit]:
        count = self.settings.passages
        try:
            if self.llm:
                hits, more = gather_by_llm(self.reach, self.llm, question, hits, count)
            else:
                hits, more = gather_by_links(self.reach, question, hits)
        except LLMError:  # as above
            return hits
        self._queries += more
        return hits

    def _answers(self, question: str, history: Sequence[Turn]) -> Iterator[Answer]:
        if wants(question) is Wants.SUMMARY:
            document = summaries.choose_document(self.reach, question, history)
            if document or not summaries.names_a_topic(question):
                self._queries.append(question)
                yield from summaries.summarise(self.reach, self.llm, question, document)
                return
        question = self.standalone(question, history)
        self._queries.append(question)
        hits = self.first_search(question)
        if topic_score(question, hits) < self.settings.min_relevance:
            yield Answer([], hits, declined=True)
            return
        hits = self.gather(question, hits)
        for answer in (
            write(self.reach.workspace, self.llm, question, hits) if self.llm else [self.quote(question, hits)]
        ):
            yield answer
        rows = [quote.text for quote in answer.citations if quote.in_cut_table]
        if speaks_of_a_whole(question) and rows and not all(map(speaks_of_a_whole, rows)):  # unless they state it
            yield replace(answer, sentences=[*answer.sentences, Sentence(_CUT_TABLE, gap="\n")])

    def quote(self, question: str, hits: list[Hit]) -> Answer:
        if is_about_a_sibling(question, hits):
            return Answer([], hits, declined=True)
        units, confidence = find_answer(self.reach, question, hits[:KEPT])
        if len(self._queries) > 1 and has_several_parts(question):
            units, confidence = add_linked_answer(self.reach, question, hits[0], hits[KEPT:], (units, confidence))
        if confidence < self.settings.min_confidence:
            return Answer([], hits, declined=True, confidence=confidence)
        return Answer(as_sentences(units), hits, confidence=confidence)
