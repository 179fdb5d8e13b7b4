"""Turns a float32 ONNX graph into an int8 one that gives nearly the same outputs."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

_OUTLIER_RATIO = 15  # of a layer's largest input channel to its median one
_STRENGTH = 0.7
_VOCABULARY_ROWS = 10_000


def quantise(model: onnx.ModelProto, samples: list[dict[str, Any]], target: Path) -> None:
    del model.graph.value_info[:]  # the exporter's shapes contradict those that the quantiser infers
    _smooth(model, samples)
    _pack_vocabulary(model)
    # Without reduce_range, products overflow on processors that lack VNNI.
    quantize_dynamic(model, target, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)


def _pack_vocabulary(model: onnx.ModelProto) -> None:
    """Stores the table of token vectors, most of a small model, as int8 with a scale a row."""
    tables = {tensor.name: tensor for tensor in model.graph.initializer if len(tensor.dims) == 2}
    for position, node in reversed(list(enumerate(model.graph.node))):
        table = tables.get(node.input[0]) if node.op_type == "Gather" else None
        if table is None or table.dims[0] < _VOCABULARY_ROWS or table.data_type != onnx.TensorProto.FLOAT:
            continue
        values = numpy_helper.to_array(table)
        scales = np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-12) / np.float32(127)
        table.CopyFrom(numpy_helper.from_array(np.round(values / scales).astype(np.int8), table.name))
        stored, rows, floats, factors = (f"{node.name}_{role}" for role in ("scales", "rows", "floats", "factors"))
        model.graph.initializer.append(numpy_helper.from_array(scales, stored))
        unpacking = [
            helper.make_node("Cast", [rows], [floats], to=onnx.TensorProto.FLOAT),
            helper.make_node("Gather", [stored, node.input[1]], [factors]),
            helper.make_node("Mul", [floats, factors], [node.output[0]]),
        ]
        node.output[0] = rows
        for step in reversed(unpacking):
            model.graph.node.insert(position + 1, step)


def _smooth(model: onnx.ModelProto, samples: list[dict[str, Any]]) -> None:
    """Moves the size of outlying input channels into the weights (SmoothQuant, Xiao et al. 2023).

    A layer's input shares one int8 scale, so a channel a hundred times larger than the rest rounds them away.
    """
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    layers = [node for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in weights]
    peaks = _input_peaks(model, sorted({layer.input[0] for layer in layers}), samples)
    for layer in layers:
        excess = peaks[layer.input[0]] / max(np.median(peaks[layer.input[0]]), 1e-6)
        if excess.max() < _OUTLIER_RATIO:
            continue
        scale = (np.maximum(excess, 1) ** _STRENGTH).astype(np.float32)
        scaled = numpy_helper.to_array(weights[layer.input[1]]) * scale[:, None]
        shrink, shrunk, grown = (f"{layer.name}_{role}" for role in ("shrink", "shrunk", "grown"))
        model.graph.initializer.extend(
            [numpy_helper.from_array(1 / scale, shrink), numpy_helper.from_array(scaled, grown)]
        )
        position = next(at for at, node in enumerate(model.graph.node) if node.name == layer.name)
        model.graph.node.insert(position, helper.make_node("Mul", [layer.input[0], shrink], [shrunk]))
        layer.input[:] = [shrunk, grown]


def _input_peaks(model: onnx.ModelProto, names: list[str], samples: list[dict[str, Any]]) -> dict[str, Any]:
    own_outputs = len(model.graph.output)
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    del model.graph.output[own_outputs:]
    runs = [session.run(names, sample) for sample in samples]
    return {
        name: np.abs(np.concatenate([run[at].reshape(-1, run[at].shape[-1]) for run in runs])).max(axis=0)
        for at, name in enumerate(names)
    }
