"""Ragas's LLM metrics, asked of a judge a few at a time. A score that was once given is not asked for again."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from ragas.metrics.collections import AnswerRelevancy, ContextPrecision, ContextRecall, FactualCorrectness, Faithfulness

from core.background import Progress, silent
from eval.answers.cases import Case, Outcome, Outcomes, Unscored
from eval.answers.judge_llm import JudgeFailure, JudgeLLM
from eval.answers.local_metrics import LocalEmbeddings, within_unit
from eval.answers.score_cache import ScoreCache

CONCURRENT_CALLS = 4
_ERRORS_OF_A_DEAD_JUDGE = 12  # in a row
_INPUTS = {
    "faithfulness": ("user_input", "response", "retrieved_contexts"),
    "answer_relevancy": ("user_input", "response"),
    "context_precision": ("user_input", "reference", "retrieved_contexts"),
    "context_recall": ("user_input", "reference", "retrieved_contexts"),
    "factual_correctness": ("reference", "response"),
}


class Request(NamedTuple):
    metric: str
    inputs: dict[str, Any]


Scorer = Callable[[Request], Awaitable[float]]


def request_for(metric: str, sample: dict[str, Any]) -> Request:
    """Only what the metric reads, so that a new answer to the same passages does not repeat their scores."""
    return Request(metric, {name: sample[name] for name in _INPUTS[metric]})


class Judge:
    def __init__(self, llm: JudgeLLM, embeddings: LocalEmbeddings, home: Path) -> None:
        self.llm, self._embeddings = llm, embeddings
        self.cache = ScoreCache(home / "cache" / "judge", [*llm.identity, version("ragas"), embeddings.name])
        self.refused: dict[str, str] = {}  # the metrics on which it failed its trial, and how
        self.outage = ""  # why it was given up on
        self._first_failures: dict[Unscored, str] = {}
        self._errors_in_a_row = 0

    def scorer(self) -> Scorer:
        """The scorer asks the model each time, and raises JudgeFailure."""
        llm = self.llm
        metrics: dict[str, Any] = {
            "faithfulness": Faithfulness(llm),
            # Ragas's three tries are one prompt, and at temperature 0 one reply.
            "answer_relevancy": AnswerRelevancy(llm, self._embeddings, strictness=1),
            "context_precision": ContextPrecision(llm),
            "context_recall": ContextRecall(llm),
            "factual_correctness": FactualCorrectness(llm),
        }

        async def score(request: Request) -> float:
            value = (await metrics[request.metric].ascore(**request.inputs)).value
            if math.isnan(value):
                raise JudgeFailure(Unscored.JUDGE_NO_SCORE, f"The judge's {request.metric} was not a number.")
            return round(within_unit(value), 6)  # Ragas's guard against division by zero turns 1 into 0.9999999999

        return score

    def score_cases(self, cases: list[Case], progress: Progress = silent) -> list[Outcomes]:
        plans = [{name: step for name, step in _plan(case).items() if name not in self.refused} for case in cases]
        # Questions may share a request, which is then made once.
        requests = {repr(step): step for plan in plans for step in plan.values() if isinstance(step, Request)}
        scored = asyncio.run(self._score_all(requests, progress))
        return [
            {metric: scored[repr(step)] if isinstance(step, Request) else step for metric, step in plan.items()}
            for plan in plans
        ]

    def notes(self) -> list[str]:
        failures = (f"The first “{reason}”: {message}" for reason, message in self._first_failures.items())
        return [*(f"{how} That metric is left out." for how in self.refused.values()), *failures]

    async def _score_all(self, requests: dict[str, Request], progress: Progress) -> dict[str, Outcome]:
        scored: dict[str, Outcome] = {}
        # Prompts of one metric begin alike, and a model reads a beginning that it has just read at no cost.
        waiting = iter(sorted(requests.items(), key=lambda item: item[1].metric))

        async def work(score: Scorer) -> None:
            for key, request in waiting:
                scored[key] = await self._outcome(request, score)
                progress("Judging", len(scored), len(requests))

        score = self.scorer()
        await asyncio.gather(*(work(score) for _ in range(CONCURRENT_CALLS)))
        return scored

    async def _outcome(self, request: Request, score: Scorer) -> Outcome:
        if (known := self.cache.get(request)) is not None:
            return known
        if self.outage:
            return Unscored.JUDGE_DOWN
        try:
            value = await score(request)
        except JudgeFailure as failure:
            self._count(failure)
            return failure.reason
        self._errors_in_a_row = 0
        self.cache.put(request, value)
        return value

    def _count(self, failure: JudgeFailure) -> None:
        self._errors_in_a_row = self._errors_in_a_row + 1 if failure.reason is Unscored.JUDGE_ERROR else 0
        if failure.reason is Unscored.JUDGE_DOWN or self._errors_in_a_row >= _ERRORS_OF_A_DEAD_JUDGE:
            self.outage = f"{failure} Finished scores are kept, so running this again resumes."
        else:
            self._first_failures.setdefault(failure.reason, str(failure))


def _plan(case: Case) -> dict[str, Request | Unscored]:
    sample = {
        "user_input": case.question.text,
        "response": case.claims,
        "retrieved_contexts": case.contexts,
        "reference": next(iter(case.references), ""),
    }
    lacks = {"response": case.lacks_response, "retrieved_contexts": case.lacks_contexts}
    lacks["reference"] = case.lacks_reference
    return {
        metric: next(filter(None, map(lacks.get, inputs)), None) or request_for(metric, sample)
        for metric, inputs in _INPUTS.items()
    }
