"""Metrics in plain words. Their keys stay as Ragas and trec_eval have them."""

_NAMES = {
    "right_answer_rate": "Right, or rightly declined",
    "cited_answer_rate": "Cites the right place",
    "matched_answer_rate": "Has the expected words, declines included",
    "citation_precision": "Citations that are right",
    "citation_recall": "Right places that are cited",
    "right_decline_rate": "Declines when it should",
    "wrong_decline_rate": "Declines when it should not",
    "complete_rate": "Not cut off",
    "id_based_context_precision": "Passages read that are right",
    "id_based_context_recall": "Right passages that are read",
    "string_present": "Has the expected words",
    "semantic_similarity": "Close to the expected answer",
    "faithfulness_by_entailment": "Backed by its passages",
    "faithfulness": "Judge: backed by its passages",
    "answer_relevancy": "Judge: speaks to the question",
    "context_precision": "Judge: useful passages first",
    "context_recall": "Judge: passages hold the answer",
    "factual_correctness": "Judge: has the expected facts",
    "ndcg": "Right passages come first",
}


def plain_name(metric: str) -> str:
    return _NAMES.get(metric.partition("@")[0], metric)
