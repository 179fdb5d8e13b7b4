"""Runs a converted language model on onnxruntime, and keeps the keys and values of what it has read."""

import mmap
from pathlib import Path
from typing import Any

import numpy as np

from core.background import raise_if_stopped
from core.errors import LLMError
from core.models.network import Floats
from core.system import cores

MODEL_FILE = "packed.onnx"
SCORED = 8  # the last tokens of a step, for which the model gives logits
STEP = 64  # tokens read between two looks at Stop; longer steps are no faster


def load_session(folder: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = cores(), 3
    # Threads that spin while they wait lose their turn beside any other work, and an answer then takes minutes.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every length of step
    return onnxruntime.InferenceSession(folder / MODEL_FILE, options, ["CPUExecutionProvider"])


class PrefixCache:
    """The keys and values of the last prompt. The next one is read only from where it differs."""

    def __init__(self, session: Any, window: int, head_size: int) -> None:
        from onnxruntime import OrtValue

        self._session, self._window, self._binding = session, window, session.io_binding()
        self.tokens: list[int] = []
        self._buffers = []
        for past in (each for each in session.get_inputs() if each.name.startswith("past_key_values")):
            self._buffers.append(buffer := _untouched((1, past.shape[1], window, head_size)))
            self._binding.bind_ortvalue_input(past.name, value := OrtValue.ortvalue_from_numpy(buffer))
            self._binding.bind_ortvalue_output(past.name.replace("past_key_values", "present"), value)

    def logits(self, prompt: list[int], last: int = 1) -> Floats:
        """A row for the token after each of the `last` ones, which are at most `SCORED`."""
        if len(prompt) >= self._window:
            raise LLMError("The question and its passages are too long for the built-in model. Shorten the question.")
        known = self.tokens[: len(prompt) - last]
        del self.tokens[next((at for at, token in enumerate(known) if token != prompt[at]), len(known)) :]
        for end in reversed(range(len(prompt), len(self.tokens), -STEP)):
            raise_if_stopped()
            self._binding.bind_cpu_input("input_ids", np.array([prompt[len(self.tokens) : end]], np.int64))
            self._binding.bind_cpu_input("attention_mask", np.ones((1, end), np.int64))
            self._binding.bind_output("logits")
            self._session.run_with_iobinding(self._binding)
            self.tokens += prompt[len(self.tokens) : end]
        logits: Floats = self._binding.get_outputs()[-1].numpy()[0, -last:].copy()
        return logits


def _untouched(shape: tuple[int, ...]) -> Floats:
    """Zeros that take memory only where they are written to. NumPy's own would take it in pages of 2 MB."""
    return np.frombuffer(mmap.mmap(-1, 4 * int(np.prod(shape))), np.float32).reshape(shape)
