"""Faithfulness without a judge: the share of an answer's claims that the local entailment model confirms."""

from collections.abc import Callable
from statistics import fmean

from answering.answer import Sentence
from core.models.cross_encoders import Entailment
from eval.answers.cases import Case, Outcome, Unscored

FAITHFULNESS_BY_ENTAILMENT = "faithfulness_by_entailment"
_CONFIRMED = 0.5


def faithfulness_by_entailment(case: Case, load_model: Callable[[], Entailment]) -> Outcome:
    """The model is loaded only for a written claim, so a run of quoted answers never fetches it."""
    if lack := case.lacks_response:
        return lack
    claims = [sentence for sentence in case.answer.sentences if sentence.verdict]
    written = [claim for claim in claims if claim.verdict and claim.verdict.is_written]
    if not written:
        return Unscored.QUOTED if claims else Unscored.NO_CLAIMS
    model = load_model()
    return fmean(_is_entailed(model, claim, case) for claim in written)


def _is_entailed(model: Entailment, claim: Sentence, case: Case) -> bool:
    """The cited words come first: they are short, and usually settle it."""
    premises = filter(None, [" ".join(case.answer.cited[n - 1].text for n in claim.citations), *case.contexts])
    return any(model.infer([(premise, claim.text)])[0].entailed >= _CONFIRMED for premise in premises)
