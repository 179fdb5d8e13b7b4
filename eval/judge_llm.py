"""The judge's server, in the shape that Ragas takes.

It sends what instructor's `Mode.JSON_SCHEMA` sends. Ragas's own adapter guesses parameters from the model's name,
takes a prompt that was cut for whole, and leaves a tracking id in the user's folders even with tracking off.
"""

from typing import Any, TypeVar

import openai
from pydantic import BaseModel
from ragas.llms.base import InstructorBaseRagasLLM

from answering.llm import Messages, client_options, was_cut
from core.endpoints import host, refusal
from core.errors import LLMError
from core.settings import LLMSettings
from eval.answer_cases import Unscored
from eval.json_reply import json_object

Shape = TypeVar("Shape", bound=BaseModel)

_ASK_AGAIN = "That is not JSON of the required schema, with 0 or 1 for each verdict. Reply with that JSON alone."
_YES_OR_NO = ("verdict", "attributed", "noncommittal")


class JudgeFailure(LLMError):
    def __init__(self, reason: Unscored, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class JudgeLLM(InstructorBaseRagasLLM):
    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        self._who = f"The judge at {host(settings)}"
        self._client = openai.AsyncOpenAI(**client_options(settings))
        self._options: dict[str, Any] = {"temperature": 0, "max_tokens": settings.max_tokens}

    async def close(self) -> None:
        await self._client.close()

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
            if name in _YES_OR_NO and value not in (0, 1):
                raise ValueError(f"{name} is {value}")
            if value == [] or (name == "question" and not value and not reply["noncommittal"]):
                raise JudgeFailure(Unscored.JUDGE_NO_SCORE, f"{self._who} gave no {name}, so there is no score.")
            for item in value if isinstance(value, list) else ():
                if isinstance(item, dict):
                    self._require_verdicts(item)

    async def _reply(self, messages: Messages, shape: type[BaseModel]) -> str:
        try:
            completion = await self._complete(messages, shape)
            choice = completion.choices[0]
            text, prompt_tokens = choice.message.content or "", getattr(completion.usage, "prompt_tokens", None)
        except openai.APITimeoutError as error:
            silent = f"{self._who} was silent for {self._settings.timeout:g} seconds. Raise judge.timeout."
            raise JudgeFailure(Unscored.JUDGE_ERROR, silent) from error
        except openai.APIConnectionError as error:
            away = f"{self._who} cannot be reached. Start it, check judge.base_url, or unset judge.model."
            raise JudgeFailure(Unscored.JUDGE_DOWN, away) from error
        except openai.APIStatusError as error:
            reason = Unscored.JUDGE_DOWN if error.status_code in (401, 403, 404) else Unscored.JUDGE_ERROR
            raise JudgeFailure(reason, f"{self._who} {refusal(error, self._client.api_key, 'judge')}") from error
        except (openai.APIError, ValueError, AttributeError, LookupError, TypeError) as error:
            strange = f"{self._who} did not send a chat completion. Check judge.base_url."
            raise JudgeFailure(Unscored.JUDGE_ERROR, strange) from error
        if choice.finish_reason == "length":
            raise JudgeFailure(Unscored.JUDGE_CUT_OFF, f"{self._who} reached its length limit. Raise judge.max_tokens.")
        if was_cut(messages, prompt_tokens or 0):
            cut = f"{self._who} read only {prompt_tokens} tokens of the prompt. Give it a larger window."
            raise JudgeFailure(Unscored.JUDGE_CUT_OFF, cut)
        return text

    async def _complete(self, messages: Any, shape: type[BaseModel]) -> Any:
        """A parameter that the server refuses is left out from then on. The prompt holds the schema too."""
        schema = {"type": "json_schema", "json_schema": {"name": shape.__name__, "schema": shape.model_json_schema()}}
        while True:
            options = {"response_format": schema} | self._options
            sent: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
            try:
                return await self._client.chat.completions.create(
                    model=str(self._settings.model), messages=messages, **sent
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                refused = next((name for name in sent if name in str(error)), None)
                if refused is None:
                    raise
                self._options[refused] = None
                if refused == "max_tokens":
                    self._options.setdefault("max_completion_tokens", self._settings.max_tokens)
