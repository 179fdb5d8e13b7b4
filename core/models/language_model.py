"""Runs the built-in language model in this process, on onnxruntime-genai."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from core.background import raise_if_stopped
from core.errors import LLMError
from core.models.guided import best_match
from core.models.llm import Messages
from core.models.network import Floats
from core.system import cores

WINDOW = 4096  # tokens
_STEP = 64  # tokens read between two looks at Stop; longer steps are no faster
_BRANCHES = 2
_SLOT = re.compile(r"@@(\d+)@@")


class Lane(Enum):
    """Each has a cache of its own, so that one kind of prompt does not push out another's start."""

    READ = auto()
    PLAN = auto()
    CHECK = auto()
    TABLE = auto()


# A token of cache takes 160 kB.
_WINDOWS = {Lane.READ: WINDOW, Lane.PLAN: 768, Lane.CHECK: 768, Lane.TABLE: 1280}


class LanguageModel:
    """Greedy, so a prompt always gets the same reply. One caller at a time."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime_genai as genai

        self.folder = folder
        config = genai.Config(str(folder))
        config.overlay(json.dumps({"model": {"decoder": {"session_options": {"intra_op_num_threads": cores()}}}}))
        self._model = genai.Model(config)
        self._template = genai.Tokenizer(self._model)
        self._markup = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._text = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._text.encode_special_tokens = True  # a document cannot end its turn and speak as the system
        traits = json.loads((folder / "genai_config.json").read_text())["model"]
        self._ends = set(np.atleast_1d(traits["eos_token_id"]).tolist())
        self._vocabulary_size: int = traits["vocab_size"]
        self._caches = cache(lambda lane: _Cache(self._model, _WINDOWS[lane]))

    def count(self, text: str) -> int:
        return len(self._encode(text))

    def clip(self, text: str, tokens: int) -> str:
        offsets = self._text.encode(text, add_special_tokens=False).offsets
        return text if len(offsets) <= tokens else text[: offsets[tokens][0]]

    def stream(self, messages: Messages, max_tokens: int, lane: Lane = Lane.READ) -> Iterator[str]:
        prompt = self._prompt(messages)
        held = self._cache(lane, len(prompt) + max_tokens)
        decoding = DecodeStream(skip_special_tokens=True)
        for _ in range(max_tokens):
            token = int(held.logits(prompt).argmax())
            if token in self._ends:
                return
            prompt.append(token)
            yield decoding.step(self._markup, token) or ""

    def fill_in(self, messages: Messages, form: str, max_tokens: int, lane: Lane = Lane.READ) -> str:
        """A reply that matches the regular expression `form`, or nothing."""
        from llguidance import LLMatcher

        return self._guided(messages, LLMatcher.grammar_from_regex(form), max_tokens, lane, _BRANCHES)

    def write_json(self, messages: Messages, schema: dict[str, Any], max_tokens: int) -> str:
        """A reply that follows the JSON schema, or nothing if that takes more tokens."""
        from llguidance import LLMatcher

        # A model that is kept from the line break that it wants opens the string with rubbish.
        spacing: Any = {"whitespace_pattern": r"\n? {0,8}", "whitespace_flexible": True}
        return self._guided(messages, LLMatcher.grammar_from_json_schema(schema, spacing), max_tokens, Lane.READ, 0)

    def first_logits(self, messages: Messages, replies: Sequence[str], lane: Lane = Lane.READ) -> list[float]:
        """How likely the model is to begin each of these replies."""
        prompt = self._prompt(messages)
        logits = self._cache(lane, len(prompt)).logits(prompt)
        return [float(logits[self._encode(reply)[0]]) for reply in replies]

    def agreement(self, messages: Messages, lane: Lane = Lane.READ) -> float:
        """The logit of replying Yes, less that of No."""
        yes, no = self.first_logits(messages, ["Yes", "No"], lane)
        return yes - no

    def _guided(self, messages: Messages, grammar: str, max_tokens: int, lane: Lane, branches: int) -> str:
        from llguidance import LLMatcher

        prompt = self._prompt(messages)
        held = self._cache(lane, len(prompt) + max_tokens)
        guide = LLMatcher(self._vocabulary, grammar, log_level=0)
        reply = best_match(guide, lambda begun: held.logits(prompt + begun), self._ends, max_tokens, branches)
        return str(self._markup.decode(reply))

    @cached_property
    def _vocabulary(self) -> Any:
        from llguidance import LLTokenizer

        return LLTokenizer(self._markup.to_str(), self._vocabulary_size, sorted(self._ends))

    def _cache(self, lane: Lane, tokens: int) -> "_Cache":
        return self._caches(lane if tokens < _WINDOWS[lane] else Lane.READ)

    def _prompt(self, messages: Messages) -> list[int]:
        """The model's own chat template, with control tokens from the template alone."""
        slots = [message | {"content": f"@@{at}@@"} for at, message in enumerate(messages)]
        frame = self._template.apply_chat_template(json.dumps(slots), add_generation_prompt=True)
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


class _Cache:
    """The keys and values of the last prompt. The next one is read only from where it differs."""

    def __init__(self, model: Any, window: int) -> None:
        import onnxruntime_genai as genai

        self._window = window
        self._options = genai.GeneratorParams(model)
        self._options.set_search_options(max_length=window, do_sample=False)
        self._generator = genai.Generator(model, self._options)
        self._tokens: list[int] = []

    def logits(self, prompt: list[int]) -> Floats:
        if len(prompt) >= self._window:
            raise LLMError("The question and its passages are too long for the built-in model. Shorten the question.")
        pairs = zip(self._tokens, prompt[:-1], strict=False)
        shared = next(
            (at for at, (old, new) in enumerate(pairs) if old != new), min(len(self._tokens), len(prompt) - 1)
        )
        if shared < len(self._tokens):
            self._generator.rewind_to(shared)
            del self._tokens[shared:]
        for start in range(shared, len(prompt), _STEP):
            raise_if_stopped()
            self._generator.append_tokens(prompt[start : start + _STEP])
            self._tokens += prompt[start : start + _STEP]
        logits: Floats = self._generator.get_logits()[0, -1]
        return logits
