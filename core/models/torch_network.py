"""Runs a model as its makers do: on a GPU, for models that do not export, and to check those that do."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.util import get_device_name
from tokenizers import Tokenizer

from core.models.network import Floats, Input, Task, Traits

_LONGEST_ENCODED = 8192
_LONGEST_PAIR = 512
_ON_MPS = threading.Lock()  # one for all models, since two threads on Apple's GPU crash torch


class TorchNetwork:
    def __init__(self, task: Task, folder: Path, device: str | None = None, **model_options: Any) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.task = task
        device = device or get_device_name()
        # transformers' tokenizers change their own settings in each call.
        self._running = _ON_MPS if device == "mps" else threading.Lock()
        model_options["dtype"] = torch.float32  # weights stored as bfloat16 run six times slower on a CPU
        described: dict[str, Any] = {}
        if task is Task.ENCODE:
            self.model = SentenceTransformer(str(folder), device=device, model_kwargs=model_options)
            self._pretrained = self.model.tokenizer
            limit = self.model.max_seq_length = min(self.model.max_seq_length, _LONGEST_ENCODED)
            prompts = self.model.prompts
            described = {
                "dimension": len(self.model.encode("a")),
                "query_prompt": prompts.get("query") or "",
                "document_prompt": prompts.get("document") or prompts.get("passage") or "",
            }
        else:
            self.model = CrossEncoder(str(folder), device=device, model_kwargs=model_options)
            self._pretrained = self.model.tokenizer
            limit = self.model.max_seq_length = min(self.model.max_seq_length, _LONGEST_PAIR)
            described = {"labels": [label for _, label in sorted(self.model.config.id2label.items())]}
        self.model.eval()
        names = [name for name in self._pretrained.model_input_names if name != "attention_mask"]
        self.traits = Traits(limit, names, **described)
        self.tokenizer = Tokenizer.from_str(self._pretrained.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(limit)

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]:
        with self._running, torch.inference_mode():
            if self.task is Task.ENCODE:
                return list(self.model.encode(list(inputs), prompt=prompt, show_progress_bar=False))
            logits = self.model.predict(list(inputs), activation_fn=torch.nn.Identity(), show_progress_bar=False)
            return [np.atleast_1d(row) for row in logits]

    def forward(self, features: dict[str, Any]) -> Any:
        """Token ids to outputs: the part of `run` that is exported."""
        if self.task is Task.ENCODE:
            for module in self.model:
                if getattr(module, "pooling_mode", None) == "cls":  # its own way hides which token that is
                    features["sentence_embedding"] = features["token_embeddings"][:, 0]
                else:
                    features = module(features)
            return features["sentence_embedding"]
        return self.model.model(**features).logits
