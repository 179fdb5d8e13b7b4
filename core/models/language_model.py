"""Runs the built-in language model in this process: prompts to replies, and to logits."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from core.errors import LLMError
from core.models.decoder import SCORED, PrefixCache, load_session
from core.models.guided import Guided, best_match
from core.models.llm import Messages

WINDOW = 4096  # tokens
_GUESSES = ((3, SCORED - 1), (2, 3), (1, 2))  # so many tokens that match earn a guess of so many
_BRANCHES = 2
_SLOT = re.compile(r"@@(\d+)@@")


class Lane(Enum):
    """Each has a cache of its own, so that one kind of prompt does not push out another's start."""

    READ = auto()
    PLAN = auto()
    CHECK = auto()
    TABLE = auto()


# A token of cache takes 160 kB.
_WINDOWS = {Lane.READ: WINDOW, Lane.PLAN: 768, Lane.CHECK: 768, Lane.TABLE: 2048}


class LanguageModel:
    """Greedy, so a prompt always gets the same reply. One caller at a time."""

    def __init__(self, folder: Path) -> None:
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        self.folder = folder
        session = load_session(folder)
        markers = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        known = {name: marker for name, marker in markers.items() if name.endswith("_token")}
        known |= {"strftime_now": time.strftime, "raise_exception": _refuse}
        templates = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._template = templates.from_string((folder / "chat_template.jinja").read_text(encoding="utf-8"), known)
        self._markup = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._text = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._text.encode_special_tokens = True  # a document cannot end its turn and speak as the system
        traits = json.loads((folder / "genai_config.json").read_text())["model"]
        self._ends = set(np.atleast_1d(traits["eos_token_id"]).tolist())
        self._vocabulary_size: int = traits["vocab_size"]
        self._caches = cache(lambda lane: PrefixCache(session, _WINDOWS[lane], traits["decoder"]["head_size"]))

    def count(self, text: str) -> int:
        return len(self._encode(text))

    def clip(self, text: str, tokens: int) -> str:
        offsets = self._text.encode(text, add_special_tokens=False).offsets
        return text if len(offsets) <= tokens else text[: offsets[tokens][0]]

    def stream(self, messages: Messages, max_tokens: int, lane: Lane = Lane.READ) -> Iterator[str]:
        prompt = self._prompt(messages)
        held = self._cache(lane, len(prompt) + max_tokens)
        decoding = DecodeStream(skip_special_tokens=True)
        end = len(prompt) + max_tokens
        while len(prompt) < end:
            # Guesses are checked in one step, and kept as far as the model would have written them.
            guessed = _guess(prompt)[: end - len(prompt) - 1]
            chosen = held.logits(prompt + guessed, len(guessed) + 1).argmax(axis=1).tolist()
            for token, guess in zip(chosen, [*guessed, None], strict=True):
                if token in self._ends:
                    return
                prompt.append(token)
                yield decoding.step(self._markup, token) or ""
                if token != guess:
                    break

    def fill_in(self, messages: Messages, form: str, max_tokens: int, lane: Lane = Lane.READ) -> Guided:
        """A reply that matches the regular expression `form`, or nothing."""
        from llguidance import LLMatcher

        return self._guided(messages, LLMatcher.grammar_from_regex(form), max_tokens, lane, _BRANCHES)

    def write_json(self, messages: Messages, schema: dict[str, Any], max_tokens: int) -> str:
        """A reply that follows the JSON schema, or nothing if that takes more tokens."""
        from llguidance import LLMatcher

        # A model that is kept from the line break that it wants opens the string with rubbish.
        spacing: Any = {"whitespace_pattern": r"\n? {0,8}", "whitespace_flexible": True}
        grammar = LLMatcher.grammar_from_json_schema(schema, spacing)
        return self._guided(messages, grammar, max_tokens, Lane.READ, 0).text

    def first_logits(self, messages: Messages, replies: Sequence[str], lane: Lane = Lane.READ) -> list[float]:
        """How likely the model is to begin each of these replies."""
        prompt = self._prompt(messages)
        logits = self._cache(lane, len(prompt)).logits(prompt)[0]
        return [float(logits[self._encode(reply)[0]]) for reply in replies]

    def agreement(self, messages: Messages, lane: Lane = Lane.READ) -> float:
        """The logit of replying Yes, less that of No."""
        yes, no = self.first_logits(messages, ["Yes", "No"], lane)
        return yes - no

    def _guided(self, messages: Messages, grammar: str, max_tokens: int, lane: Lane, branches: int) -> Guided:
        from llguidance import LLMatcher

        prompt = self._prompt(messages)
        held = self._cache(lane, len(prompt) + max_tokens)
        guide = LLMatcher(self._vocabulary, grammar, log_level=0)
        reply, *doubts = best_match(
            guide, lambda begun: held.logits(prompt + begun)[0], self._ends, max_tokens, branches
        )
        return Guided(self._markup.decode(reply), *doubts)

    @cached_property
    def _vocabulary(self) -> Any:
        from llguidance import LLTokenizer

        return LLTokenizer(self._markup.to_str(), self._vocabulary_size, sorted(self._ends))

    def _cache(self, lane: Lane, tokens: int) -> PrefixCache:
        return self._caches(lane if tokens < _WINDOWS[lane] else Lane.READ)

    def _prompt(self, messages: Messages) -> list[int]:
        """The model's own chat template, with control tokens from the template alone."""
        slots = [message | {"content": f"@@{at}@@"} for at, message in enumerate(messages)]
        frame = self._template.render(messages=slots, add_generation_prompt=True)
        tokens: list[int] = []
        for at, part in enumerate(_SLOT.split(frame)):
            if at % 2:
                tokens += self._encode(messages[int(part)]["content"])
            else:
                tokens += self._markup.encode(part, add_special_tokens=False).ids
        return tokens

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._text.encode(text, add_special_tokens=False).ids
        return ids


def _guess(tokens: list[int]) -> list[int]:
    """What followed the last tokens where they stood before. An answer mostly repeats its passages (Saxena 2023)."""
    for length, reach in _GUESSES:
        ending = tokens[-length:]
        for at in range(len(tokens) - 1, length - 1, -1):
            if tokens[at - 1] == ending[-1] and tokens[at - length : at] == ending:
                return tokens[at : at + reach]
    return []


def _refuse(message: str) -> None:
    raise LLMError(f"The built-in model's chat template refuses the prompt: {message}. Choose another models.writer.")
