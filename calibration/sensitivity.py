"""How much each layer, alone in int8, would harm the final image."""

import torch
from torch import Tensor, fx, nn

from calibration.observe import Example, with_gradients
from calibration.quantise import Plan, Scheme, activation_grid, round_activation


def sensitivities(graph: fx.GraphModule, samples: list[Example], plan: Plan) -> dict[str, float]:
    """The mean squared error that each int8 layer adds, to first order.

    One backward pass serves every layer, where trying each in turn would take a pass apiece.
    """
    layers = plan.int8_layers
    names = sorted(set(plan.ranges) | {layer.node for layer in layers})
    totals = {layer.name: 0.0 for layer in layers}
    for seen in with_gradients(graph, samples, names):
        rounding = {}
        for name, bounds in plan.ranges.items():
            values, gradient = seen[name]
            rounding[name] = _harm(
                round_activation(values, bounds, Scheme.INTEGER) - values, gradient
            )
        for layer in layers:
            plain, rounded = graph.get_submodule(layer.name), plan.weights[layer.name]
            assert isinstance(plain, nn.Conv2d)
            exact, gradient = seen[layer.node]
            features = seen[layer.reads[0][1]][0]
            error = plain._conv_forward(features, rounded.dequantised(), rounded.bias) - exact
            totals[layer.name] += _harm(error, gradient) + sum(rounding[t] for t in layer.tensors)
    return {name: total / len(samples) for name, total in totals.items()}


def flat_sensitivities(
    graph: fx.GraphModule, fields: list[Example], plan: Plan
) -> dict[str, float]:
    """The same on flat fields, where each channel has one rounding error for all its pixels.

    That error is a matter of luck, so this takes its expected size and not its present one.
    """
    harm = dict.fromkeys(plan.ranges, 0.0)
    for seen in with_gradients(graph, fields, list(harm)):
        for name, (_, gradient) in seen.items():
            step, _ = activation_grid(plan.ranges[name], Scheme.INTEGER)
            harm[name] += float(gradient.sum((2, 3)).square().sum()) * step**2 / 12 / len(fields)
    return {layer.name: sum(harm[name] for name in layer.tensors) for layer in plan.int8_layers}


def _harm(error: Tensor, gradient: Tensor) -> float:
    return float(torch.sum(error * gradient)) ** 2
