"""What the studio page asks for: previews of one photo, and its full-size result."""

import base64
import math
import secrets
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from relight.contract import GAMMA
from relight.estimation.estimator import Estimator
from relight.files.encoding import encode_photo
from relight.files.formats import PHOTO_FORMATS
from relight.files.photo import decode_photo
from relight.light import PRESETS, Light, Lighting, Triple
from relight.pipeline.geometry import Grid, Pyramid
from relight.pipeline.relighter import Relighter
from relight.pipeline.timing import record_stages

DIFFERENCE_GAIN = 16
_PREVIEW_SIDE = 1280
_THUMBNAIL_SIDE = 160

Json = dict[str, Any]


def _data_url(rgb: np.ndarray) -> str:
    jpeg = cv2.imencode(
        ".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, 93)
    )
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg[1].tobytes()).decode()}"


def _glow(light: Light) -> str:
    power = np.array(Light(colour=light.colour, kelvin=light.kelvin).power)
    return Light(colour=((power / max(power.max(), 1e-6)) ** (1 / GAMMA)).tolist()).hex


def describe_lighting(lighting: Lighting) -> Json:
    """In the whole degrees that the page's sliders have."""
    lights = (
        replace(light, azimuth=round(light.azimuth), elevation=round(light.elevation))
        for light in lighting.lights
    )
    return {
        "ambient": lighting.ambient,
        "light": [asdict(light) | {"colour": light.hex} for light in lights],
    }


def describe_presets() -> Json:
    return {name: describe_lighting(lighting) for name, lighting in PRESETS.items()}


class _Preview:
    """One model's view of the photo, with how long its network takes."""

    def __init__(self, relighter: Relighter, image: np.ndarray) -> None:
        relighter.relight(image)  # A model's first run is slow, and would spoil the timing.
        with record_stages() as seconds:
            self.portrait = relighter.prepare(image)
        self._encode_seconds, self._shade_seconds = seconds["encode"], 0.0
        self._positions: set[Triple] = set()

    def relight(self, lighting: Lighting) -> np.ndarray:
        with record_stages() as seconds:
            relit = self.portrait.relight(lighting)
        positions = {light.position for light in lighting.lights if any(light.power)}
        if moved := positions - self._positions:  # The others came from the portrait's cache.
            self._shade_seconds = seconds["shade"] / len(moved)
        self._positions = positions
        return relit

    @property
    def milliseconds(self) -> float:
        """For one face and one light."""
        return 1000 * (self._encode_seconds + self._shade_seconds) / len(self.portrait.faces)


class Session:
    def __init__(self, relighters: Sequence[Relighter], name: str, data: bytes) -> None:
        self.id = secrets.token_hex(8)
        self._relighter = relighters[0]
        self._name = Path(name)
        self._photo = decode_photo(data)
        image = self._photo.srgb
        scale = min(_PREVIEW_SIDE / max(image.shape), 1)
        self._image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._previews = [_Preview(relighter, self._image) for relighter in relighters]

    def describe(self) -> Json:
        preview = self._previews[0]
        face = preview.portrait.faces[0]
        head = Grid(face.around(1.7), _THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
        heads = {
            name: cv2.convertScaleAbs(Pyramid(preview.relight(lighting)).sample(head), alpha=255)
            for name, lighting in PRESETS.items()
        }
        height, width, _ = self._photo.pixels.shape
        suffix = self._name.suffix if self._name.suffix.lower() in PHOTO_FORMATS else ".png"
        return {
            "id": self.id,
            "name": self._name.name,
            "saveAs": f"{self._name.stem}-relit{suffix}",
            "width": width,
            "height": height,
            "faces": len(preview.portrait.faces),
            "centre": [face.x / self._image.shape[1], face.y / self._image.shape[0]],
            "original": _data_url(self._image),
            "thumbnails": {name: _data_url(head) for name, head in heads.items()},
        }

    def render(self, lighting: Lighting) -> Json:
        images = [preview.relight(lighting) for preview in self._previews]
        reply: Json = {
            "images": [_data_url(image) for image in images],
            "milliseconds": [preview.milliseconds for preview in self._previews],
            "glows": [_glow(light) for light in lighting.lights],
        }
        if len(images) == 2:
            first, second = images
            difference = cv2.absdiff(first, second)
            reply["images"].append(
                _data_url(cv2.convertScaleAbs(difference, alpha=DIFFERENCE_GAIN))
            )
            # The untouched background would flatter the figure.
            lit = int(np.count_nonzero((first != self._image) | (second != self._image))) or 1
            error = cv2.norm(difference, cv2.NORM_L2SQR) / lit
            reply["difference"] = {
                "gain": DIFFERENCE_GAIN,
                "worst": int(difference.max()),
                "psnr": 10 * math.log10(255**2 / max(error, 1e-9)),
            }
        return reply

    def fill(self, estimator: Estimator) -> Lighting:
        return estimator.fill(self._image)

    def full_size(self, lighting: Lighting, suffix: str) -> bytes:
        relit = self._relighter.relight(self._photo.editable, lighting)
        return encode_photo(self._photo.edited(relit), suffix)
