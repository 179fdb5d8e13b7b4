"""Findings to a verdict. A small checker is much better at confirming than at accusing, hence three values."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from answering.answer import Verdict
from answering.check.findings import Findings

FIT_FILE = Path(__file__).with_name("fit.json")  # written by `python -m benchmarks.checker --only fit`

_CONTRADICTED, _SAME_SUBJECT = 0.95, 0.6
_UNDISPUTED, _DISPUTED, _LIKELY, _SURE = 0.02, 0.5, 0.5, 0.9


@dataclass(frozen=True)
class Fit:
    """A logistic model of the chance that a sentence is unsupported, and where its two lines are drawn."""

    weights: dict[str, float]
    bias: float
    supported_below: float
    unsupported_above: float

    def doubt(self, findings: Findings) -> float:
        total = self.bias + sum(weight * findings.features[name] for name, weight in self.weights.items())
        return 1 / (1 + math.exp(-total))


@cache
def stored_fit() -> Fit:
    return Fit(**json.loads(FIT_FILE.read_text()))


def decide(findings: Findings, fit: Fit) -> tuple[Verdict, str]:
    """The verdict, and for `unsupported` the evidence against the sentence."""
    if findings.is_verbatim:
        return Verdict.SUPPORTED, ""
    if findings.reports_a_gap:
        return Verdict.UNVERIFIED, ""
    if absent := [fact.text for fact in findings.absent_facts if fact.accuses]:
        return Verdict.UNSUPPORTED, f"No passage has {_listed(absent)}."
    inference = findings.inference
    if inference is None:
        return Verdict.UNVERIFIED, ""
    doubt = fit.doubt(findings)
    # Words alone can never confirm a changed figure, a turned "not", or another word in the same frame.
    reworded = findings.absent_words or (findings.unbacked_words and inference.contradicted > _UNDISPUTED)
    needed = _SURE if findings.negation_differs else _LIKELY if reworded else 0
    is_clean = not findings.unbacked_facts and inference.contradicted < _DISPUTED and inference.entailed >= needed
    if is_clean and doubt < fit.supported_below:
        return Verdict.SUPPORTED, ""
    # A figure may have been borrowed from a second sentence that is about something else.
    borrowed = findings.has_figures and len(findings.evidence.units) > 1
    differs = findings.unbacked_facts or findings.negation_differs or borrowed
    if differs and inference.contradicted > _CONTRADICTED and findings.evidence.coverage > _SAME_SUBJECT:
        return Verdict.UNSUPPORTED, "The cited words say otherwise."
    if doubt > fit.unsupported_above and findings.absent_words:
        return Verdict.UNSUPPORTED, f"No passage speaks of {_listed(findings.absent_words[:6])}."
    return Verdict.UNVERIFIED, ""


def _listed(words: list[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)
