"""Everything that can be observed about one claim and the passages, before any verdict."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

from answering.check.evidence import Evidence, Sources
from answering.check.facts import Fact, facts_in, keys_in
from core.models.entailment import Entailment, Inference
from core.text.analyzer import document_terms, query_terms
from core.text.language import ENGLISH
from core.text.matching import squeeze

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
# What a writer adds to link sentences. No source needs to have said it.
_LINKING = frozenset(
    document_terms(
        "additionally addition additional again although another answer based because both during each either "
        "especially etc even example finally following further general generally given hence here however important "
        "include including information instance just like mainly meanwhile mentioned next note noting once one other "
        "otherwise overall particularly passage please provide question specifically state suggest summary therefore "
        "through thus typically until use using usually various well whereas whether while worth"
    )
)
_SURE = 0.9


@dataclass(frozen=True)
class Findings:
    evidence: Evidence
    is_verbatim: bool
    inference: Inference | None  # None where the model does not know the language
    absent_facts: list[Fact]  # from every passage and the question
    unbacked_facts: list[Fact]  # from the evidence
    absent_words: list[str]
    unbacked_words: list[str]
    negation_differs: bool
    has_figures: bool
    reports_a_gap: bool  # it says what the passages lack, so their lacking its words is no evidence against it
    features: dict[str, float]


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
        same = [unit for unit in candidates[0].units if squeeze(unit.quote.text) == squeeze(claim)]
        evidence, inference = candidates[0], None
        if language == ENGLISH:
            evidence, inference = self._infer(claim, candidates) if not same else (evidence, Inference(1, 0))
        facts = facts_in(claim, names=language == ENGLISH)
        near = keys_in(evidence.premise)
        in_passages = near.union(*(self._keys[unit.quote.passage.id] for unit in evidence.units))
        absent_facts = [fact for fact in facts if fact.key not in self._all_keys]
        unbacked_facts = [fact for fact in facts if fact.key not in (near if fact.is_figure else in_passages)]
        absent = terms - self._all_terms - _LINKING
        pairs = list(itertools.pairwise(document_terms(claim, language)))
        features = {
            "entailed": _logit(inference.entailed) if inference else 0.0,
            "absent_count": math.log1p(len(absent)),
            "shared_pairs": sum(pair in self._sources.pairs for pair in pairs) / max(len(pairs), 1),
            "absent_facts": float(bool(absent_facts)),
        }
        return Findings(
            evidence,
            bool(same) and not unbacked_facts,
            inference,
            absent_facts,
            unbacked_facts,
            self._words(claim, absent),
            self._words(claim, terms.difference(document_terms(evidence.premise, language), _LINKING)),
            bool(_NEGATION.search(claim)) != bool(_NEGATION.search(evidence.premise)),
            any(fact.is_figure for fact in facts),
            "passage" in sentence.lower() and bool(_ABOUT_THE_PASSAGES.search(sentence)),
            features,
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


def _logit(probability: float) -> float:
    bounded = min(max(probability, 1e-3), 1 - 1e-3)
    return math.log(bounded / (1 - bounded))
