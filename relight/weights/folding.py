"""A checkpoint's weights with everything that inference can precompute folded in. No torch."""

import re
from collections.abc import Mapping

import numpy as np

from relight.contract import LUMA, OPPONENTS
from runtimes.runner import Array, Tensors

_STEMS = ("encoder.0.0.weight", "colours.0.0.weight")
_NORM_EPSILON = 1e-5
_NORM_ENTRIES = ("weight", "bias", "running_mean", "running_var")


def fold_weights(state: Mapping[str, Array]) -> Tensors:
    """The state of a network's tuned form (calibration/tuned.py), from its plain state."""
    weights = {
        name: array.astype(np.float32)
        for name, array in state.items()
        if not name.endswith("num_batches_tracked")
    }
    for name in state:
        if name.endswith(".1.running_var"):
            _fold_batch_norm(weights, name.removesuffix(".1.running_var"))
        elif name.endswith(".temperature"):
            channels = len(state[name.replace(".temperature", ".output.bias")])
            weights[name] = weights[name].repeat(channels // len(state[name]))[:, None]
    # A stem's channels are fixed mixes of red, green and blue.
    mixes = np.array(OPPONENTS if "code.0.weight" in state else (*np.eye(3), LUMA), np.float32)
    for stem in weights.keys() & _STEMS:
        weights[stem] = np.einsum("omyx,mc->ocyx", weights[stem], mixes, order="C")
    # The estimator's `code` layer becomes its encoder's last stage.
    return {re.sub(r"^code\.", "encoder.5.", name): array for name, array in weights.items()}


def _fold_batch_norm(weights: Tensors, block: str) -> None:
    scale, shift, mean, variance = (weights.pop(f"{block}.1.{entry}") for entry in _NORM_ENTRIES)
    scale = scale / np.sqrt(variance + _NORM_EPSILON)
    weights[f"{block}.0.weight"] *= scale[:, None, None, None]
    weights[f"{block}.0.bias"] = shift - mean * scale
