"""The one client of OpenAI-compatible servers, for the writer and the judge. It says plainly what went wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ValidationError

from core.endpoints import client_options, endpoint, host, lack, refusal, without_key
from core.errors import LLMError
from core.models.completions import Completion
from core.models.llm_transport import exchange
from core.settings import LLMSettings

_SMALLEST_WINDOW = 512
_ROOM_TO_REASON = 16_384  # tokens
_SMALLEST_LIMIT = 64  # tokens, down to which a limit that is too large is halved
_LEAST_TRUE_SHARE = 0.7  # of `estimate_tokens`
_NEARLY_ALL = 0.9  # of a limit
_LIMITS = ("max_tokens", "max_completion_tokens")
_CUT_ENDS = ("length", "max_tokens")
_NORMAL_ENDS = {"stop", "complete", "end_turn", "eos", "eos_token", "stop_sequence"}
_REASONING = re.compile(r"<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_NO_SUCH_PARAMETER = re.compile(r"unsupported|unknown|unrecogni[sz]ed|not (?:support|permitted)", re.IGNORECASE)
_COUNT_OF_TOKENS = re.compile(r"(?<![\w-])\d{4,}(?![\w-])")

Messages = list[dict[str, str]]


class LLMDownError(LLMError):
    """The next call would fail as well."""


class CutOffError(LLMError):
    """The prompt or the reply did not fit."""


class CrowdedOutError(CutOffError):
    """Reasoning left too little room for a reply that had begun. The next call has more."""


@dataclass
class _Habits:
    """What has been learnt of one model on one server."""

    refused: set[str] = field(default_factory=set)
    reasons: bool = False


@dataclass
class _Ending:
    text: str = ""
    finish_reason: str = ""
    prompt_tokens: int = 0
    spent_tokens: int = 0
    wanted: int = 0  # as the limit
    limit: int = 0  # that the server took

    @property
    def answer(self) -> str:
        return _REASONING.sub("", self.text).strip()

    @property
    def was_crowded_out(self) -> bool:
        """Whether the limit was spent on more than the answer. A full window ends a reply too, but sooner."""
        if self.finish_reason.lower() not in _CUT_ENDS:
            return False
        shown, written = (estimate_tokens([{"content": text}]) for text in (self.answer, self.text))
        return not self.answer or shown < _NEARLY_ALL * self.limit <= (self.spent_tokens or written)


_habits: dict[tuple[str, str | None], _Habits] = defaultdict(_Habits)


class LLM:
    def __init__(self, settings: LLMSettings, section: Literal["llm", "judge"] = "llm") -> None:
        """`section` is that of `settings`, for messages."""
        self.settings, self._section = settings, section
        self.who = f"{'LLM' if section == 'llm' else 'judge'} at {host(settings)}"
        address, self._key = endpoint(settings)
        self._habits = _habits[address, settings.model]

    def stream(self, messages: Messages) -> Iterator[str]:
        """The reply in pieces. After the last of them, raises if the reply is not whole."""
        ending = _Ending()
        yield from self._reply(messages, {"stream_options": {"include_usage": True}, "stream": True}, ending)
        if self._needs_more_room(ending):
            if ending.answer:  # the caller has it, and another try may say something else
                raise CrowdedOutError(f"The {self.who} spent its length limit on reasoning. Ask again.")
            yield from self.stream(messages)
        else:
            self._require_whole(ending, messages)

    def text(self, messages: Messages) -> str:
        """The whole reply. It is streamed, so the time-out is for a silence."""
        with suppress(CrowdedOutError):
            return "".join(self.stream(messages))
        return "".join(self.stream(messages))

    def complete(self, messages: Messages, **options: Any) -> str:
        window, tokens = self.settings.context_tokens, _LEAST_TRUE_SHARE * estimate_tokens(messages)
        if tokens > window and "context_tokens" in self.settings.model_fields_set:
            raise CutOffError(
                f"The prompt does not fit the window of the {self.who}. Raise {self._section}.context_tokens."
            )
        ending = _Ending()
        list(self._reply(messages, options, ending))
        if self._needs_more_room(ending):
            return self.complete(messages, **options)
        self._require_whole(ending, messages)
        return ending.text

    def _reply(self, messages: Messages, options: dict[str, Any], ending: _Ending) -> Iterator[str]:
        held = ""  # the first half of a surrogate pair
        with self._explained():
            for is_streamed, batch in self._send(messages, options, ending):
                chunks = [Completion.model_validate(each) for each in batch if each is not None]
                if not is_streamed and not any(chunk.choices for chunk in chunks):
                    raise LLMError(self._no_completion)
                for chunk in chunks:
                    ending.finish_reason = chunk.finish_reason or ending.finish_reason or "stop" * (not is_streamed)
                    ending.prompt_tokens = chunk.prompt_tokens or ending.prompt_tokens
                    ending.spent_tokens = chunk.spent_tokens or ending.spent_tokens
                piece = held + "".join(chunk.text for chunk in chunks)
                piece, held = (piece[:-1], piece[-1]) if "\ud800" <= piece[-1:] <= "\udbff" else (piece, "")
                if piece := piece.encode("utf-16", "surrogatepass").decode("utf-16", "replace"):
                    ending.text += piece
                    yield piece

    def _send(self, messages: Messages, options: dict[str, Any], ending: _Ending) -> Iterator[tuple[bool, list[Any]]]:
        """A parameter that the server refuses is left out from then on.

        A limit that is too large is halved, and only for this call, since the prompt's length may be the cause.
        """
        import openai

        if missing := lack(self.settings, self._section):
            raise LLMDownError(missing)
        halvings = 0
        while True:
            ending.wanted = self._limit
            ending.limit = ending.wanted >> halvings
            sent = self._parameters(options, ending.limit)
            body = {"model": self.settings.model, "messages": messages, **sent}
            try:
                for batch in exchange(client_options(self.settings), body, self.settings.timeout):
                    yield "stream" in sent, batch
                return
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                named = [name for name in sent if re.search(rf"\b{name}\b", str(error))]
                if not named:
                    raise
                name = error.param if error.param in named else named[0]
                if name not in _LIMITS or _refuses_the_name(str(error)):
                    self._habits.refused.add(name)
                elif ending.limit // 2 >= _SMALLEST_LIMIT:
                    halvings += 1
                else:
                    raise

    def _parameters(self, options: dict[str, Any], tokens: int) -> dict[str, Any]:
        settings, refused = self.settings, self._habits.refused
        # OpenAI's models that refuse the old name are those that reason. Ollama knows only the old one.
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        wanted = options | {
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort,
            limit: tokens,
        }
        dropped = refused | ({"stream_options"} if "stream" in refused else set())
        return {name: value for name, value in wanted.items() if value is not None and name not in dropped}

    @property
    def _limit(self) -> int:
        reasons = self._habits.reasons or "max_tokens" in self._habits.refused or self.settings.reasoning_effort
        is_set = "max_tokens" in self.settings.model_fields_set
        return _ROOM_TO_REASON if reasons and not is_set else self.settings.max_tokens

    def _needs_more_room(self, ending: _Ending) -> bool:
        """Whether it spent its tokens on reasoning, and would now be given more."""
        self._habits.reasons |= ending.was_crowded_out
        return ending.was_crowded_out and ending.wanted == ending.limit < self._limit

    @property
    def _no_completion(self) -> str:
        return f"The {self.who} did not send a chat completion. Check {self._section}.base_url."

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import httpx2
        import openai

        section, key = self._section, self._key
        try:
            yield
        except (openai.APITimeoutError, httpx2.TimeoutException, TimeoutError) as error:
            silence = f"The {self.who} was silent for {self.settings.timeout:g} seconds."
            raise LLMError(f"{silence} Try again, or raise {section}.timeout.") from error
        except openai.APIStatusError as error:
            remedy = f"Check the server's log, {section}.model and {section}.context_tokens."
            kind = LLMDownError if error.status_code in (401, 403, 404) else LLMError
            raise kind(f"The {self.who} {refusal(error, key, section, remedy)}") from error
        except (openai.APIConnectionError, httpx2.TransportError, httpx2.InvalidURL) as error:
            remedy = f"Start it, check {section}.base_url, or unset {section}.model."
            raise LLMDownError(f"Cannot reach the {self.who}. {remedy}") from error
        except ValidationError as error:
            raise LLMError(self._no_completion) from error
        except (openai.APIError, ValueError) as error:
            raise LLMError(f"The {self.who} failed: {without_key(error, key)}. Try again.") from error

    def _require_whole(self, ending: _Ending, messages: Messages) -> None:
        reason, read = ending.finish_reason.lower(), ending.prompt_tokens
        if not reason:  # the client raises nothing for this
            raise LLMError(f"The reply of the {self.who} broke off. Try again, and check {self._section}.base_url.")
        if reason in _CUT_ENDS and ending.limit < ending.wanted:
            raise CutOffError(
                f"The {self.who} allowed only {ending.limit} tokens for the reply. "
                f"Give it a larger window, or lower {self._section}.context_tokens."
            )
        if reason in _CUT_ENDS:
            raise CutOffError(f"The {self.who} reached its length limit. Raise {self._section}.max_tokens.")
        if reason.startswith("content_filter"):
            raise LLMError(f"The content filter of the {self.who} stopped the reply. Ask in other words.")
        if reason not in _NORMAL_ENDS:
            raise LLMError(f"The reply of the {self.who} broke off ({without_key(reason, self._key)}). Try again.")
        if _was_cut(messages, read) or 0 <= self.settings.context_tokens - read <= 1:
            raise CutOffError(
                f"The {self.who} read only {read} tokens of the prompt, so it may have missed evidence. "
                f"Give it a larger window, or set {self._section}.context_tokens to less than its present one."
            )


def _refuses_the_name(said: str) -> bool:
    """Of a limit, and not its value. Only this is learnt, since a mistake would leave replies without a limit."""
    return bool(_NO_SUCH_PARAMETER.search(said)) and not _COUNT_OF_TOKENS.search(said)


def _was_cut(messages: Messages, prompt_tokens: int) -> bool:
    """Ollama drops the start of a prompt that is longer than its window, a power of two, and answers 200.

    The only sign is a count at that window, or in later versions just over half of it.
    """
    window = 1 << max(prompt_tokens - 1, _SMALLEST_WINDOW - 1).bit_length()
    return (window - prompt_tokens <= 1 or 0 < prompt_tokens - window // 2 <= 8) and estimate_tokens(messages) > window


def estimate_tokens(messages: Messages) -> int:
    """An estimate that is on the high side for prose in any script. Many tokenizers spend a token on each digit."""
    texts = [message["content"] for message in messages]
    return sum(len(text.encode()) // 3 + sum(map(str.isdigit, text)) * 2 // 3 + 8 for text in texts)
