"""Whether to answer: the scores from which the chance that an answer is right is estimated."""

from collections.abc import Sequence
from statistics import fmean

from answering.check.facts import facts_in, keys_in
from answering.gather import Candidate
from answering.quoting import Excerpt
from core.text.language import ENGLISH

_RIVALS = 5
_CLEAR_LEAD = 8  # in merit; in a small collection any passage on the subject leads by more


def quote_scores(question: str, excerpt: Excerpt, rivals: Sequence[Candidate]) -> dict[str, float]:
    """The scores that need no language model. `rivals` are the passages that were found, best first."""
    own = excerpt.candidate
    whole = f"{excerpt.best.topic}: {' '.join(unit.plain for unit in excerpt.units)}"
    merits = [each.merit for each in rivals if each is not own][:_RIVALS]
    return {
        "answerhood": max(own.scope.answerhood(own.query, [whole, excerpt.best.described], own.passage.language)),
        "lead": min(own.merit - fmean(merits), _CLEAR_LEAD) if merits else 0,
        "names_missing": names_missing(question, excerpt),
    }


def names_missing(question: str, excerpt: Excerpt) -> float:
    """1 if the question has a name or a code that the quoted passages lack. Models answer for its nearest kin."""
    passages = {unit.quote.passage.id: unit.quote.passage for unit in excerpt.units}.values()
    held = keys_in("\n".join(f"{each.source}\n{each.chunk.model_text}" for each in passages))
    asked = facts_in(question, names=excerpt.candidate.passage.language == ENGLISH and not question.istitle())
    names = [fact for fact in asked if not fact.is_figure and not (fact.text.isupper() and fact.text.isalpha())]
    return float(any(name.key not in held for name in names))  # an acronym, such as IP, is mostly a common noun
