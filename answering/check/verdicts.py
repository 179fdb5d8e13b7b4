"""Findings to a verdict. Small models are much better at confirming than at accusing, hence three values."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from answering.answer import Verdict
from answering.check.findings import Findings

FIT_FILE = Path(__file__).with_name("fit.json")  # written by `python -m benchmarks.checker --only fit`


@dataclass(frozen=True)
class Risk:
    """A logistic model of one way to be wrong, and its two thresholds."""

    weights: dict[str, float]
    bias: float
    supported_below: float = 0
    unsupported_above: float = 1

    def chance(self, findings: Findings) -> float:
        total = self.bias + sum(weight * findings.scores[name] for name, weight in self.weights.items())
        return 1 / (1 + math.exp(-total))


class Fit(NamedTuple):
    invented: Risk  # the passages do not speak of it
    distorted: Risk  # they do, and a detail differs


@cache
def stored_fits() -> list[Fit]:
    """One for each set of models that may have been heard, the fullest first."""
    return [Fit(*(Risk(**fit[name]) for name in Fit._fields)) for fit in json.loads(FIT_FILE.read_text())]


def decide(findings: Findings, fits: Sequence[Fit] = ()) -> tuple[Verdict, str]:
    """The verdict, and for `unsupported` the evidence against the sentence."""
    if findings.is_verbatim:
        return Verdict.SUPPORTED, ""
    if findings.reports_a_gap:
        return Verdict.UNVERIFIED, ""
    fault, heard = _fault(findings), findings.scores.keys()
    usable = [fit for fit in fits or stored_fits() if all(risk.weights.keys() <= heard for risk in fit)]
    fit = next(iter(usable), None)
    # What is confirmed without the built-in model stays so, which spares asking it.
    confirming = (each for each in usable if each is fit or "judged" not in each.distorted.weights)
    is_confirmed = any(all(risk.chance(findings) < risk.supported_below for risk in each) for each in confirming)
    if is_confirmed and findings.is_faultless:
        return Verdict.SUPPORTED, ""
    if fault and (findings.altered or not is_confirmed):
        return Verdict.UNSUPPORTED, fault
    if fit and findings.absent_words and fit.invented.chance(findings) > fit.invented.unsupported_above:
        return Verdict.UNSUPPORTED, f"No passage speaks of {_listed(findings.absent_words[:6])}."
    if fit and fit.distorted.chance(findings) > fit.distorted.unsupported_above:
        return Verdict.UNSUPPORTED, "The cited words say otherwise."
    return Verdict.UNVERIFIED, ""


def _fault(findings: Findings) -> str:
    if absent := [fact.text for fact in findings.absent_facts if fact.accuses]:
        return f"No passage has {_listed(absent)}."
    if findings.altered:
        return f"The cited words have another sign, unit or limit than {_listed(findings.altered)}."
    return f"The cited words have {_listed(findings.misplaced)} of something else." if findings.misplaced else ""


def _listed(words: list[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)
