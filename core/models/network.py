"""What the two ways of running a model, onnxruntime and torch, have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from core.system import cores

Floats = NDArray[np.float32]
Input = str | tuple[str, str]


class Task(StrEnum):
    ENCODE = "encode"  # a text gives a vector
    CLASSIFY = "classify"  # a pair gives a logit a label


@dataclass(frozen=True)
class Traits:
    max_tokens: int
    input_names: list[str]
    dimension: int = 0
    query_prompt: str = ""
    document_prompt: str = ""
    labels: Sequence[str] = ()


class Network(Protocol):
    traits: Traits
    tokenizer: Tokenizer  # cuts at `traits.max_tokens` and never pads

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]: ...


@dataclass(frozen=True)
class Model:
    name: str
    revision: str
    network: Network
    at_once: int = field(default_factory=cores)  # texts that it can work on side by side

    @cached_property
    def measure(self) -> Tokenizer:
        """A tokenizer for measuring text: unlike the network's own tokenizer, it cuts nothing."""
        tokenizer = Tokenizer.from_str(self.network.tokenizer.to_str())
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        return tokenizer
