"""Make the quantisation plan: ranges, weights, and the fewest float layers that pass the gate."""

from bisect import bisect_left
from dataclasses import replace
from statistics import fmean

import torch
from torch import fx

from calibration.gates import GATES, MIN_INT8_SHARE
from calibration.layers import Layer, pooled_tensors, quantisable_layers
from calibration.observe import Example, displayed, examples, flat_fields
from calibration.quantise import Plan, Scheme, quantise
from calibration.ranges import choose_ranges, covering, extreme_ranges
from calibration.sensitivity import flat_sensitivities, sensitivities
from calibration.sets import CalibrationSet
from calibration.weights import round_weights
from runtimes.compare import psnr
from runtimes.manifest import RangeMethod
from runtimes.runner import Array

_MARGIN_DB = 3.0  # Other faces fare worse than the ones that set the ranges.
_FIELD_MARGIN_DB = 4.0  # Each backend rounds a flat field a little differently.
_FIELD_WEIGHT = 0.1  # The gate for flat fields lies 10 dB lower.
_SENSITIVITY_SAMPLES = 16
_TRIAL_SAMPLES = 12
_CHEAP_SHARE = 0.002  # Below this, what a float layer costs is its conversions, not its arithmetic.


@torch.no_grad()
def make_plan(
    graph: fx.GraphModule, size: int, calibration: CalibrationSet, method: RangeMethod = "error"
) -> Plan:
    """If no plan passes, return the best that is still int8, for parity to refuse."""
    portraits, fields = examples(calibration, size), flat_fields(calibration, size)
    layers = quantisable_layers(graph, size)
    tensors = sorted({tensor for layer in layers for tensor in layer.tensors})
    ranges = choose_ranges(graph, portraits, tensors, method)
    ranges = covering(ranges, extreme_ranges(graph, fields, tensors))
    ranges |= {pooled: ranges[source] for pooled, source in pooled_tensors(graph).items()}
    weights = {layer.name: round_weights(graph.get_submodule(layer.name)) for layer in layers}
    all_int8 = Plan(layers, [], ranges, weights)
    harm = sensitivities(graph, portraits[:_SENSITIVITY_SAMPLES], all_int8)
    for name, flat_harm in flat_sensitivities(graph, fields, all_int8).items():
        harm[name] += _FIELD_WEIGHT * flat_harm
    ranked = float_candidates(layers, harm)

    def with_float(count: int) -> Plan:
        kept = ranked[:count]
        rest = [layer for layer in layers if layer not in kept]
        return replace(all_int8, int8_layers=rest, float_layers=kept)

    gate = GATES["int8"]
    on_fields, on_portraits = _Trial(graph, fields), _Trial(graph, portraits[:_TRIAL_SAMPLES])

    def holds(rounded: fx.GraphModule) -> bool:
        if min(on_fields.scores(rounded)) < gate.probe_psnr + _FIELD_MARGIN_DB:
            return False
        scores = [score - _MARGIN_DB for score in on_portraits.scores(rounded)]
        return fmean(scores) >= gate.mean_psnr and min(scores) >= gate.worst_psnr

    def passes(count: int) -> bool:
        return all(holds(quantise(graph, with_float(count), scheme)) for scheme in Scheme)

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


def _picture(graph: fx.GraphModule, example: Example) -> Array:
    return displayed(graph(example.image, example.light)["relit"], example).numpy()


class _Trial:
    def __init__(self, graph: fx.GraphModule, samples: list[Example]) -> None:
        self._expected = [(example, _picture(graph, example)) for example in samples]

    def scores(self, rounded: fx.GraphModule) -> list[float]:
        return [psnr(_picture(rounded, example), picture) for example, picture in self._expected]
