"""Three ways to choose the range that a tensor's 256 levels span."""

from collections.abc import Collection

import torch
from torch import Tensor, fx

from calibration.observe import Example, values_of, with_gradients
from calibration.quantise import Range
from runtimes.manifest import RangeMethod

_BINS = 1024
_TAIL = 1e-4
_CANDIDATES = torch.linspace(0.1, 1, 46)
# Clipped pixels lie together and err the same way, so they cost more than rounding noise does.
_CLIPPING_WEIGHT = 30


def choose_ranges(
    graph: fx.GraphModule, samples: list[Example], tensors: Collection[str], method: RangeMethod
) -> dict[str, Range]:
    extremes = extreme_ranges(graph, samples, tensors)
    if method == "minmax":
        return extremes
    histograms = {name: torch.zeros(_BINS, dtype=torch.float64) for name in tensors}
    for seen in with_gradients(graph, samples, tensors):
        for name, pair in seen.items():
            values, gradient = map(_thinned, pair)
            weight = gradient.square() if method == "error" else None
            counts = torch.histogram(values, _BINS, range=extremes[name], weight=weight).hist
            histograms[name] += counts
    choose = least_error_range if method == "error" else percentile_range
    return {name: choose(histograms[name], extremes[name]) for name in tensors}


def percentile_range(histogram: Tensor, extremes: Range) -> Range:
    """Leave out one value in ten thousand at each end."""
    edges = torch.linspace(*extremes, len(histogram) + 1)
    below = histogram.cumsum(0) / histogram.sum()
    low, high = edges[(below < _TAIL).sum()], edges[(below < 1 - _TAIL).sum() + 1]
    return min(float(low), 0.0), max(float(high), 0.0)


def least_error_range(histogram: Tensor, extremes: Range) -> Range:
    """Trade rounding against clipping. Each value counts by its pull on the final image."""
    if not histogram.any():
        return extremes
    edges = torch.linspace(*extremes, len(histogram) + 1, dtype=torch.float64)
    centres = (edges[1:] + edges[:-1]) / 2
    lows, highs = extremes[0] * _CANDIDATES, extremes[1] * _CANDIDATES
    under = (lows[:, None] - centres).clamp(min=0).square() @ histogram
    over = (centres - highs[:, None]).clamp(min=0).square() @ histogram
    rounding = ((highs - lows[:, None]) / 255).square() / 12 * histogram.sum()
    error = rounding + _CLIPPING_WEIGHT * (under[:, None] + over)
    low, high = divmod(int(error.argmin()), len(highs))
    return float(lows[low]), float(highs[high])


def covering(ranges: dict[str, Range], others: dict[str, Range]) -> dict[str, Range]:
    return {
        name: (min(low, others[name][0]), max(high, others[name][1]))
        for name, (low, high) in ranges.items()
    }


def _thinned(values: Tensor) -> Tensor:
    """Every fifth value of a large tensor. Five shares no factor with a usual width."""
    return values.flatten()[::5].contiguous() if values.numel() > 100_000 else values


def extreme_ranges(
    graph: fx.GraphModule, samples: list[Example], tensors: Collection[str]
) -> dict[str, Range]:
    extremes = dict.fromkeys(tensors, (0.0, 1e-6))
    for example in samples:
        values = values_of(graph, example, tensors)
        for name, (low, high) in extremes.items():
            least, most = values[name].aminmax()
            extremes[name] = min(low, float(least)), max(high, float(most))
    return extremes
