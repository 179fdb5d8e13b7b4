"""Finds the words of the passages that a sentence rests on."""

from collections.abc import Sequence

from answering.answer import Quote, Sentence, Verdict
from answering.reply import Statement
from core.chunks import Passage
from core.text.analyzer import document_terms, query_terms
from core.text.sentences import sentence_spans


def check(statement: Statement, passages: Sequence[Passage]) -> Sentence:
    if not statement.is_claim or statement.is_refusal:
        return Sentence(statement.text, gap=statement.gap)
    marked = [passages[number - 1] for number in dict.fromkeys(statement.marks) if 1 <= number <= len(passages)]
    quotes = tuple(_nearest(statement.text, passage) for passage in marked)
    return Sentence(statement.text, Verdict.UNVERIFIED, quotes, statement.gap)


def _nearest(claim: str, passage: Passage) -> Quote:
    terms = set(query_terms(claim))
    quotes = [Quote(passage, start, end) for start, end in sentence_spans(passage.chunk.text)]
    return max(quotes, key=lambda quote: len(terms.intersection(document_terms(quote.text))))
