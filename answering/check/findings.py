"""Everything that can be observed about one claim and the passages, before any verdict."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import regex

from answering.check.binding import misplaced
from answering.check.evidence import Evidence, Sources
from answering.check.facts import Fact, facts_in, keys_in
from answering.check.figures import Figure, altered, figures_in, has_unstated_currency
from core.models.cross_encoders import Entailment, Inference
from core.text.analyzer import document_terms, query_terms
from core.text.language import ENGLISH
from core.text.words import squeeze

_ASIDE = regex.compile(
    r"\(?(?:(?:according to|based on|as (?:\w+ )?in|from|in|see) )?(?:the )?(?:(?:given|provided) )?"
    r"passages?(?: \d+(?:(?:,|,? and| &) \d+)*| provided)?\)?(?: (?:also )?\w+s that|[,:])?"
    r"|^\W*(?:additionally|however|also|overall|therefore|furthermore|moreover|finally|in (?:summary|addition)),"
    r"|^step \d+\W+|\*\*|`",
    regex.IGNORECASE,
)
_NEGATION = regex.compile(r"\b(?:not|no|never|none|neither|nor|without|cannot)\b|n['’]t\b", regex.IGNORECASE)
_ABOUT_THE_PASSAGES = regex.compile(
    r"\b(?:not|no)\b.*\b(?:mention|provide|specif|cover|information)|\bunable to answer", regex.IGNORECASE
)
_SYMBOL = regex.compile(r"[\p{Sm}\p{Sc}%°^]|(?<!\w)-(?=\d)|(?<=\d)[.,](?=\d)")
_SURE = 0.9


@dataclass(frozen=True)
class Findings:
    claim: str
    evidence: Evidence
    is_verbatim: bool
    absent_facts: list[Fact]  # from every passage and the question
    unbacked_facts: list[Fact]  # from the evidence
    altered: list[str]  # figures that the evidence has with another sign, unit, currency or comparison
    misplaced: list[str]  # facts that it has of another subject, row or column
    absent_words: list[str]
    reports_a_gap: bool  # it says what the passages lack, so their lacking its words is no evidence against it
    scores: dict[str, float]  # those of a model are missing where it does not know the language, or was not asked

    @property
    def is_faultless(self) -> bool:
        """Whether it is right in all that code can tell. Without that, no model's word makes a claim supported."""
        return not (self.unbacked_facts or self.altered or self.misplaced)

    def judged(self, logit: float | None) -> "Findings":
        return self if logit is None else replace(self, scores=self.scores | {"judged": logit})


class Examiner:
    def __init__(self, sources: Sources, question: str, load_model: Callable[[], Entailment]) -> None:
        self._sources, self._load_model = sources, load_model
        self._keys = {each.id: keys_in(f"{each.source}\n{each.chunk.model_text}") for each in sources.passages}
        self._all_keys = keys_in(question).union(*self._keys.values())
        self._all_terms = sources.terms.union(document_terms(question, sources.language))

    def examine(self, sentence: str, marked: set[int]) -> Findings | None:
        """None for a sentence that only points at a passage."""
        language = self._sources.language
        claim = " ".join(_ASIDE.sub(" ", sentence).split()).replace(" .", ".")
        if not any(map(str.isalnum, claim)):
            return None
        terms = set(query_terms(claim, [language]))
        candidates = self._sources.candidates(terms, marked)
        same = tuple(unit for unit in candidates[0].units if _is_same(unit.quote.text, claim))[:1]
        evidence, scores = Evidence(same, 1) if same else candidates[0], {}
        if language == ENGLISH and not same:
            evidence, inference = self._infer(claim, candidates)
            scores = {"entailed": _logit(inference.entailed), "contradicted": _logit(inference.contradicted)}
        figures, premise = figures_in(claim), evidence.premise
        facts = facts_in(claim, names=language == ENGLISH)
        near = keys_in(premise) | _worked_out(figures, premise)
        in_passages = near.union(*(self._keys[unit.quote.passage.id] for unit in evidence.units))
        anywhere = self._all_keys | _worked_out(figures, self._sources.text)
        absent_facts = [fact for fact in facts if fact.key not in anywhere]
        unbacked_facts = [fact for fact in facts if fact.key not in (near if fact.is_figure else in_passages)]
        passages = "".join(unit.quote.passage.chunk.model_text for unit in evidence.units)
        unbacked_facts += [
            Fact(each.text, each.unit, True, False) for each in figures if has_unstated_currency(each, passages)
        ]
        changed = [figure.text for figure in altered(figures, premise)]
        borrowed = misplaced(claim, evidence.units) if language == ENGLISH else []
        absent, pairs = terms - self._all_terms, list(itertools.pairwise(document_terms(claim, language)))
        scores |= {
            "absent_count": math.log1p(len(absent)),
            "coverage": evidence.coverage,
            "shared_pairs": sum(pair in self._sources.pairs for pair in pairs) / max(len(pairs), 1),
            "absent_facts": float(any(fact.accuses for fact in absent_facts)),
            "faults": float(bool(unbacked_facts or changed or borrowed)),
            "negation_differs": float(bool(_NEGATION.search(claim)) != bool(_NEGATION.search(premise))),
        }
        reports_a_gap = "passage" in sentence.lower() and bool(_ABOUT_THE_PASSAGES.search(sentence))
        words = self._words(claim, absent)
        return Findings(
            claim, evidence, bool(same), absent_facts, unbacked_facts, changed, borrowed, words, reports_a_gap, scores
        )

    def _infer(self, claim: str, candidates: Sequence[Evidence]) -> tuple[Evidence, Inference]:
        """The wider evidence is read only if the narrow one leaves doubt, and wins only by a clear lead."""
        [inference] = self._load_model().infer([(candidates[0].premise, claim)])
        if inference.entailed < _SURE and len(candidates) > 1:
            [wider] = self._load_model().infer([(candidates[1].premise, claim)])
            if wider.entailed > inference.entailed + 0.1:
                return candidates[1], wider
        return candidates[0], inference

    def _words(self, claim: str, terms: set[str]) -> list[str]:
        words = dict.fromkeys(regex.findall(r"\w+", claim))
        return [word for word in words if terms.intersection(document_terms(word, self._sources.language)[:1])]


def _is_same(text: str, claim: str) -> bool:
    return squeeze(text) == squeeze(claim) and _SYMBOL.findall(text) == _SYMBOL.findall(claim)


def _worked_out(figures: list[Figure], source: str) -> set[str]:
    """The keys of the figures that are the source's in another unit, or rounded."""
    stated = figures_in(source) if figures else []
    return set().union(*(keys_in(figure.text) for figure in figures if any(map(figure.agrees_with, stated))))


def _logit(probability: float) -> float:
    bounded = min(max(probability, 1e-3), 1 - 1e-3)
    return math.log(bounded / (1 - bounded))
