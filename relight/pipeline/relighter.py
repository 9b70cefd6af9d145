"""The way in: a model, and the finder of the people that it relights."""

from functools import cache, partial
from pathlib import Path

import numpy as np

from relight import shipped
from relight.light import Lights
from relight.pipeline.arrays import checked_image, checked_mask, eight_bit
from relight.pipeline.portrait import Portrait
from relight.pipeline.rasters import keep_freed_memory
from relight.pipeline.stream import Stream, network_for_pairs
from relight.pipeline.subject import SubjectFinder
from runtimes.runner import RunOptions


class Relighter:
    """Runs "full", "mobile" or a bundle's folder. Threads may share it.

    Images are RGB arrays of shape (height, width, 3), uint8 or uint16, and are never changed.
    A mask is (height, width): uint8, bool, or floats from 0 to 1.
    """

    def __init__(
        self, model: str | Path | shipped.Network = "full", options: RunOptions | None = None
    ) -> None:
        self._network = (
            shipped.open_network(model, options) if isinstance(model, str | Path) else model
        )
        self._for_pairs = cache(partial(network_for_pairs, model, options))
        self._finder = SubjectFinder()
        keep_freed_memory()

    def relight(
        self,
        image: np.ndarray,
        lights: Lights = None,
        ambient: float | None = None,
        *,
        mask: np.ndarray | None = None,
    ) -> np.ndarray:
        """With no `lights`, one is fitted to the photo. Raises NoFaceError.

        `ambient` is how much of the photo's own light stays.
        """
        return self._prepare(checked_image(image), mask).relight(lights, ambient)

    def prepare(self, image: np.ndarray, *, mask: np.ndarray | None = None) -> Portrait:
        """Find, mask and encode once, for any number of lightings. Raises NoFaceError."""
        return self._prepare(checked_image(image).copy(), mask)

    def stream(self) -> Stream:
        """For the frames of one camera or video."""
        return Stream(self._network, self._finder, self._for_pairs)

    def _prepare(self, image: np.ndarray, mask: np.ndarray | None) -> Portrait:
        if mask is not None:
            mask = checked_mask(mask, image)
        subject = self._finder.find(eight_bit(image), self._network.size, mask)
        return Portrait(self._network, image, subject, mask)
