"""A judge, in the shape that Ragas takes.

A server is sent what instructor's `Mode.JSON_SCHEMA` sends. Ragas's own adapter guesses parameters from the model's
name, takes a prompt that was cut for whole, and leaves a tracking id in the user's folders even with tracking off.
"""

from abc import abstractmethod
from typing import Any, TypeVar

from anyio import to_thread
from pydantic import BaseModel
from ragas.llms.base import InstructorBaseRagasLLM

from answering.reply import json_object
from core.endpoints import endpoint
from core.errors import LLMError
from core.models.llm import LLM, CutOffError, LLMDownError, Messages
from core.settings import LLMSettings
from eval.answers.cases import Unscored

Shape = TypeVar("Shape", bound=BaseModel)

_ASK_AGAIN = "That is not JSON of the required schema, with 0 or 1 for each verdict. Reply with that JSON alone."
YES_OR_NO = ("verdict", "attributed", "noncommittal")
_REASONS: dict[type[LLMError], Unscored] = {LLMDownError: Unscored.JUDGE_DOWN, CutOffError: Unscored.JUDGE_CUT_OFF}


class JudgeFailure(LLMError):
    def __init__(self, reason: Unscored, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class JudgeLLM(InstructorBaseRagasLLM):
    name: str
    identity: list[str]  # under which its scores are kept
    must_pass_all = True  # of the trial's metrics; else it judges those that it passes
    _who: str

    @abstractmethod
    def complete(self, messages: Messages, shape: type[BaseModel]) -> str:
        """Raises LLMError."""

    def generate(self, prompt: str, response_model: type[Shape]) -> Shape:
        raise NotImplementedError("Ragas's metrics call agenerate.")

    async def agenerate(self, prompt: str, response_model: type[Shape]) -> Shape:
        messages = [{"role": "user", "content": prompt}]
        for _ in range(2):
            reply = await self._reply(messages, response_model)
            try:
                parsed = response_model.model_validate(json_object(reply))
                self._require_verdicts(parsed.model_dump())
                return parsed
            except ValueError:
                messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": _ASK_AGAIN}]
        raise JudgeFailure(
            Unscored.JUDGE_UNPARSEABLE, f"{self._who} did not reply in the JSON asked for. Try a stronger judge.model."
        )

    def _require_verdicts(self, reply: dict[str, Any]) -> None:
        """Ragas would count a verdict of 7, and scores some empty replies as 0."""
        for name, value in reply.items():
            if name in YES_OR_NO and value not in (0, 1):
                raise ValueError(f"{name} is {value}")
            if value == [] or (name == "question" and not value and not reply["noncommittal"]):
                raise JudgeFailure(Unscored.JUDGE_NO_SCORE, f"{self._who} gave no {name}, so there is no score.")
            for item in value if isinstance(value, list) else ():
                if isinstance(item, dict):
                    self._require_verdicts(item)

    async def _reply(self, messages: Messages, shape: type[BaseModel]) -> str:
        try:  # Ctrl-C does not wait for the reply
            return await to_thread.run_sync(self.complete, messages, shape, abandon_on_cancel=True)
        except LLMError as error:
            raise JudgeFailure(_REASONS.get(type(error), Unscored.JUDGE_ERROR), str(error)) from error


class ServedJudge(JudgeLLM):
    def __init__(self, settings: LLMSettings) -> None:
        self._llm = LLM(settings, "judge")
        self.name, self._who = str(settings.model), f"The {self._llm.who}"
        self.identity = [self.name, endpoint(settings)[0]]

    def complete(self, messages: Messages, shape: type[BaseModel]) -> str:
        """The prompt holds the schema too, for a server that refuses `response_format`."""
        schema = {"type": "json_schema", "json_schema": {"name": shape.__name__, "schema": shape.model_json_schema()}}
        return self._llm.complete(messages, response_format=schema)
