"""The one client of OpenAI-compatible servers, for the writer and the judge. It says plainly what went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from core.endpoints import endpoint, host, refusal, without_key
from core.errors import LLMError
from core.settings import LLMSettings

_RETRIES = 2  # the client's own, with back-off, for a 429, a 5xx or a time-out before the reply begins
_SMALLEST_WINDOW = 512

Messages = list[dict[str, str]]


class LLMDownError(LLMError):
    """The next call would fail as well."""


class CutOffError(LLMError):
    """The prompt or the reply did not fit."""


class LLM:
    def __init__(self, settings: LLMSettings, section: Literal["llm", "judge"] = "llm") -> None:
        """`section` is that of `settings`, for messages."""
        import openai

        self.settings, self._section = settings, section
        self.who = f"{'LLM' if section == 'llm' else 'judge'} at {host(settings)}"
        address, key = endpoint(settings)
        self._client = openai.OpenAI(base_url=address, api_key=key, timeout=settings.timeout, max_retries=_RETRIES)
        self._refused: set[str] = set()

    def stream(self, messages: Messages) -> Iterator[str]:
        """The reply in pieces. After the last of them, raises if the reply is not whole."""
        finish_reason, prompt_tokens = None, 0
        with self._explained(), self._send(messages, True, stream_options={"include_usage": True}) as chunks:
            for chunk in chunks:
                prompt_tokens = getattr(chunk.usage, "prompt_tokens", None) or prompt_tokens
                for choice in chunk.choices or ():
                    finish_reason = choice.finish_reason or finish_reason
                    if choice.delta and choice.delta.content:
                        yield choice.delta.content
        if finish_reason is None:  # the client raises nothing for this
            raise LLMError(f"The reply of the {self.who} broke off. Try again, and check {self._section}.base_url.")
        self._require_whole(finish_reason, prompt_tokens, messages)

    def complete(self, messages: Messages, **options: Any) -> str:
        with self._explained():
            completion = self._send(messages, False, **options)
        try:
            choice = completion.choices[0]
            text, prompt_tokens = choice.message.content or "", getattr(completion.usage, "prompt_tokens", None)
        except (AttributeError, LookupError, TypeError) as error:
            raise LLMError(f"The {self.who} did not send a chat completion. Check {self._section}.base_url.") from error
        self._require_whole(choice.finish_reason, prompt_tokens or 0, messages)
        return text

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import httpx2
        import openai

        section, key = self._section, self._client.api_key
        try:
            yield
        except (openai.APITimeoutError, httpx2.TimeoutException) as error:
            silence = f"The {self.who} was silent for {self.settings.timeout:g} seconds."
            raise LLMError(f"{silence} Try again, or raise {section}.timeout.") from error
        except openai.APIStatusError as error:
            remedy = f"Check the server's log, {section}.model and {section}.context_tokens."
            kind = LLMDownError if error.status_code in (401, 403, 404) else LLMError
            raise kind(f"The {self.who} {refusal(error, key, section, remedy)}") from error
        except (openai.APIConnectionError, httpx2.TransportError) as error:
            remedy = f"Start it, check {section}.base_url, or unset {section}.model."
            raise LLMDownError(f"Cannot reach the {self.who}. {remedy}") from error
        except (openai.APIError, ValueError) as error:
            raise LLMError(f"The {self.who} failed: {without_key(error, key)}. Try again.") from error

    def _send(self, messages: Any, stream: bool, **options: Any) -> Any:
        """A parameter that the server refuses is left out from then on."""
        import openai

        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"  # Ollama needs the old
            wanted = options | {"temperature": 0, limit: self.settings.max_tokens}
            sent: dict[str, Any] = {name: value for name, value in wanted.items() if name not in self._refused}
            try:
                return self._client.chat.completions.create(
                    model=str(self.settings.model), messages=messages, stream=stream, **sent
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if not (refused := next((name for name in sent if name in str(error)), None)):
                    raise
                self._refused.add(refused)

    def _require_whole(self, finish_reason: str | None, prompt_tokens: int, messages: Messages) -> None:
        if finish_reason == "length":
            raise CutOffError(f"The {self.who} reached its length limit. Raise {self._section}.max_tokens.")
        if finish_reason == "content_filter":
            raise LLMError(f"The content filter of the {self.who} stopped the reply. Ask in other words.")
        if _was_cut(messages, prompt_tokens) or 0 <= self.settings.context_tokens - prompt_tokens <= 1:
            raise CutOffError(
                f"The {self.who} read only {prompt_tokens} tokens of the prompt, so it may have missed evidence. "
                f"Give it a larger window, or set {self._section}.context_tokens to less than its present one."
            )


def _was_cut(messages: Messages, prompt_tokens: int) -> bool:
    """Ollama drops the start of a long prompt and answers 200.

    The only sign is a count at its window, a power of two, for a text that would make more tokens than that.
    """
    window = 1 << max(prompt_tokens - 1, _SMALLEST_WINDOW - 1).bit_length()
    return window - prompt_tokens <= 1 and estimate_tokens(messages) > window


def estimate_tokens(messages: Messages) -> int:
    """On the high side for prose in any script. Many tokenizers spend a token on each digit."""
    texts = [message["content"] for message in messages]
    return sum(len(text.encode()) // 3 + sum(map(str.isdigit, text)) * 2 // 3 + 8 for text in texts)
