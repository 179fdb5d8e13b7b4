"""Converts a language model to 4-bit ONNX. A child process, so torch's memory goes back.

onnxruntime-genai's builder lays out the graph. Left to itself it holds every weight as float32 before it rounds any,
over 10 GB for the default model, so here it is handed one layer at a time and each matrix is rounded at once.
"""

import gc
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnxruntime
import onnxruntime_genai.models
import torch
from safetensors import safe_open
from transformers import AutoConfig, AutoModelForCausalLM

from core.errors import first_line
from core.models.decoder import MODEL_FILE, SCORED

_BLOCK = 128  # weights that share a scale; docs/performance.md compares sizes
_CLIPPINGS = (1.0, 0.95, 0.9, 0.85, 0.8)
_ROWS_AT_ONCE = 128  # so that the search for scales stays in the processor's cache
_INT8_PRODUCTS = 4  # MatMulNBits's accuracy_level


def export(source: Path, target: Path) -> None:
    sys.path.insert(0, str(Path(onnxruntime_genai.models.__file__).parent))  # its modules import each other by name
    from onnxruntime_genai.models import builder

    builder.Model.load_weights = lambda self, _: _layer_by_layer(source)
    builder.Model.make_matmul_float = _make_rounded_matmul
    builder.Model.to_nbits = lambda self: self.model
    arguments = (None, str(source), str(target), "int4", "cpu", str(target / "scratch"))
    options = ["hf_token=false", "hf_remote=false", "shared_embeddings=false"]
    builder.create_model(*arguments, **builder.parse_extra_options(*arguments, options))
    gc.collect()
    _pack(target)


def _pack(folder: Path) -> None:
    """Stores the weights as this processor's kernels want them, so that all processes map one copy of them.

    Where another processor wants them otherwise, onnxruntime notices and packs them in memory.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(folder / MODEL_FILE)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{MODEL_FILE}.data")
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
    for unpacked in folder.glob("model.onnx*"):
        unpacked.unlink()


def round_to_bits(weight: Any, bits: int, block: int) -> tuple[Any, Any]:
    """Levels and scales as MatMulNBits takes them. Each block gets the clipping with the least squared error."""
    half = 2 ** (bits - 1)
    levels, scales = [], []
    for rows in weight.split(_ROWS_AT_ONCE):
        blocks = torch.nn.functional.pad(rows.float(), (0, -rows.shape[1] % block)).reshape(len(rows), -1, block)
        peak = blocks.gather(-1, blocks.abs().argmax(-1, keepdim=True))
        widest = torch.where(peak == 0, 1.0, peak / -half)  # the signed peak takes the one level without a mirror
        tried = torch.stack([widest * clipping for clipping in _CLIPPINGS])
        errors = [((blocks / each).round().clamp(-half, half - 1) * each - blocks).square().sum(-1) for each in tried]
        scale = tried.gather(0, torch.stack(errors).argmin(0)[None, ..., None])[0]
        rounded = ((blocks / scale).round().clamp(-half, half - 1) + half).to(torch.uint8)
        levels.append(rounded[..., ::2] | rounded[..., 1::2] << 4 if bits == 4 else rounded)
        scales.append(scale[..., 0])
    return torch.cat(levels), torch.cat(scales)


def _make_rounded_matmul(self: Any, matmul: Any, name: str, root_input: str, **options: Any) -> str:
    outputs, inputs = matmul.weight.shape
    is_last = options.get("logits", False)
    bits = 8 if is_last else 4  # every logit comes straight from the last matrix
    names = [f"{name}/{role}" for role in ("levels", "scales")]
    for tensor, tensor_name in zip(round_to_bits(matmul.weight.detach(), bits, _BLOCK), names, strict=True):
        self.make_initializer(tensor.numpy(), tensor_name)
    if is_last:  # only the last tokens' logits are ever read
        bounds = [f"/model/constants/INT64/[{at}]" for at in (-SCORED, 2**62, 1)]
        self.make_node("Slice", [root_input, *bounds], [root_input := f"{name}/last"], name=f"{name}/Slice")
    output = "logits" if is_last else f"{name}/output_0"
    layout = {"K": inputs, "N": outputs, "bits": bits, "block_size": _BLOCK, "accuracy_level": _INT8_PRODUCTS}
    self.make_node("MatMulNBits", [root_input, *names], [output], name=name, domain="com.microsoft", **layout)
    shape = self.make_hidden_state_shape(seq_dim="scored" if is_last else "sequence_length", last_dim=outputs)
    self.make_value(output, self.io_dtype, shape=shape)
    return name


def _layer_by_layer(source: Path) -> Any:
    """A model whose parts hold their weights only while the builder, which walks it once, looks at them."""
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(source))
    files: dict[str, Path] = {}
    for path in source.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            files |= dict.fromkeys(file.keys(), path)

    def read(name: str) -> Any:
        name = name if name in files else model.all_tied_weights_keys[name]
        with safe_open(files[name], "pt") as file:
            return file.get_tensor(name).clone()  # so that the file's pages do not stay mapped

    def walk(parent: Any = model, prefix: str = "") -> Iterator[Any]:
        for name, part in parent.named_children():
            if type(part).__name__.endswith("DecoderLayer") or not list(part.children()):
                part.load_state_dict({key: read(f"{prefix}{name}.{key}") for key in part.state_dict()}, assign=True)
                yield part
                part.to_empty(device="meta")
            else:
                yield from walk(part, f"{prefix}{name}.")

    model.modules = walk
    return model


if __name__ == "__main__":
    try:
        export(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception as failure:
        sys.exit(first_line(failure))
