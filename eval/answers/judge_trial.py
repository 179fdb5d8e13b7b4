"""Tries a judge on a plainly good and a plainly bad sample of each metric, before its scores are believed."""

import asyncio

from core.background import Progress, silent
from core.errors import LLMError
from eval.answers.judge import Judge, request_for

_LEAST_GAP = 0.5
_GOOD = {
    "user_input": "When does the Harbour Museum open?",
    "retrieved_contexts": ["The Harbour Museum opens at nine in the morning. Tickets are sold at the door."],
    "reference": "The Harbour Museum opens at nine in the morning.",
    "response": "The Harbour Museum opens at nine in the morning.",
}
_OFF_TOPIC = {"retrieved_contexts": ["Tomatoes ripen best in full sun and need watering twice a week."]}
_INVENTED = {"response": "The Harbour Museum burned down last winter and never opens."}
# What spoils the good sample for each metric. The metrics with the fewest calls come first.
_SPOILERS: dict[str, dict[str, str] | dict[str, list[str]]] = {
    "context_precision": _OFF_TOPIC,
    "context_recall": _OFF_TOPIC,
    "answer_relevancy": {"response": "I don't know, and I cannot say anything about that."},
    "faithfulness": _INVENTED,
    "factual_correctness": _INVENTED,
}


def try_judge(judge: Judge, progress: Progress = silent) -> None:
    """Raises LLMError if it is of no use. Only a pass is remembered, since a server may yet be mended."""
    for done, metric in enumerate(_SPOILERS, 1):
        if failure := asyncio.run(_failure(judge, metric)):
            judge.refused[metric] = failure
            if judge.llm.must_pass_all or len(judge.refused) == len(_SPOILERS):
                raise LLMError(f"{failure} Choose a stronger judge.model, or unset it.")
        progress("Trying the judge", done, len(_SPOILERS))


async def _failure(judge: Judge, metric: str) -> str:
    pair = request_for(metric, _GOOD), request_for(metric, {**_GOOD, **_SPOILERS[metric]})
    if judge.cache.get(pair) is None:
        score = judge.scorer()
        try:
            good, bad = [await score(request) for request in pair]
        except LLMError as error:
            if judge.llm.must_pass_all:
                raise
            return f"The judge gave no {metric} in its trial. {error}"
        if good - bad < _LEAST_GAP:
            return (
                f"The judge {judge.llm.name} cannot tell good from bad: its {metric} was {good:.2f} "
                f"for a plainly good sample and {bad:.2f} for a plainly bad one."
            )
        judge.cache.put(pair, good - bad)
    return ""
