"""Traps in ONNX files, and the further ones of TensorRT."""

import onnx
from onnx import TensorProto, numpy_helper

_QDQ = ("QuantizeLinear", "DequantizeLinear")


def lint_onnx(model: onnx.ModelProto) -> list[str]:
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return [f"it is not valid ONNX: {str(error).splitlines()[0]}"]
    graph = model.graph
    problems = [f"{node.op_type} is not a standard op" for node in graph.node if node.domain]
    return problems + [
        f"{value.name} has a dynamic shape"
        for value in (*graph.input, *graph.output)
        if not all(axis.dim_value for axis in value.type.tensor_type.shape.dim)
    ]


def lint_for_tensorrt(model: onnx.ModelProto) -> list[str]:
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    problems = lint_onnx(model)
    for node in (node for node in model.graph.node if node.op_type in _QDQ):
        data, _, *zero_point = (constants.get(name) for name in node.input)
        if data is not None and data.data_type == TensorProto.INT32:
            problems.append(f"{node.input[0]} is dequantised from int32, and must stay float")
        for zero in filter(None, zero_point):
            if zero.data_type == TensorProto.UINT8 or numpy_helper.to_array(zero).any():
                problems.append(f"{node.input[0]} has a zero point that is not int8 zero")
    return problems


def int8_convolutions(model: onnx.ModelProto) -> int:
    rounded = {node.output[0] for node in model.graph.node if node.op_type == "DequantizeLinear"}
    return sum(n.op_type == "Conv" and rounded.issuperset(n.input[:2]) for n in model.graph.node)
