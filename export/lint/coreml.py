"""What keeps a Core ML package off the Neural Engine."""

from typing import Any

from coremltools.converters.mil.mil import Function

_LONGEST_AXIS = 16384


def lint_coreml(description: Any, function: Function) -> list[str]:
    problems = [
        f"{feature.name} has a range of shapes"
        for feature in description.input
        if feature.type.multiArrayType.HasField("shapeRange")
        or feature.type.imageType.HasField("imageSizeRange")
    ]
    for op in (op for op in function.operations if op.op_type != "const"):
        if any(isinstance(n, int) and n > _LONGEST_AXIS for n in op.outputs[0].shape):
            problems.append(f"{op.name} has an axis longer than {_LONGEST_AXIS}")
    return problems


def int8_convolutions(function: Function) -> int:
    return sum(
        op.op_type == "conv"
        and all(given.op and "dequantize" in given.op.op_type for given in (op.x, op.weight))
        for op in function.operations
    )
