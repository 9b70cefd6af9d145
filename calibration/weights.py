"""Round each layer's weights to int8."""

import torch
from torch import fx

from calibration.layers import Layer
from calibration.observe import Example
from calibration.quantise import Weights, fp16_scale


def round_weights(
    graph: fx.GraphModule, samples: list[Example], layers: list[Layer]
) -> dict[str, Weights]:
    out = {}
    for layer in layers:
        c = graph.get_submodule(layer.name)
        scales = fp16_scale(c.weight.abs().amax((1, 2, 3)) / 127)
        levels = (c.weight / scales[:, None, None, None]).round().clamp(-127, 127).to(torch.int8)
        out[layer.name] = Weights(levels, scales, None if c.bias is None else c.bias.detach())
    return out
