"""The built-in model as Ragas's judge. It can write nothing but the JSON that is asked for."""

from typing import Any

from pydantic import BaseModel

from core.background import Progress
from core.errors import LLMError
from core.models.llm import CutOffError, Messages
from eval.answers.judge_llm import YES_OR_NO, JudgeLLM
from quoth import Quoth

_LONGEST_REPLY = 700  # tokens
_LONGEST_TEXT = 400  # characters


class BuiltInJudge(JudgeLLM):
    must_pass_all = False
    _who = "The built-in model"

    def __init__(self, quoth: Quoth, progress: Progress) -> None:
        self._built_in = quoth.home.models.built_in()
        if not (folder := self._built_in.fetch(progress)):
            raise LLMError(self._built_in.absence)
        self.name = self._built_in.name
        self.identity = [self.name, folder.name]

    def complete(self, messages: Messages, shape: type[BaseModel]) -> str:
        with self._built_in.turn() as model:
            if not model:
                raise LLMError(self._built_in.absence)
            if reply := model.write_json(messages, _narrowed(shape.model_json_schema()), _LONGEST_REPLY):
                return reply
        raise CutOffError(f"{self._who} did not come to the end of its reply.")


def _narrowed(schema: dict[str, Any]) -> dict[str, Any]:
    """Ragas's schemas allow any whole number as a verdict, an empty list, more fields, and a reason without end."""
    for shape in (schema, *schema.get("$defs", {}).values()):
        shape["additionalProperties"] = False
        for name, field in shape["properties"].items():
            limits = {"string": {"maxLength": _LONGEST_TEXT}, "array": {"minItems": 1}}
            field.update({"enum": [0, 1]} if name in YES_OR_NO else limits.get(field.get("type"), {}))
    return schema
