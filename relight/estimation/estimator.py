"""The way in to light estimation."""

from pathlib import Path

import numpy as np

from relight import shipped
from relight.errors import RelightError
from relight.estimation import lamps, sphere
from relight.estimation.environment import Environment
from relight.light import Lighting
from relight.pipeline.arrays import checked_image, checked_mask, eight_bit
from relight.pipeline.metering import exposure_lift
from relight.pipeline.subject import Subject, SubjectFinder
from runtimes.runner import RunOptions


class Estimator:
    """Runs "estimator" or a bundle's folder, on the largest face. Threads may share it.

    Images and masks are as for `Relighter`. Each method raises NoFaceError.
    """

    def __init__(
        self,
        model: str | Path | shipped.EstimatorModel = "estimator",
        options: RunOptions | None = None,
    ) -> None:
        self._model = (
            shipped.open_estimator(model, options) if isinstance(model, str | Path) else model
        )
        self._finder = SubjectFinder()

    def estimate(self, image: np.ndarray, *, mask: np.ndarray | None = None) -> Environment:
        """The light that the portrait was taken in."""
        return self._environment(self._subject(image, mask))

    def fill(self, image: np.ndarray, *, mask: np.ndarray | None = None) -> Lighting:
        """All of the photo's own light, and one more that opens its shadows if they need it."""
        subject = self._subject(image, mask)
        light = lamps.fill(self._environment(subject).radiance, exposure_lift(subject))
        return Lighting((light,), ambient=1)

    def _subject(self, image: np.ndarray, mask: np.ndarray | None) -> Subject:
        image = checked_image(image)
        own_mask = None if mask is None else checked_mask(mask, image)
        return self._finder.find(eight_bit(image), self._model.size, own_mask)

    def _environment(self, subject: Subject) -> Environment:
        encoded = self._model(subject.crop(subject.faces[0], self._model.size).tensor)
        if not np.isfinite(encoded).all():
            raise RelightError("the model gave NaN or infinity: check it with relight-parity")
        return Environment(sphere.decode(encoded))
