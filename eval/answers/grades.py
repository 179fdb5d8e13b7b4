"""Whether an answer is right. Citing the right file is not enough: it must say what the expected answer says."""

import re
from collections.abc import Callable

from answering.check.facts import facts_in, keys_in
from answering.check.figures import figures_in
from answering.units import word_count
from core.models.cross_encoders import Entailment
from core.text.analyzer import telling_stems
from core.text.sentences import sentence_spans
from core.text.words import squeeze
from eval.answers.cases import Case, Grade, Outcome, Unscored

RIGHT_ANSWER_RATE = "right_answer_rate"
_ENTAILED = 0.5
_MOST_WORDS = 0.5  # of the expected answer's
_SHORT = 3  # words, up to which a text is a name or a figure, and says nothing that could be entailed


def grade(case: Case, load_model: Callable[[], Entailment]) -> Grade:
    question, answer = case.question, case.answer
    if not answer.complete:
        return Grade.FAILED
    if question.answerable is False:
        return Grade.RIGHTLY_DECLINED if answer.declined else Grade.WRONG
    if answer.declined:
        return Grade.DECLINED if question.answerable or question.wrong else Grade.UNGRADED
    if question.wrong and squeeze(question.wrong) == squeeze(case.response):
        return Grade.WRONG
    if case.references:
        return Grade.RIGHT if any(says(case, each, load_model) for each in case.references) else Grade.WRONG
    cited = {citation.passage for citation in answer.cited}
    return Grade.WRONG if case.targets and not any(cited & each.chunk_ids for each in case.targets) else Grade.UNGRADED


def as_score(given: Grade) -> Outcome:
    return Unscored.NO_REFERENCE if given is Grade.UNGRADED else float(given in (Grade.RIGHT, Grade.RIGHTLY_DECLINED))


def says(case: Case, reference: str, load_model: Callable[[], Entailment]) -> bool:
    """Code compares figures and words. A model is heard on a whole sentence, which could say the opposite in them."""
    if re.search(rf"(?<![\w.,-]){re.escape(reference.strip(' .'))}(?!\w|[.,]\d)", case.claims, re.IGNORECASE):
        return True
    known = f"{case.response}\n{case.question.text}"
    keys, stated = keys_in(known), figures_in(known)
    codes = (fact.key for fact in facts_in(reference, names=False) if not fact.is_figure)
    figures = figures_in(reference)
    if not keys.issuperset(codes) or not all(any(map(each.agrees_with, stated)) for each in figures):
        return False
    own_figures = figures_in(case.claims)
    for figure in figures:  # the quote may hold the right figure beside the one that the writer picked
        rivals = [each for each in own_figures if figure.unit and each.is_like(figure)]
        if rivals and not any(map(figure.agrees_with, rivals)):
            return False
    terms = telling_stems(reference.split())
    if not (news := terms - telling_stems(case.question.text.split()) or terms):  # such as "No."
        return squeeze(reference) in map(squeeze, case.claims.split())
    share = len(news & (keys_in(case.response) | telling_stems(case.response.split()))) / len(news)
    if word_count(reference) <= _SHORT:
        return share == 1 or bool(figures)
    premises = dict.fromkeys([case.claims, *(case.response[slice(*span)] for span in sentence_spans(case.response))])
    own, *others = load_model().infer([(each, reference) for each in premises])
    is_entailed = max(each.entailed for each in (own, *others)) >= _ENTAILED
    return is_entailed or (share >= _MOST_WORDS and own.contradicted < _ENTAILED)
