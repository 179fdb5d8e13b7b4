"""What the labels alone tell of an answer: whether it cites the right places, and declines when it should."""

from eval.answers.cases import Case, Outcome, Outcomes, Unscored

CITED_ANSWER_RATE = "cited_answer_rate"


def score_against_labels(case: Case) -> Outcomes:
    cited = {citation.passage for citation in case.answer.cited}
    met = [target for target in case.targets if cited & target.chunk_ids]
    right = {chunk_id for target in met for chunk_id in cited & target.chunk_ids}
    lack = case.lacks_labels or case.lacks_response
    return {
        # The one mean in which a decline is a miss, so that declining more can only lower it.
        CITED_ANSWER_RATE: 0.0 if lack is Unscored.DECLINED else lack or float(bool(met)),
        "citation_precision": lack or (len(right) / len(cited) if cited else Unscored.NO_CITATIONS),
        "citation_recall": lack or len(met) / len(case.targets),
        "right_decline_rate": _declined(case, answerable=False),
        "wrong_decline_rate": _declined(case, answerable=True),
        "complete_rate": float(case.answer.complete),  # failures enter no other mean, so a gate needs this one
    }


def _declined(case: Case, *, answerable: bool) -> Outcome:
    if case.question.answerable is None:
        return Unscored.NO_LABELS
    if case.question.answerable != answerable:
        return Unscored.ANSWERABLE if case.question.answerable else Unscored.UNANSWERABLE
    return float(case.answer.declined) if case.answer.complete else Unscored.WRITER_FAILED
