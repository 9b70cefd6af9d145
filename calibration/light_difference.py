"""How far the light of one estimate is from another's. Estimates are (1, 3, 32, 64), as encoded."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from calibration.gates import LightGate
from relight.estimation.sphere import decode, degrees_between, key_light, matte_transport
from runtimes.runner import Array

_SPHERE_SIDE = 32


class LightDifference(NamedTuple):
    key_degrees: float
    sphere_percent: float
    """The diffuse sphere's RMS error in linear RGB, against its own RMS. No scale is fitted."""

    def share_of(self, gate: LightGate) -> float:
        """Above 1, it misses."""
        return max(self.key_degrees / gate.key_degrees, self.sphere_percent / gate.sphere_percent)


def radiance(estimate: Array) -> Array:
    """Non-finite values are counted elsewhere, and must not spread into the other figures."""
    return decode(np.nan_to_num(estimate[0]))


def _diffuse_sphere(estimate: Array) -> Array:
    """(N, 3): the pixels of a white matte ball."""
    return matte_transport(_SPHERE_SIDE) @ radiance(estimate).reshape(-1, 3)


def light_difference(actual: Array, expected: Array) -> LightDifference:
    keys = (key_light(radiance(it).astype(np.float64))[0] for it in (actual, expected))
    sphere, wanted = _diffuse_sphere(actual), _diffuse_sphere(expected)
    error = np.linalg.norm(sphere - wanted) / np.linalg.norm(wanted)
    return LightDifference(degrees_between(*keys), 100 * float(error))


def relative_sphere(estimate: Tensor) -> Tensor:
    """For gradients: the diffuse sphere in units of its RMS, but for the encoding's constant."""
    level = np.sqrt(np.mean(np.square(_diffuse_sphere(estimate.detach().numpy()))))
    transport = torch.from_numpy(matte_transport(_SPHERE_SIDE))
    return transport @ estimate[0].flatten(1).exp().T / float(level)
