"""Runs an exported model on the CPU, without torch."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from core.models.network import Floats, Input, Traits
from core.system import cores, release_memory

MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"


class OnnxNetwork:
    """One text a call and one call a core: faster than batches, and no vector depends on its neighbours."""

    def __init__(self, folder: Path, traits: Traits) -> None:
        self.traits = traits
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self.tokenizer.encode_special_tokens = True  # a "[SEP]" in a note is text
        self._path = folder / MODEL_FILE
        self._session: Any = None
        self._loading = threading.Lock()

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]:
        self._load()
        encodings = [
            self.tokenizer.encode(prompt + item) if isinstance(item, str) else self.tokenizer.encode(*item)
            for item in inputs
        ]
        if len(encodings) < 2:
            return [self._run_one(encoding) for encoding in encodings]
        # A pool a call, so that a search never queues behind an ingestion job's batch.
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(self._run_one, encodings))

    def _run_one(self, encoding: Encoding) -> Floats:
        output: Floats = self._session.run(None, feed(encoding, self.traits.input_names))[0][0]
        return output

    def _load(self) -> None:
        with self._loading:
            if self._session is None:
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1
                options.log_severity_level = 3
                # Each of these would keep the memory that the longest text took.
                options.enable_cpu_mem_arena = options.enable_mem_pattern = False
                self._session = onnxruntime.InferenceSession(self._path, options, ["CPUExecutionProvider"])
                release_memory()


def feed(encoding: Encoding, names: list[str]) -> dict[str, Any]:
    columns = {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}
    return {name: np.array([columns[name]], dtype=np.int64) for name in names}
