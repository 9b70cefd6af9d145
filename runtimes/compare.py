"""How far one tensor is from another."""

import math

import numpy as np

from runtimes.runner import Array, Tensors

EXACT_PSNR = 200.0
"""Stands for identical tensors, so that means and JSON stay finite."""


def psnr(actual: Array, expected: Array, peak: float = 1.0) -> float:
    """In dB. Any non-finite value, or an error beyond the peak, scores zero."""
    if not np.isfinite(actual).all():
        return 0.0
    error = float(np.mean(np.square(actual - expected, dtype=np.float64))) / peak**2
    return min(max(-10 * math.log10(error), 0.0), EXACT_PSNR) if error else EXACT_PSNR


def scaled_psnr(actual: Array, expected: Array) -> float:
    """The peak is one, or the largest expected magnitude if that is greater."""
    return psnr(actual, expected, max(1.0, float(np.abs(expected).max())))


def count_non_finite(tensors: Tensors) -> int:
    return sum(int((~np.isfinite(values)).sum()) for values in tensors.values())
