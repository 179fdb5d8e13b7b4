"""Spares the last layer's work on tokens that nothing reads.

Most encoders and cross-encoders give their output from the first token alone. After the last attention, tokens no
longer meet, so the others can be dropped there and the output stays the same.
"""

from collections import defaultdict

import numpy as np
import onnx
from onnx import helper, numpy_helper

_TOKENWISE = {"Add", "Div", "Erf", "Gelu", "LayerNormalization", "MatMul", "Mul", "Split"}


def keep_first_token(model: onnx.ModelProto) -> None:
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    shapes = {value.name: value.type.tensor_type.shape.dim for value in graph.value_info}
    # Shaped [1, tokens, width]. Only the number of tokens is not a fixed number.
    states = {name for name, dims in shapes.items() if [bool(dim.dim_value) for dim in dims] == [True, False, True]}
    readers: dict[str, list[str]] = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node.name)

    def takes_first(node: onnx.NodeProto) -> bool:
        index = constants.get(node.input[1]) if node.op_type == "Gather" and _axis(node) == 1 else None
        return index is not None and not numpy_helper.to_array(index).any()

    def is_tokenwise(node: onnx.NodeProto) -> bool:
        mixes = (node.op_type == "MatMul" and node.input[1] not in constants) or _axis(node) not in (-1, 2)
        known = all(name in states or name in constants for name in [*node.input, *node.output] if name)
        return node.op_type in _TOKENWISE and known and not mixes

    needs_first = {node.name for node in graph.node if takes_first(node)}
    pruned = []
    for node in reversed(graph.node):
        if is_tokenwise(node) and all(readers[name] and needs_first.issuperset(readers[name]) for name in node.output):
            needs_first.add(node.name)
            pruned.append(node)

    if pruned:
        graph.initializer.append(numpy_helper.from_array(np.zeros(1, np.int64), "first_token"))
    short = {name for node in pruned for name in node.output}
    for node in pruned:
        for at, name in enumerate(node.input):
            if name in states and name not in short:
                node.input[at] = f"{node.name}_first_{at}"
                gather = helper.make_node("Gather", [name, "first_token"], [node.input[at]], axis=1)
                graph.node.insert(list(graph.node).index(node), gather)


def _axis(node: onnx.NodeProto) -> int:
    return next((attribute.i for attribute in node.attribute if attribute.name == "axis"), -1)
