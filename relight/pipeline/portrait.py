"""A photo whose people are found, masked and encoded, so that each new light is cheap."""

from collections.abc import Sequence

import cv2
import numpy as np

from relight.contract import MAP_STRIDE
from relight.errors import RelightError
from relight.light import Lighting, Lights, Triple, as_lighting
from relight.pipeline.composite import composite
from relight.pipeline.maps import Maps, add_lights, finish
from relight.pipeline.metering import meter
from relight.pipeline.own_mask import OwnMask
from relight.pipeline.spread import Patch, Spread
from relight.pipeline.subject import Subject
from relight.pipeline.timing import stage
from relight.shipped import Network


class Shader:
    """Turns a lighting into maps for a subject's canvas."""

    def __init__(self, network: Network, subject: Subject, presences: Sequence[float]) -> None:
        self._network = network
        self._patches, self._encodings = [], []
        for face, presence in zip(subject.faces, presences, strict=True):
            with stage("mask"):
                crop = subject.crop(face, network.size)
                self._patches.append(Patch(face, crop, MAP_STRIDE, presence))
            with stage("encode"):
                self._encodings.append(network.encode(crop.tensor))
        with stage("mix"):
            self._spread = Spread(subject.canvas.grid, self._patches)
        self._shaded: dict[Triple, list[Maps]] = {}

    def __call__(self, lighting: Lighting) -> Maps:
        lights = [light for light in lighting.lights if any(light.power)]
        with stage("shade"):
            # Only a light that has moved since the last call runs the network.
            previous = self._shaded
            positions = {light.position for light in lights}
            self._shaded = shaded = {at: previous.get(at) or self._shade(at) for at in positions}
        with stage("mix"):
            lit = []
            for face, patch in enumerate(self._patches):
                each = [(shaded[light.position][face], light.power) for light in lights]
                lit.append(add_lights(patch.pixels, each, lighting.ambient))
            return self._spread(lit)

    def _shade(self, position: Triple) -> list[Maps]:
        # Intensity is applied afterwards, so a quantised model stays within its ranges.
        light = np.array([[*position, 1]], np.float32)
        shaded = [
            Maps(*(cv2.merge(list(raster[0])) for raster in self._network.shade(encoding, light)))
            for encoding in self._encodings
        ]
        if not all(np.isfinite(raster).all() for maps in shaded for raster in maps):
            raise RelightError("the model gave NaN or infinity: check it with relight-parity")
        return [patch.untinted(maps) for patch, maps in zip(self._patches, shaded, strict=True)]


class Portrait:
    """Made by `Relighter.prepare`. Threads may share it."""

    def __init__(
        self, network: Network, image: np.ndarray, subject: Subject, mask: np.ndarray | None
    ) -> None:
        self._image, self._canvas = image, subject.canvas
        self.faces = subject.faces
        self.suggested = meter(subject)
        """The default lighting, fitted to this photo."""
        self._shader = Shader(network, subject, [1.0] * len(subject.faces))
        self._weight, self._mask = subject.matte.share, None
        if mask is not None:  # It is exact, so it waits for the full-size step.
            self._weight = np.ones_like(self._weight)
            with stage("mask"):
                self._mask = OwnMask.of(mask, subject.canvas.image, subject.matte.alpha)

    def relight(self, lights: Lights = None, ambient: float | None = None) -> np.ndarray:
        """A new array like the photo. `ambient` overrides that of a preset or `Lighting`."""
        maps = self._shader(as_lighting(self.suggested if lights is None else lights, ambient))
        with stage("mix"):
            maps = finish(self._canvas.image, maps, self._weight)
        with stage("composite"):
            return composite(self._image, self._canvas.grid, maps, self._weight, self._mask)
