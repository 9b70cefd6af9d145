"""Make the quantisation plan: ranges, weights, and the fewest float layers that pass the gate."""

from bisect import bisect_left
from dataclasses import replace
from statistics import fmean

import torch
from torch import fx

from calibration.gates import GATES, MIN_INT8_SHARE
from calibration.layers import Layer, quantisable_layers
from calibration.observe import Example, displayed, examples
from calibration.quantise import Plan, Scheme, quantise
from calibration.ranges import choose_ranges
from calibration.sensitivity import sensitivities
from calibration.sets import CalibrationSet
from calibration.weights import round_weights
from runtimes.compare import psnr
from runtimes.manifest import RangeMethod

_MARGIN_DB = 3.0  # Other faces fare worse than the ones that set the ranges.
_TRIAL_SAMPLES = 16
_CHEAP_SHARE = 0.002  # Below this, what a float layer costs is its conversions, not its arithmetic.


@torch.no_grad()
def make_plan(
    graph: fx.GraphModule, size: int, calibration: CalibrationSet, method: RangeMethod = "error"
) -> Plan:
    """If no plan passes, return the best that is still int8, for parity to refuse."""
    samples = examples(calibration, size)
    layers = quantisable_layers(graph, size)
    tensors = sorted({tensor for layer in layers for tensor in layer.tensors})
    ranges = choose_ranges(graph, samples, tensors, method)
    all_int8 = Plan(layers, [], ranges, round_weights(graph, samples, layers))
    ranked = float_candidates(layers, sensitivities(graph, samples, all_int8))

    def with_float(count: int) -> Plan:
        kept = ranked[:count]
        rest = [layer for layer in layers if layer not in kept]
        return replace(all_int8, int8_layers=rest, float_layers=kept)

    trials = samples[:_TRIAL_SAMPLES]
    expected = [_picture(graph, example) for example in trials]

    def passes(count: int) -> bool:
        plan = with_float(count)
        return all(_passes(quantise(graph, plan, scheme), trials, expected) for scheme in Scheme)

    return with_float(bisect_left(range(len(ranked)), True, key=passes))


def float_candidates(layers: list[Layer], harm: dict[str, float]) -> list[Layer]:
    """The most harmful layers for their cost, as many as may stay in float."""
    spare = sum(layer.share for layer in layers) - MIN_INT8_SHARE
    ranked = []
    for layer in sorted(layers, key=lambda it: -harm[it.name] / max(it.share, _CHEAP_SHARE)):
        if layer.share < spare:
            spare -= layer.share
            ranked.append(layer)
    return ranked


def _picture(graph: fx.GraphModule, example: Example) -> torch.Tensor:
    return displayed(graph(example.image, example.light)["relit"], example)


def _passes(graph: fx.GraphModule, trials: list[Example], expected: list[torch.Tensor]) -> bool:
    gate = GATES["int8"]
    scores = [
        psnr(_picture(graph, example).numpy(), picture.numpy()) - _MARGIN_DB
        for example, picture in zip(trials, expected, strict=True)
    ]
    return fmean(scores) >= gate.mean_psnr and min(scores) >= gate.worst_psnr
