"""What the light options of `relight apply` mean together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import relight
from relight.errors import ImageError, LightError, NoFaceError
from relight.files.lights import read_lights
from relight.files.photo import read_photo
from relight.light import Lighting, as_lighting

FittedLighting = Callable[[np.ndarray, np.ndarray | None], Lighting]
"""From a picture and its mask."""


@dataclass(frozen=True)
class LightOptions:
    preset: str | None
    lights: Path | None
    like: Path | None
    env: Path | None
    auto: bool
    turn: float | None
    key: dict[str, Any]
    """New values for the fields of the first light."""

    def __post_init__(self) -> None:
        sources = ("preset", "lights", "like", "env", "auto")
        given = [f"--{name}" for name in sources if getattr(self, name)]
        if len(given) > 1:
            raise LightError(f"pass {given[0]} or {given[1]}, not both")
        if self.turn is not None and not (self.like or self.env):
            raise LightError("--turn goes with --like or --env")
        if (self.like or self.env or self.auto) and (others := self.key.keys() - {"intensity"}):
            raise LightError(f"{given[0]} places its own lights, so it takes no --{min(others)}")

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.lights, self.like, self.env) if path]

    def lighting(self) -> Lighting | FittedLighting | None:
        """None if no light is described."""
        intensity = self.key.get("intensity", 1)
        if self.auto:
            estimator = relight.Estimator()
            return lambda image, mask: estimator.fill(image, mask=mask).scaled(intensity)
        if self.like or self.env:
            return self._environment().turned(self.turn or 0).lighting().scaled(intensity)
        if not (self.preset or self.lights or self.key):
            return None
        lighting = as_lighting(read_lights(self.lights) if self.lights else self.preset)
        return lighting.with_key(**self.key) if self.key else lighting

    def _environment(self) -> "relight.Environment":
        if self.env:
            return relight.read_environment(self.env)
        assert self.like
        try:
            return relight.Estimator().estimate(read_photo(self.like).srgb)
        except (ImageError, NoFaceError) as error:
            raise type(error)(f"{self.like}: {error}") from error
