"""Round each layer's weights to int8."""

import torch
from torch import nn

from calibration.quantise import Weights, fp16_scale


def round_weights(convolution: nn.Module) -> Weights:
    """Symmetric, with one scale for each output channel: the form that all targets share."""
    assert isinstance(convolution, nn.Conv2d)
    scales = fp16_scale(convolution.weight.abs().amax((1, 2, 3)) / 127)
    levels = (convolution.weight / scales[:, None, None, None]).round().clamp(-127, 127)
    bias = None if convolution.bias is None else convolution.bias.detach()
    return Weights(levels.to(torch.int8), scales, bias)
