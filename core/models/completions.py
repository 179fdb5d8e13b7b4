"""A chat completion, or one chunk of it, in the forms that servers really send."""

from typing import Any

from pydantic import BaseModel


class _Content(BaseModel):
    content: Any = None

    @property
    def text(self) -> str:
        """Mistral sends a list of parts, of which some are its reasoning."""
        if not isinstance(self.content, list):
            return self.content if isinstance(self.content, str) else ""
        parts = (part for part in self.content if isinstance(part, dict) and part.get("type", "text") == "text")
        return "".join(str(part.get("text") or "") for part in parts)


class _Choice(BaseModel):
    delta: _Content | None = None
    message: _Content | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: float | None = None
    total_tokens: float | None = None


class Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None

    @property
    def text(self) -> str:
        return "".join(content.text for each in self.choices or () if (content := each.delta or each.message))

    @property
    def finish_reason(self) -> str:
        return next((each.finish_reason for each in self.choices or () if each.finish_reason), "")

    @property
    def prompt_tokens(self) -> int:
        return int(self.usage.prompt_tokens or 0) if self.usage else 0

    @property
    def spent_tokens(self) -> int:
        """On the reply and on reasoning, which Gemini leaves out of `completion_tokens`. 0 if it is not told."""
        return max(int(self.usage.total_tokens or 0) - self.prompt_tokens, 0) if self.usage else 0
