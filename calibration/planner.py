"""Make the quantisation plan: ranges, weights, and the fewest float layers that pass the gate."""

from bisect import bisect_left
from dataclasses import replace

import torch
from torch import fx

from calibration.gates import MIN_INT8_SHARE
from calibration.graph import estimates_light
from calibration.layers import Layer, pooled_tensors, quantisable_layers
from calibration.observe import examples, flat_fields
from calibration.quantise import Plan, Scheme, quantise
from calibration.ranges import choose_ranges, covering, extreme_ranges
from calibration.sensitivity import flat_sensitivities, sensitivities
from calibration.sets import CalibrationSet
from calibration.trials import light_trial, picture_trial
from calibration.weights import round_weights
from runtimes.manifest import RangeMethod

_FIELD_WEIGHT = 0.1  # The gate for flat fields lies 10 dB lower.
_SENSITIVITY_SAMPLES = 16
_CHEAP_SHARE = 0.002  # Below this, what a float layer costs is its conversions, not its arithmetic.


@torch.no_grad()
def make_plan(
    graph: fx.GraphModule, size: int, calibration: CalibrationSet, method: RangeMethod = "error"
) -> Plan:
    """If no plan passes, return the best that is still int8, for parity to refuse."""
    portraits = examples(calibration, size)
    if estimates_light(graph):  # A flat field has no light to estimate.
        fields, holds = [], light_trial(graph, portraits)
    else:
        fields = flat_fields(calibration, size)
        holds = picture_trial(graph, portraits, fields)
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
    costs = {layer.name: max(layer.share, _CHEAP_SHARE) for layer in layers}
    if estimates_light(graph):  # Two layers of little arithmetic hold most of its weights.
        total = sum(it.levels.numel() for it in weights.values())
        costs = {name: cost + weights[name].levels.numel() / total for name, cost in costs.items()}
    ranked = float_candidates(layers, {name: harm[name] / costs[name] for name in harm})

    def with_float(count: int) -> Plan:
        kept = ranked[:count]
        rest = [layer for layer in layers if layer not in kept]
        return replace(all_int8, int8_layers=rest, float_layers=kept)

    def passes(count: int) -> bool:
        return all(holds(quantise(graph, with_float(count), scheme)) for scheme in Scheme)

    return with_float(bisect_left(range(len(ranked)), True, key=passes))


def float_candidates(layers: list[Layer], harm_per_cost: dict[str, float]) -> list[Layer]:
    """The most harmful layers for their cost, as many as may stay in float."""
    spare = sum(layer.share for layer in layers) - MIN_INT8_SHARE
    ranked = []
    for layer in sorted(layers, key=lambda it: -harm_per_cost[it.name]):
        if layer.share < spare:
            spare -= layer.share
            ranked.append(layer)
    return ranked
