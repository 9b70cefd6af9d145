"""Rewrite a program so that its tensors are channels last.

litert-torch has such a pass too, but it leaves full-size transposes around the light's
modulation and around every int8 layer.
"""

import operator

import torch
from torch import Tensor, fx, nn

from calibration.graph import is_activation, module_of
from calibration.quantise import DEQUANTISE, QUANTISE
from export.programs import Program

_ANY_LAYOUT = {
    *(operator.add, operator.mul, operator.truediv, "clamp", "to"),
    *(torch.sigmoid, QUANTISE, DEQUANTISE),
}


def to_last(tensor: Tensor) -> Tensor:
    return tensor.permute(0, 2, 3, 1) if tensor.dim() == 4 else tensor


def _to_first(tensor: Tensor) -> Tensor:
    return tensor.permute(0, 3, 1, 2) if tensor.dim() == 4 else tensor


def channels_last(program: Program) -> fx.GraphModule:
    """Only ops that care about layout keep transposes around them, which the converter cancels."""
    graph = fx.Graph()
    first: dict[fx.Node, fx.Node] = {}
    last: dict[fx.Node, fx.Node] = {}

    def as_first(node: fx.Node) -> fx.Node:
        return first[node] if node in first else graph.call_function(_to_first, (last[node],))

    def as_last(node: fx.Node) -> fx.Node:
        if node.target is getattr:  # A shape or a dtype.
            return first[node]
        return last[node] if node in last else graph.call_function(to_last, (first[node],))

    for node in program.module.graph.nodes:
        follows = any(source in last for source in node.all_input_nodes)
        any_layout = node.target in _ANY_LAYOUT or is_activation(node)
        if node.op == "output" or (follows and any_layout):
            last[node] = graph.node_copy(node, as_last)
        elif node.op == "placeholder":
            (last if program.inputs[node.target].dim() == 4 else first)[node] = graph.node_copy(
                node
            )
        elif follows and node.target is operator.getitem:
            index = fx.map_arg(node.args[1], as_first)
            batch, channels, *space = (*index, slice(None), slice(None))[:4]
            source = last[node.args[0]]
            last[node] = graph.call_function(operator.getitem, (source, (batch, *space, channels)))
        else:
            first[node] = graph.node_copy(node, as_first)
            if _is_spatial(node):
                last[node] = as_last(node)
    return fx.GraphModule(program.module, graph).eval()


def _is_spatial(node: fx.Node) -> bool:
    module = module_of(node)
    is_layer = module is not None and not isinstance(module, nn.Linear | nn.ReLU)
    return is_layer or node.target is nn.functional.interpolate
