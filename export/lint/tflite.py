"""What keeps a TFLite file off the GPU, or makes the GPU compute it wrongly."""

from collections.abc import Iterator
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools.flatbuffer_utils import opcode_to_name

_BLOCKED = {"BROADCAST_TO", "CUSTOM", "GATHER_ND", "L2_NORMALIZATION"}


def _operators(model: schema.ModelT) -> Iterator[tuple[str, list[Any]]]:
    """Each op's name and the tensors that it is given."""
    graph = model.subgraphs[0]
    for op in graph.operators:
        yield opcode_to_name(model, op.opcodeIndex), [graph.tensors[i] for i in op.inputs if i >= 0]


def lint_tflite(model: schema.ModelT) -> list[str]:
    graph = model.subgraphs[0]
    varying = {id(graph.tensors[index]) for index in graph.inputs}
    # The converter writes a rank-4 product as a rank-3 one between reshapes, which the GPU knows.
    widened = {
        op.inputs[0]
        for op in graph.operators
        if opcode_to_name(model, op.opcodeIndex) == "RESHAPE"
        and len(graph.tensors[op.outputs[0]].shape) == 4
    }
    problems = []
    for op, (name, inputs) in zip(graph.operators, _operators(model), strict=True):
        if name in _BLOCKED:
            problems.append(f"the GPU has no {name}")
        if name == "BATCH_MATMUL" and len(inputs[0].shape) == 3 and op.outputs[0] not in widened:
            problems.append("the GPU miscomputes attention on tensors of rank 3")
        if name == "FULLY_CONNECTED" and len(inputs) > 2 and id(inputs[1]) in varying:
            problems.append("the GPU drops the bias of a FULLY_CONNECTED with run-time weights")
        if name == "CONV_2D" and _is_strided_int8_pointwise(inputs[1], op.builtinOptions):
            problems.append("the GPU miscomputes a 1x1 int8 CONV_2D with a stride")
        if any(id(tensor) in varying for tensor in inputs):
            varying.update(id(graph.tensors[index]) for index in op.outputs)
    for tensor in graph.tensors:
        if tensor.shape is not None and len(tensor.shape) > 4:
            problems.append(f"a tensor has rank {len(tensor.shape)}, and the GPU takes at most 4")
        if tensor.shapeSignature is not None and -1 in tensor.shapeSignature:
            problems.append("a tensor has a dynamic shape")
    return problems


def _is_strided_int8_pointwise(weights: Any, options: Any) -> bool:
    is_pointwise = tuple(weights.shape[1:3]) == (1, 1)
    return is_pointwise and options.strideW > 1 and weights.type == schema.TensorType.INT8


def int8_convolutions(model: schema.ModelT) -> int:
    return sum(
        name in ("CONV_2D", "DEPTHWISE_CONV_2D")
        and all(tensor.type == schema.TensorType.INT8 for tensor in inputs[:2])
        for name, inputs in _operators(model)
    )
