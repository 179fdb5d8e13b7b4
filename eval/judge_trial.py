"""Tries a judge on a plainly good and a plainly bad sample of each metric, before its scores are believed."""

import asyncio

from core.errors import LLMError
from core.progress import Progress, silent
from eval.judge import Judge, request_for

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
    """Raises LLMError at the first failure. Only a pass is remembered, since the server may yet be mended."""
    asyncio.run(_try(judge, progress))


async def _try(judge: Judge, progress: Progress) -> None:
    score = judge.scorer()
    for done, (metric, spoiler) in enumerate(_SPOILERS.items(), 1):
        pair = request_for(metric, _GOOD), request_for(metric, {**_GOOD, **spoiler})
        if judge.cache.get(pair) is None:
            good, bad = [await score(request) for request in pair]
            if good - bad < _LEAST_GAP:
                raise LLMError(
                    f"The judge {judge.settings.model} cannot tell good from bad: its {metric} was {good:.2f} "
                    f"for a plainly good sample and {bad:.2f} for a plainly bad one. "
                    "Choose a stronger judge.model, or unset it."
                )
            judge.cache.put(pair, good - bad)
        progress("Trying the judge", done, len(_SPOILERS))
