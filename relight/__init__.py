"""Portrait relighting for phones and edge devices."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relight.errors import ImageError, LightError, NoFaceError, RelightError
    from relight.estimation.environment import Environment, read_environment
    from relight.estimation.estimator import Estimator
    from relight.files.lights import read_lights
    from relight.light import PRESETS, Light, Lighting
    from relight.pipeline.portrait import Portrait
    from relight.pipeline.relighter import Relighter
    from relight.pipeline.stream import Stream

__all__ = [
    "PRESETS",
    "Environment",
    "Estimator",
    "ImageError",
    "Light",
    "LightError",
    "Lighting",
    "NoFaceError",
    "Portrait",
    "RelightError",
    "Relighter",
    "Stream",
    "read_environment",
    "read_lights",
]

# Loaded on first use, so that training and rendering work without the inference runtimes.
_MODULES = {
    "errors": ("ImageError", "LightError", "NoFaceError", "RelightError"),
    "estimation.environment": ("Environment", "read_environment"),
    "estimation.estimator": ("Estimator",),
    "files.lights": ("read_lights",),
    "light": ("PRESETS", "Light", "Lighting"),
    "pipeline.portrait": ("Portrait",),
    "pipeline.relighter": ("Relighter",),
    "pipeline.stream": ("Stream",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
