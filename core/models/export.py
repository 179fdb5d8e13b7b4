"""Exports one model to int8 ONNX and checks the result. A child process, so torch's memory goes back."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from core.errors import first_line
from core.models import probes
from core.models.network import Floats, Input, Task
from core.models.onnx_network import MODEL_FILE, TOKENIZER_FILE, OnnxNetwork, feed
from core.models.pruning import keep_first_token
from core.models.quantise import quantise
from core.models.store import OUTCOME_FILE
from core.models.torch_network import TorchNetwork

# A vector is compared with thousands of near ones, while a logit only orders a few texts or meets a fitted threshold.
_MIN_AGREEMENT = {Task.ENCODE: 0.98, Task.CLASSIFY: 0.96}


def export(task: Task, source: Path, target: Path) -> dict[str, Any]:
    """The outcome: the model's traits, and either how well the export agrees or why there is none."""
    reference = TorchNetwork(task, source, device="cpu")
    outcome: dict[str, Any] = {"traits": asdict(reference.traits)}
    try:
        _write(reference, target)
        outcome["agreement"] = _compare(reference, OnnxNetwork(target, reference.traits))
        if not outcome["agreement"] >= _MIN_AGREEMENT[task]:
            outcome["refused"] = f"its export agrees only to {outcome['agreement']:.3f}"
    except (OSError, MemoryError):  # the machine's fault, which must not be remembered as the model's
        raise
    except Exception as error:
        outcome["refused"] = f"it cannot be exported: {first_line(error)}"
    if "refused" in outcome:
        (target / MODEL_FILE).unlink(missing_ok=True)
    return outcome


def agreement(task: Task, expected: list[Floats], found: list[Floats]) -> float:
    """1 where outputs are the same: the worst cosine of vectors, or one less the logits' relative error."""
    if task is Task.ENCODE:
        pairs = zip(expected, found, strict=True)
        return float(np.min([a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in pairs]))
    wanted, given = np.concatenate(expected), np.concatenate(found)
    return float(1 - np.square(wanted - given).sum() / np.square(wanted).sum())


class _Graph(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, network: TorchNetwork) -> None:
        super().__init__()
        self.model = network.model  # so that the exporter finds the weights
        self.network = network

    def forward(self, columns: list[Any]) -> Any:
        features = dict(zip(self.network.traits.input_names, columns, strict=True))
        return self.network.forward(features | {"attention_mask": torch.ones_like(columns[0])})


def _write(reference: TorchNetwork, target: Path) -> None:
    names = reference.traits.input_names
    encodings = reference.tokenizer.encode_batch(list(_inputs(reference.task, probes.CALIBRATION)))
    samples = [feed(encoding, names) for encoding in encodings]
    program = torch.onnx.export(
        _Graph(reference).eval(),
        ([torch.from_numpy(samples[0][name]) for name in names],),
        input_names=names,
        dynamic_shapes=([{1: torch.export.Dim.DYNAMIC} for _ in names],),
        dynamo=True,
        opset_version=23,  # has attention and rotary embeddings as single steps
        verbose=False,
    )
    model = program.model_proto
    keep_first_token(model)
    quantise(model, samples, target / MODEL_FILE)
    reference.tokenizer.save(str(target / TOKENIZER_FILE), pretty=False)


def _compare(reference: TorchNetwork, exported: OnnxNetwork) -> float:
    inputs, prompt = _inputs(reference.task, probes.CHECKS), reference.traits.query_prompt
    return agreement(reference.task, reference.run(inputs, prompt), exported.run(inputs, prompt))


def _inputs(task: Task, pairs: list[tuple[str, str]]) -> Sequence[Input]:
    return [text for pair in pairs for text in pair] if task is Task.ENCODE else pairs


if __name__ == "__main__":
    folder = Path(sys.argv[3])
    try:
        (folder / OUTCOME_FILE).write_text(json.dumps(export(Task(sys.argv[1]), Path(sys.argv[2]), folder)))
    except Exception as failure:
        sys.exit(first_line(failure))
