"""Whether a quantised graph passes the int8 gate on the calibration samples, with a margin."""

from collections.abc import Callable
from statistics import fmean

from torch import fx

from calibration.gates import GATES, LIGHT_GATES
from calibration.light_difference import light_difference
from calibration.observe import Example, final_image, outputs_of
from runtimes.compare import psnr
from runtimes.runner import Array

Trial = Callable[[fx.GraphModule], bool]

_MARGIN_DB = 3.0  # Other faces fare worse than the ones that set the ranges.
_FIELD_MARGIN_DB = 4.0  # Each backend rounds a flat field a little differently.
_PICTURES = 12
_LIGHT_MARGIN = 2.0  # A factor. One estimate's error has a long tail, where a picture's averages.


def picture_trial(graph: fx.GraphModule, portraits: list[Example], fields: list[Example]) -> Trial:
    def picture(network: fx.GraphModule, example: Example) -> Array:
        return final_image(outputs_of(network, example), example).numpy()

    def scorer(samples: list[Example]) -> Callable[[fx.GraphModule], list[float]]:
        expected = [(it, picture(graph, it)) for it in samples]
        return lambda rounded: [psnr(picture(rounded, it), wanted) for it, wanted in expected]

    gate, on_fields, on_portraits = GATES["int8"], scorer(fields), scorer(portraits[:_PICTURES])

    def holds(rounded: fx.GraphModule) -> bool:
        if min(on_fields(rounded)) < gate.probe_psnr + _FIELD_MARGIN_DB:
            return False
        scores = [score - _MARGIN_DB for score in on_portraits(rounded)]
        return fmean(scores) >= gate.mean_psnr and min(scores) >= gate.worst_psnr

    return holds


def light_trial(graph: fx.GraphModule, portraits: list[Example]) -> Trial:
    def estimate(network: fx.GraphModule, example: Example) -> Array:
        return outputs_of(network, example)["environment"].numpy()

    expected = [(it, estimate(graph, it)) for it in portraits]

    def holds(rounded: fx.GraphModule) -> bool:
        differences = (light_difference(estimate(rounded, it), wanted) for it, wanted in expected)
        return all(it.share_of(LIGHT_GATES["int8"]) * _LIGHT_MARGIN <= 1 for it in differences)

    return holds
