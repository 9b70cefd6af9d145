"""Write a plan into the graph as quantise and dequantise ops, which every converter reads."""

from dataclasses import dataclass
from enum import Enum

import numpy as np
import torch
import torch.ao.quantization.fx._decomposed  # Registers the ops below.
from torch import Tensor, fx, nn

from calibration.graph import clone
from calibration.layers import Layer

Range = tuple[float, float]

_OPS = torch.ops.quantized_decomposed
QUANTISE, DEQUANTISE = _OPS.quantize_per_tensor, _OPS.dequantize_per_tensor
_INT8 = (-128, 127, torch.int8)
_SMALLEST_SCALE = 2.0**-20


class Scheme(Enum):
    INTEGER = "integer"
    """A layer takes and gives int8, with zero points: ONNX Runtime, LiteRT and Core ML."""
    SYMMETRIC = "symmetric"
    """Only a layer's inputs are marked, and zero points are 0: TensorRT."""


@dataclass(frozen=True)
class Weights:
    levels: Tensor
    """int8."""
    scales: Tensor
    """One for each output channel."""
    bias: Tensor | None

    def dequantised(self) -> Tensor:
        return self.levels * self.scales[:, None, None, None]


@dataclass(frozen=True)
class Plan:
    """Everything about quantisation that does not depend on the target."""

    int8_layers: list[Layer]
    float_layers: list[Layer]
    ranges: dict[str, Range]
    weights: dict[str, Weights]

    @property
    def int8_share(self) -> float:
        return sum(layer.share for layer in self.int8_layers)


def fp16_scale(scale: Tensor) -> Tensor:
    """Core ML and TensorRT store scales in fp16, so every target uses ones that survive it."""
    return scale.clamp(min=_SMALLEST_SCALE).half().float()


def activation_grid(bounds: Range, scheme: Scheme) -> tuple[float, int]:
    """The scale and zero point for a range that includes zero."""
    low, high = bounds
    if scheme is Scheme.SYMMETRIC:
        return float(fp16_scale(torch.tensor(max(-low, high) / 127))), 0
    scale = float(fp16_scale(torch.tensor((high - low) / 255)))
    return scale, int(np.clip(round(-low / scale) - 128, -128, 127))


def round_activation(values: Tensor, bounds: Range, scheme: Scheme) -> Tensor:
    scale, zero = activation_grid(bounds, scheme)
    return (values / scale).round_().clamp_(-128 - zero, 127 - zero).mul_(scale)


class Int8Convolution(nn.Module):
    weight: Tensor
    scales: Tensor
    bias: Tensor | None

    def __init__(self, plain: nn.Conv2d, weights: Weights) -> None:
        super().__init__()
        self.stride, self.padding, self.groups = plain.stride, plain.padding, plain.groups
        self.register_buffer("weight", weights.levels)
        self.register_buffer("scales", weights.scales)
        self.register_buffer("zeros", torch.zeros(len(weights.scales), dtype=torch.int8))
        self.register_buffer("bias", weights.bias)

    def unfold(self) -> None:
        """Hold the same levels as floats behind a quantise op, the only form litert-torch reads."""
        self.weight = Weights(self.weight, self.scales, self.bias).dequantised()

    def forward(self, features: Tensor) -> Tensor:
        grid = (self.scales, self.zeros, 0, -127, 127, torch.int8)
        levels = self.weight
        if levels.is_floating_point():
            levels = _OPS.quantize_per_channel(levels, *grid)
        weight = _OPS.dequantize_per_channel(levels, *grid)
        return nn.functional.conv2d(
            features, weight, self.bias, self.stride, self.padding, 1, self.groups
        )


def quantise(graph: fx.GraphModule, plan: Plan, scheme: Scheme) -> fx.GraphModule:
    graph = clone(graph)
    nodes = {node.name: node for node in graph.graph.nodes}
    readers: dict[str, set[fx.Node]] = {}
    for layer in plan.int8_layers:
        plain = graph.get_submodule(layer.name)
        assert isinstance(plain, nn.Conv2d)
        graph.add_submodule(layer.name, Int8Convolution(plain, plan.weights[layer.name]))
        for reader, tensor in layer.reads:
            readers.setdefault(tensor, set()).add(nodes[reader])
        for tensor in layer.writes if scheme is Scheme.INTEGER else ():
            readers.setdefault(tensor, set()).update(nodes[tensor].users)
    for tensor, users in readers.items():
        grid = (*activation_grid(plan.ranges[tensor], scheme), *_INT8)
        with graph.graph.inserting_before(nodes[tensor].next):
            levels = graph.graph.call_function(QUANTISE, (nodes[tensor], *grid))
            rounded = graph.graph.call_function(DEQUANTISE, (levels, *grid))
        for user in users:
            user.replace_input_with(nodes[tensor], rounded)
    graph.recompile()
    return graph
