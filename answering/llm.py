"""Streams a reply from any OpenAI-compatible server, and says plainly what went wrong."""

from collections.abc import Iterator
from typing import Any

from core.endpoints import endpoint, host, refusal, without_key
from core.errors import LLMError
from core.settings import LLMSettings

_RETRIES = 2  # the client's own, with back-off, for a 429, a 5xx or a time-out before the reply begins
_SMALLEST_WINDOW = 512

Messages = list[dict[str, str]]


def client_options(settings: LLMSettings) -> dict[str, Any]:
    address, key = endpoint(settings)
    return {"base_url": address, "api_key": key, "timeout": settings.timeout, "max_retries": _RETRIES}


class LLM:
    def __init__(self, settings: LLMSettings) -> None:
        import openai

        self.settings = settings
        self._host = host(settings)
        self._client = openai.OpenAI(**client_options(settings))
        self._options: dict[str, Any] = {
            "temperature": 0,
            "max_tokens": settings.max_tokens,  # Ollama ignores its newer name
            "stream_options": {"include_usage": True},
        }

    def stream(self, messages: Messages) -> Iterator[str]:
        """The reply in pieces. After the last of them, raises if the reply is not whole."""
        import httpx2
        import openai

        finish_reason, prompt_tokens = None, 0
        try:
            with self._begin(messages) as chunks:
                for chunk in chunks:
                    prompt_tokens = getattr(chunk.usage, "prompt_tokens", None) or prompt_tokens
                    for choice in chunk.choices or ():
                        finish_reason = choice.finish_reason or finish_reason
                        if choice.delta and choice.delta.content:
                            yield choice.delta.content
        except (openai.APITimeoutError, httpx2.TimeoutException) as error:
            raise LLMError(
                f"The LLM at {self._host} was silent for {self.settings.timeout:g} seconds. "
                "Try again, or raise llm.timeout."
            ) from error
        except openai.APIStatusError as error:
            remedy = "Check the server's log, llm.model and llm.context_tokens."
            raise LLMError(f"The LLM at {self._host} {refusal(error, self._client.api_key, 'llm', remedy)}") from error
        except (openai.APIConnectionError, httpx2.TransportError) as error:
            raise LLMError(
                f"Cannot reach the LLM at {self._host}. Start it, check llm.base_url, or unset llm.model to "
                "have Quoth quote instead."
            ) from error
        except (openai.APIError, ValueError) as error:
            cause = without_key(error, self._client.api_key)
            raise LLMError(f"The LLM at {self._host} failed: {cause}. Try again.") from error
        self._require_whole(finish_reason, prompt_tokens, messages)

    def _begin(self, messages: Any) -> Any:
        """A parameter that the server refuses is left out from then on."""
        import openai

        while True:
            options = dict(self._options)
            try:
                return self._client.chat.completions.create(
                    model=str(self.settings.model), messages=messages, stream=True, **options
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                refused = next((name for name in options if name in str(error)), None)
                if refused is None:
                    raise
                value = options.pop(refused)
                self._options = options | ({"max_completion_tokens": value} if refused == "max_tokens" else {})

    def _require_whole(self, finish_reason: str | None, prompt_tokens: int, messages: Messages) -> None:
        if finish_reason is None:  # the client raises nothing for this
            raise LLMError(f"The reply from {self._host} broke off. Try again, and check llm.base_url.")
        if finish_reason == "length":
            raise LLMError("The answer reached its length limit. Raise llm.max_tokens, or ask for less.")
        if finish_reason == "content_filter":
            raise LLMError(f"The content filter at {self._host} stopped the answer. Ask in other words.")
        if was_cut(messages, prompt_tokens) or 0 <= self.settings.context_tokens - prompt_tokens <= 1:
            raise LLMError(
                f"The server read only {prompt_tokens} tokens of the prompt, so this answer may miss evidence. "
                "Set llm.context_tokens to less than the server's window, or give it a larger one."
            )


def was_cut(messages: Messages, prompt_tokens: int) -> bool:
    """Ollama drops the start of a long prompt and answers 200.

    The only sign is a count at its window, a power of two, for a text that would make more tokens than that.
    """
    window = 1 << max(prompt_tokens - 1, _SMALLEST_WINDOW - 1).bit_length()
    return window - prompt_tokens <= 1 and estimate_tokens(messages) > window


def estimate_tokens(messages: Messages) -> int:
    """On the high side for prose in any script. Many tokenizers spend a token on each digit."""
    texts = [message["content"] for message in messages]
    return sum(len(text.encode()) // 3 + sum(map(str.isdigit, text)) * 2 // 3 + 8 for text in texts)
