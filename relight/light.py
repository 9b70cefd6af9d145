"""Lights, as a photographer places them, and the set-ups that have names."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from relight.contract import GAMMA
from relight.errors import LightError

DEFAULT_AMBIENT = 0.4
WHITE_KELVIN = 6500.0
_LIMITS = {
    "azimuth": (-360, 360),
    "elevation": (-90, 90),
    "intensity": (0, 100),
    "distance": (0.1, 100),
    "kelvin": (1500, 15000),
    "ambient": (0, 4),
}
_PRIMARY_NANOMETRES = (610, 550, 465)
_SECOND_RADIATION_CONSTANT = 1.4388e7  # In nanometre kelvins.
LINEAR_LUMINANCE = (0.2126, 0.7152, 0.0722)

Triple = tuple[float, float, float]


def _number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise LightError(f"{name} must be a number from {low} to {high}, not {value!r}")
    return float(value)


def _parse_colour(colour: object) -> Triple:
    if isinstance(colour, str) and re.fullmatch(r"#?[0-9a-fA-F]{6}", colour):
        colour = [byte / 255 for byte in bytes.fromhex(colour.lstrip("#"))]
    channels = [] if isinstance(colour, str) or not isinstance(colour, Iterable) else list(colour)
    if len(channels) != 3:
        raise LightError(f'colour must be "#rrggbb" or three numbers from 0 to 1, not {colour!r}')
    red, green, blue = (_number("each channel of colour", channel, 0, 1) for channel in channels)
    return red, green, blue


def _black_body(kelvin: float) -> list[float]:
    """Linear RGB of luminance 1, by Planck's law at each primary, white at WHITE_KELVIN."""
    channels = [
        math.expm1(_SECOND_RADIATION_CONSTANT / (wavelength * WHITE_KELVIN))
        / math.expm1(_SECOND_RADIATION_CONSTANT / (wavelength * kelvin))
        for wavelength in _PRIMARY_NANOMETRES
    ]
    luminance = sum(c * weight for c, weight in zip(channels, LINEAR_LUMINANCE, strict=True))
    return [channel / luminance for channel in channels]


@dataclass(frozen=True)
class Light:
    """A point light. Positive azimuth is to the image's right and positive elevation is above.

    Angles are degrees and distance is in rig radii. Brightness is intensity / distance**2, and a
    frontal light of brightness 1 leaves a face about as bright as it was. `colour` is a gel in
    front of a lamp whose temperature is `kelvin`.
    """

    azimuth: float = 0.0
    elevation: float = 0.0
    intensity: float = 1.0
    distance: float = 1.0
    colour: Triple | str = (1.0, 1.0, 1.0)
    kelvin: float = WHITE_KELVIN

    def __post_init__(self) -> None:
        for name in ("azimuth", "elevation", "intensity", "distance", "kelvin"):
            object.__setattr__(self, name, _number(name, getattr(self, name), *_LIMITS[name]))
        object.__setattr__(self, "colour", _parse_colour(self.colour))

    @classmethod
    def from_position(cls, x: float, y: float, z: float, intensity: float = 1.0) -> "Light":
        """x points to the image's right, y toward the camera and z up, in rig radii."""
        azimuth, elevation = math.atan2(x, y), math.atan2(z, math.hypot(x, y))
        return cls(math.degrees(azimuth), math.degrees(elevation), intensity, math.hypot(x, y, z))

    @property
    def position(self) -> Triple:
        azimuth, elevation = math.radians(self.azimuth), math.radians(self.elevation)
        level = self.distance * math.cos(elevation)
        height = self.distance * math.sin(elevation)
        return level * math.sin(azimuth), level * math.cos(azimuth), height

    @property
    def gel(self) -> Triple:
        """`colour` as three gamma-encoded numbers."""
        return _parse_colour(self.colour)

    @property
    def hex(self) -> str:
        """`colour` as #rrggbb."""
        return f"#{bytes(round(255 * channel) for channel in self.gel).hex()}"

    @property
    def power(self) -> Triple:
        """Intensity in linear red, green and blue."""
        red, green, blue = (
            self.intensity * gel**GAMMA * lamp
            for gel, lamp in zip(self.gel, _black_body(self.kelvin), strict=True)
        )
        return red, green, blue


@dataclass(frozen=True)
class Lighting:
    """Lights, and how much of the photo's own light stays: 0 is none and 1 is all."""

    lights: tuple[Light, ...]
    ambient: float = DEFAULT_AMBIENT

    def __post_init__(self) -> None:
        lights = tuple(self.lights)
        for light in lights:
            if not isinstance(light, Light):
                raise LightError(f"expected a Light, a list of them or a preset, not {light!r}")
        object.__setattr__(self, "lights", lights)
        object.__setattr__(self, "ambient", _number("ambient", self.ambient, *_LIMITS["ambient"]))

    def scaled(self, factor: float) -> "Lighting":
        """The same, with every light's intensity multiplied."""
        factor = _number("intensity", factor, *_LIMITS["intensity"])
        lights = (replace(light, intensity=light.intensity * factor) for light in self.lights)
        return replace(self, lights=tuple(lights))

    def with_key(self, **changes: Any) -> "Lighting":
        """The same, with some fields of the first light changed."""
        key, *others = self.lights or (Light(),)
        return replace(self, lights=(replace(key, **changes), *others))


PRESETS = {
    "natural": Lighting((Light(38, 18, 1.25),), 0.5),
    "loop": Lighting((Light(40, 25, 1.3),), 0.2),
    "rembrandt": Lighting((Light(55, 32, 1.6),), 0.08),
    "butterfly": Lighting((Light(0, 38, 1.3),), 0.2),
    "split": Lighting((Light(85, 5, 2.2),), 0.04),
    "rim": Lighting((Light(130, 20, 2.2), Light(-130, 20, 2.2)), 0.5),
    "sunset": Lighting((Light(-55, 10, 1.3, kelvin=3600), Light(60, 30, 0.15, kelvin=12000)), 0.2),
    "neon": Lighting(
        (Light(-65, 10, 1.6, colour="#ff4fa3"), Light(65, 10, 1.6, colour="#4f8cff")), 0.1
    ),
}
DEFAULT_PRESET = "natural"

Lights = Light | Iterable[Light] | Lighting | str | None
"""Whatever names a lighting. A string is a preset, and None is the default."""


def as_lighting(lights: Lights, ambient: float | None = None) -> Lighting:
    if lights is None:
        lights = DEFAULT_PRESET
    if isinstance(lights, str):
        if lights.lower() not in PRESETS:
            raise LightError(f"no preset is called {lights!r}: choose from {', '.join(PRESETS)}")
        lights = PRESETS[lights.lower()]
    if not isinstance(lights, Lighting):
        lights = Lighting(tuple(lights) if isinstance(lights, Iterable) else (lights,))
    return lights if ambient is None else replace(lights, ambient=ambient)
