"""Small operations on float32 rasters, in the forms that OpenCV and NumPy run fastest."""

from functools import cache

import cv2
import numpy as np

from relight.contract import LUMA

_LUMA_ROW = np.array([LUMA], np.float32)
_FULL_COVERAGE = 0.25


@cache
def keep_freed_memory() -> None:
    """Stops glibc from handing each frame's rasters back to the kernel, which costs a fifth more.

    Once it has freed a block of some size, it keeps up to twice as much (see mallopt(3)).
    """
    np.empty(31 << 20, np.uint8)


def tripled(plane: np.ndarray) -> np.ndarray:
    """Multiplying by this is four times as fast as broadcasting over three channels."""
    return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)


def luma(image: np.ndarray) -> np.ndarray:
    return cv2.transform(image, _LUMA_ROW)


def brightest(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image)
    return np.maximum(np.maximum(red, green, out=red), blue, out=red)


def percentile(values: np.ndarray, percent: float) -> float:
    """As NumPy's, whose first call imports numpy.ma, which takes as long as a network."""
    ranks = np.arange(values.size)
    return float(np.interp(percent / 100 * ranks[-1], ranks, np.sort(values, None)))


def ramp(values: np.ndarray, start: float, stop: float) -> np.ndarray:
    """0 at `start` and 1 at `stop`, flat beyond both, with no corners (smoothstep)."""
    t = (values - start) * (1 / (stop - start))
    t.clip(0, 1, out=t)
    return (3 - 2 * t) * t * t


def resized(raster: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(raster, like.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def shrunk(raster: np.ndarray, factor: int) -> np.ndarray:
    """By halving, since OpenCV's area filter is slow on sizes that do not divide."""
    size = [max(side // factor, 1) for side in raster.shape[1::-1]]
    while raster.shape[1] > 2 * size[0] + 1:
        raster = cv2.resize(raster, [max(side // 2, 1) for side in raster.shape[1::-1]])
    return cv2.resize(raster, size)


class Filler:
    """Keeps a raster where it is known, and continues it ever more smoothly from there.

    This is push-pull interpolation. The weights are worked out once, for any number of rasters.
    """

    def __init__(self, known: np.ndarray) -> None:
        self._known = tripled(known)
        self._levels: list[tuple[np.ndarray, np.ndarray]] = []
        coverage = known
        while max(coverage.shape) > 1:
            trust = np.minimum(coverage / _FULL_COVERAGE, 1) if self._levels else coverage
            self._levels.append((tripled(trust / np.maximum(coverage, 1e-12)), tripled(1 - trust)))
            coverage = cv2.pyrDown(coverage)
        self._total = max(coverage.item(), 1e-12)

    def __call__(self, raster: np.ndarray) -> np.ndarray:
        sums = [raster * self._known]
        for _ in self._levels:
            sums.append(cv2.pyrDown(sums[-1]))
        filled = sums.pop() / self._total
        for (own, inherited), level in zip(self._levels[::-1], sums[::-1], strict=True):
            filled = cv2.pyrUp(filled, dstsize=level.shape[1::-1])
            filled *= inherited
            cv2.accumulateProduct(level, own, filled)
        return filled
