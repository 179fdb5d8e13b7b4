"""Checks an LLM's sentences. Its marks are only hints: the citation is where the evidence really is."""

from collections.abc import Sequence

from answering.answer import Sentence, Verdict
from answering.check.evidence import Sources
from answering.check.findings import Examiner, Findings
from answering.check.referee import settle
from answering.check.second_judge import Judge, no_judge
from answering.check.verdicts import decide
from answering.citing import Backed, Quote
from answering.reply import Statement
from answering.tables.partial import needs_more_rows
from answering.units import joined
from core.chunks import Passage
from core.errors import LLMError
from core.models.llm import LLM
from core.models.roles import Models


class Checker:
    def __init__(
        self,
        models: Models,
        question: str,
        passages: Sequence[Passage],
        model: Judge = no_judge,
        referee: LLM | None = None,
    ) -> None:
        self.notices: list[str] = []
        self._passages, self._model, self._referee = passages, model, referee
        self._examiner = Examiner(Sources(passages), question, models.entailment)
        self._checked: dict[Statement, Backed] = {}

    def check(self, statement: Statement) -> Backed:
        if statement not in self._checked:
            self._checked[statement] = self._check(statement)
        return self._checked[statement]

    def examine(self, statement: Statement, *, in_full: bool = True) -> Findings | None:
        """None for what makes no claim about the documents. Unless `in_full`, the model is asked only if need be."""
        if not statement.is_claim or statement.is_refusal:
            return None
        marked = {passage.id for number, passage in enumerate(self._passages, 1) if number in statement.marks}
        findings = self._examiner.examine(statement.claim, marked)
        if findings is None or findings.is_verbatim or findings.reports_a_gap:
            return findings
        if not in_full and decide(findings)[0] is Verdict.SUPPORTED:
            return findings
        return findings.judged(self._model(findings.evidence.premise, findings.claim))

    def _check(self, statement: Statement) -> Backed:
        findings = self.examine(statement, in_full=False)
        if findings is None:
            return Backed(Sentence(text=statement.text, gap=statement.gap))
        verdict, reason = decide(findings)
        # Words that have nothing in common with the sentence are no source of it, not even the nearest.
        quotes = tuple(joined(findings.evidence.units)) if findings.evidence.coverage else ()
        if needs_more_rows(statement.text, quotes):
            verdict = Verdict.UNVERIFIED if verdict is Verdict.SUPPORTED else verdict
        elif verdict is Verdict.UNVERIFIED and findings.is_faultless and (ruling := self._refer(findings.claim)):
            verdict, quotes = ruling[0], (ruling[1],)
            reason = "The judge finds that the cited words say otherwise." if verdict is Verdict.UNSUPPORTED else ""
        return Backed(Sentence(text=statement.text, verdict=verdict, gap=statement.gap, reason=reason), quotes)

    def _refer(self, sentence: str) -> tuple[Verdict, Quote] | None:
        try:
            return settle(self._referee, sentence, self._passages) if self._referee else None
        except LLMError as error:
            self.notices.append(f"The judge was not heard. {error}")
            self._referee = None
            return None
