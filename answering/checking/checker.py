"""Checks an LLM's sentences. Its marks are only hints: the citation is where the evidence really is."""

from collections.abc import Sequence
from dataclasses import replace

from answering.answer import Sentence, Verdict
from answering.checking.evidence import Sources
from answering.checking.findings import Examiner, Findings
from answering.checking.referee import settle
from answering.checking.verdicts import decide, stored_fit
from answering.kinds import speaks_of_a_whole
from answering.llm import LLM
from answering.reply import Statement
from answering.units import joined
from core.chunks import Passage
from core.errors import LLMError
from core.workspace import Workspace


class Checker:
    def __init__(
        self, workspace: Workspace, question: str, passages: Sequence[Passage], judge: LLM | None = None
    ) -> None:
        self.notices: list[str] = []
        self._passages, self._judge = passages, judge
        self._examiner = Examiner(Sources(passages), question, workspace.entailment)
        self._checked: dict[Statement, Sentence] = {}

    def check(self, statement: Statement) -> Sentence:
        if statement not in self._checked:
            self._checked[statement] = self._check(statement)
        return self._checked[statement]

    def examine(self, statement: Statement) -> Findings | None:
        """None for what makes no claim about the documents."""
        if not statement.is_claim or statement.is_refusal:
            return None
        marked = {passage.id for number, passage in enumerate(self._passages, 1) if number in statement.marks}
        return self._examiner.examine(statement.text, marked)

    def _check(self, statement: Statement) -> Sentence:
        findings = self.examine(statement)
        if findings is None:
            return Sentence(statement.text, gap=statement.gap)
        verdict, reason = decide(findings, stored_fit())
        # Words that have nothing in common with the sentence are no source of it, not even the nearest.
        quotes = tuple(joined(findings.evidence.units)) if findings.evidence.coverage else ()
        sentence = Sentence(statement.text, verdict, quotes, statement.gap, reason)
        if speaks_of_a_whole(statement.text) and any(quote.in_cut_table for quote in quotes):
            backed_by_a_total = any(speaks_of_a_whole(quote.text) for quote in quotes)
            if verdict is Verdict.SUPPORTED and not backed_by_a_total:
                return replace(sentence, verdict=Verdict.UNVERIFIED)
        elif verdict is Verdict.UNVERIFIED and not findings.absent_facts:
            return self._refer(sentence)
        return sentence

    def _refer(self, sentence: Sentence) -> Sentence:
        try:
            ruling = settle(self._judge, sentence.text, self._passages) if self._judge else None
        except LLMError as error:
            self.notices.append(f"The judge was not heard. {error}")
            self._judge = ruling = None
        if ruling is None:
            return sentence
        reason = "The judge finds that the cited words say otherwise." if ruling[0] is Verdict.UNSUPPORTED else ""
        return replace(sentence, verdict=ruling[0], quotes=(ruling[1],), reason=reason)
