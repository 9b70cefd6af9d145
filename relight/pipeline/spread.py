"""Carries each face's maps onto the canvas, and on over shoulders, arms and hair."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from relight.pipeline.faces import Face
from relight.pipeline.geometry import Grid, resample
from relight.pipeline.maps import Maps
from relight.pipeline.rasters import Filler, luma, ramp, shrunk, tripled
from relight.pipeline.subject import Crop

_BODY_CELLS = 16  # Across a crop.
_MOST_BODY_CELLS = 256  # Across the canvas.
_BODY_DARKEST = 0.15  # An offset on black cloth would otherwise pass for a huge gain.
_NO_COLOUR = 0.01
_FEATHER = 0.12
_TERRITORY_SHARPNESS = 6.0


class Patch:
    """One face's crop, at the size of its maps."""

    def __init__(self, face: Face, crop: Crop, stride: int, presence: float = 1.0) -> None:
        self.face = face
        self.presence = presence
        self.pixels = shrunk(crop.image, stride)
        # The maps mean nothing outside the mask, and little on its very edge.
        self.known = cv2.erode(ramp(shrunk(crop.mask, stride), 0.3, 0.9), np.ones((3, 3), np.uint8))
        self._fill = Filler(self.known + 1e-6)
        self._monochrome = abs(self.pixels - tripled(luma(self.pixels))).max() < _NO_COLOUR

    def untinted(self, maps: Maps) -> Maps:
        """The network has its own idea of skin, which must not colour a black-and-white photo."""
        return Maps(*(tripled(luma(raster)) for raster in maps)) if self._monochrome else maps

    def filled(self, maps: Maps) -> Maps:
        return Maps(*map(self._fill, maps))

    def coarse(self, raster: np.ndarray, onto: Grid) -> np.ndarray:
        cells = shrunk(raster, len(raster) // _BODY_CELLS)
        return resample(cells, self.face.crop, onto, pad=True) * self.presence


class Spread:
    """A smooth gain lies under everything, and each face's own maps fade in over it.

    The weights at a pixel sum to 1, so nothing is lit twice and no crop's edge shows.
    """

    def __init__(self, canvas: Grid, patches: Sequence[Patch]) -> None:
        self._canvas, self._patches = canvas, patches
        _, _, width, height = canvas.window
        smallest = min(patch.face.crop.width for patch in patches)
        cell = max(smallest / _BODY_CELLS, max(width, height) / _MOST_BODY_CELLS)
        self._body = Grid(canvas.window, math.ceil(width / cell), math.ceil(height / cell))
        self._probes = [np.maximum(patch.pixels, _BODY_DARKEST) for patch in patches]
        self._knowns = [tripled(patch.known + 1e-6) for patch in patches]
        self._before = self._gather(self._probes) + 1e-12
        coverage = np.sum([patch.coarse(patch.known + 1e-6, self._body) for patch in patches], 0)
        self._fill = Filler(np.minimum(coverage, 1))
        self._parts = [canvas.part(patch.face.crop) for patch in patches]
        self._weights = [
            tripled(self._weight(patch, part))
            for patch, (part, _) in zip(patches, self._parts, strict=True)
        ]

    def __call__(self, lit: Sequence[Maps]) -> Maps:
        """From one pair of maps for each patch, to one pair for the canvas."""
        after = self._gather([m.applied_to(p) for m, p in zip(lit, self._probes, strict=True)])
        body = resample(self._fill(after / self._before), self._body.window, self._canvas)
        gain, offset = body.copy(), np.zeros_like(body)
        for patch, maps, (part, index), weight in zip(
            self._patches, lit, self._parts, self._weights, strict=True
        ):
            own = Maps(*(resample(raster, patch.face.crop, part) for raster in patch.filled(maps)))
            gain[index] += (own.gain - body[index]) * weight
            offset[index] += own.offset * weight
        return Maps(gain, offset)

    def _gather(self, rasters: Sequence[np.ndarray]) -> np.ndarray:
        each = zip(self._patches, rasters, self._knowns, strict=True)
        return np.sum(
            [patch.coarse(raster * known, self._body) for patch, raster, known in each], 0
        )

    def _weight(self, patch: Patch, part: Grid) -> np.ndarray:
        x, y = part.centres()
        crop = patch.face.crop
        across = ramp(0.5 - abs(x - patch.face.x) / crop.width, 0, _FEATHER)
        down = ramp(0.5 - abs(y - patch.face.y) / crop.height, 0, _FEATHER)
        weight = across * down * patch.presence
        rivals = [other for other in self._patches if other.face.crop.within(crop).area]
        if len(rivals) > 1:
            weight *= _claim(patch, x, y) / sum(_claim(rival, x, y) for rival in rivals)
        return weight


def _claim(patch: Patch, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    face = patch.face
    across, down = (
        np.exp(-_TERRITORY_SHARPNESS * (d / face.side) ** 2) for d in (x - face.x, y - face.y)
    )
    return across * down * patch.presence + 1e-20
