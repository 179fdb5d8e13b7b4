"""Tells that the documents do not answer, before anything is written."""

import math

import regex

from answering.kinds import Wants, identifiers, wants
from core.text.analyzer import document_terms
from retrieval.results import Hit


def topic_score(question: str, hits: list[Hit]) -> float:
    """The reranker's best logit. A bare code needs no model: either a passage has it or none does."""
    if wants(question) is Wants.ENTRY:
        return -math.inf if _absent_codes(question, _terms(hits)) else math.inf
    return max((hit.relevance for hit in hits if hit.relevance is not None), default=-math.inf)


def is_about_a_sibling(question: str, hits: list[Hit]) -> bool:
    """The question names E999 and the passages only E104. Models hardly see the difference, but people do."""
    terms = _terms(hits)
    shapes = {regex.sub(r"\d", "0", term) for term in terms}
    return any(
        regex.search(r"\d", code) and regex.sub(r"\d", "0", code) in shapes for code in _absent_codes(question, terms)
    )


def _terms(hits: list[Hit]) -> set[str]:
    return {term for hit in hits for term in document_terms(f"{hit.passage.source}\n{hit.passage.chunk.model_text}")}


def _absent_codes(question: str, terms: set[str]) -> list[str]:
    return [whole for code in identifiers(question) for whole in document_terms(code)[:1] if whole not in terms]
