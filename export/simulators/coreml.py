"""A saved Core ML package, evaluated op by op where there is no macOS."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
import torch
import torch.nn.functional as F
from coremltools.converters.mil.frontend.milproto.load import load
from coremltools.converters.mil.mil import Function, Var, types
from torch import Tensor

from export.errors import ExportError
from export.targets import Spy
from runtimes.coreml import to_pixels
from runtimes.manifest import GraphSpec
from runtimes.runner import Array, Runner, Tensors


def read_package(path: Path) -> tuple[Any, Function]:
    """Its description, and its program."""
    model = ct.models.MLModel(str(path), skip_model_load=True)
    spec = model.get_spec()
    program = load(spec, spec.specificationVersion, model.weights_dir)
    return spec.description, program.functions["main"]


def _pad(x: Tensor, pad_type: str, pad: list[int]) -> Tensor:
    top, bottom, left, right = {"custom": pad, "valid": [0] * 4}[pad_type]
    return F.pad(x, (left, right, top, bottom)) if top or bottom or left or right else x


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **rest: Any) -> Tensor:
    x = _pad(x, rest["pad_type"], rest["pad"])
    return F.conv2d(x, weight, bias, rest["strides"], 0, rest["dilations"], rest["groups"])


def _avg_pool(x: Tensor, kernel_sizes: list[int], strides: list[int], **rest: Any) -> Tensor:
    return F.avg_pool2d(_pad(x, rest["pad_type"], rest["pad"]), kernel_sizes, strides)


def _upsample(x: Tensor, align_corners: bool, **rest: Any) -> Tensor:
    factors = float(rest["scale_factor_height"]), float(rest["scale_factor_width"])
    return F.interpolate(x, scale_factor=factors, mode="bilinear", align_corners=align_corners)


def _slice(x: Tensor, begin: list[int], end: list[int], **rest: Any) -> Tensor:
    def each(name: str, default: int) -> list[int]:
        return rest.get(name, [default] * len(begin))

    axes = zip(
        begin, end, each("stride", 1), each("begin_mask", 0), each("end_mask", 0), strict=True
    )
    return x[tuple(slice(None if a else b, None if z else e, s) for b, e, s, a, z in axes)]


def _along(values: Any, x: Tensor, axis: int) -> Tensor:
    return torch.as_tensor(values).reshape([-1 if i == axis else 1 for i in range(x.dim())])


def _dequantize(input: Tensor, scale: Tensor, zero_point: Any = 0, axis: int = 0) -> Tensor:
    return (input - _along(zero_point, input, axis)) * _along(scale, input, axis)


def _quantize(input: Tensor, scale: Tensor, output_dtype: str, zero_point: Any = 0) -> Tensor:
    limits = np.iinfo(output_dtype)
    return ((input / scale).round() + zero_point).clamp(limits.min, limits.max)


def _matmul(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
    return (x.mT if transpose_x else x) @ (y.mT if transpose_y else y)


_OPS: dict[str, Callable[..., Tensor]] = {
    "add": lambda x, y: x + y,
    "avg_pool": _avg_pool,
    "cast": lambda x, dtype: x,
    "clip": lambda x, alpha, beta: x.clamp(alpha, beta),
    "concat": lambda values, axis, interleave: torch.cat(values, axis),
    "constexpr_affine_dequantize": lambda quantized_data, **rest: _dequantize(
        quantized_data, **rest
    ),
    "conv": _conv,
    "dequantize": _dequantize,
    "identity": lambda x: x,
    "linear": lambda x, weight, bias: F.linear(x, weight, bias),
    "matmul": _matmul,
    "mul": lambda x, y: x * y,
    "pow": lambda x, y: x**y,
    "quantize": _quantize,
    "real_div": lambda x, y: x / y,
    "reduce_mean": lambda x, axes, keep_dims: x.mean(axes, keep_dims),
    "reduce_sum": lambda x, axes, keep_dims: x.sum(axes, keep_dims),
    "relu": lambda x: F.relu(x),
    "relu6": lambda x: F.relu6(x),
    "reshape": lambda x, shape: x.reshape(shape),
    "rsqrt": lambda x, epsilon: (x + epsilon).rsqrt(),
    "sigmoid": lambda x: x.sigmoid(),
    "slice_by_index": _slice,
    "softmax": lambda x, axis: x.softmax(axis),
    "sqrt": lambda x: x.sqrt(),
    "sub": lambda x, y: x - y,
    "transpose": lambda x, perm: x.permute(perm),
    "upsample_bilinear": _upsample,
}


def _constant(value: Any) -> Any:
    """Weights become fp32 tensors. Axes, shapes and flags become plain Python values."""
    array = np.asarray(value)
    is_data = array.dtype.kind == "f" or array.dtype in (np.int8, np.uint8)
    return torch.from_numpy(array.astype(np.float32)) if is_data else array.tolist()


class CoreMlSimulator(Runner):
    """Computes each op in fp32, and rounds its result to the type that the package declares."""

    backend = "Core ML package"
    evidence = "simulated"

    def __init__(self, path: Path, spec: GraphSpec, spy: Spy | None = None) -> None:
        super().__init__(spec)
        self._spy = spy
        description, self._function = read_package(path)
        bgr = ct.proto.FeatureTypes_pb2.ImageFeatureType.BGR
        self._bgr = {it.name for it in description.input if it.type.imageType.colorSpace == bgr}
        ops = list(self._function.operations)
        self._constants = {
            op.outputs[0]: _constant(op.outputs[0].val) for op in ops if op.op_type == "const"
        }
        self._ops = [op for op in ops if op.op_type != "const"]
        if unknown := {op.op_type for op in self._ops} - set(_OPS):
            raise ExportError(f"{path.name} has ops that only macOS can check: {sorted(unknown)}")
        self._last_reader = {var: op for op in self._ops for var in op.get_flattened_inputs()}

    def _run(self, feed: Tensors) -> Tensors:
        values = dict(self._constants)
        for tensor in self.spec.inputs:
            array = feed[tensor.name]
            array = self._pixels(tensor.name, array) if tensor.layout == "RGB8" else array
            variable = self._function.inputs[tensor.name]
            values[variable] = _as_declared(torch.tensor(array), variable)
        for op in self._ops:
            arguments = {
                name: [values[v] for v in given]
                if isinstance(given, tuple | list)
                else values[given]
                for name, given in op.inputs.items()
            }
            (output,) = op.outputs
            result = _OPS[op.op_type](**arguments).reshape(output.shape)
            values[output] = _as_declared(result, output)
            if self._spy:
                self._spy(values[output].numpy())
            for variable in op.get_flattened_inputs():
                if self._last_reader[variable] is op and variable not in self._function.outputs:
                    values.pop(variable, None)
        return {variable.name: values[variable].numpy() for variable in self._function.outputs}

    def _pixels(self, name: str, image: Array) -> Array:
        """As Core ML hands an image to its program: 0 to 255, in the declared channel order."""
        pixels = np.asarray(to_pixels(image), np.float32).transpose(2, 0, 1)[None]
        return np.ascontiguousarray(pixels[:, ::-1] if name in self._bgr else pixels)


def _as_declared(values: Tensor, variable: Var) -> Tensor:
    return values.half().float() if variable.dtype is types.fp16 else values
