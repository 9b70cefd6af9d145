"""Moves pixels between a photo's ICC profile and sRGB, where the networks work."""

import io
import struct
from functools import cached_property

import numpy as np
from PIL import Image, ImageCms

_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
_INTENT = ImageCms.Intent.RELATIVE_COLORIMETRIC
_FLAGS = ImageCms.Flags.BLACKPOINTCOMPENSATION
_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_PROBE = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * np.uint8(51)

# XYZ of red, green and blue under D50, by their ITU-T H.273 number.
_PRIMARIES = {
    9: ((0.67348, 0.27904, -0.00194), (0.16567, 0.67534, 0.02998), (0.12505, 0.04561, 0.79684)),
    12: ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407)),
}


class Profile:
    def __init__(self, icc: bytes) -> None:
        self.icc = icc
        self._profile = ImageCms.ImageCmsProfile(io.BytesIO(icc))
        self.mode = _MODES.get(self._profile.profile.xcolor_space.strip())

    @cached_property
    def is_srgb(self) -> bool:
        """Judged by what it does, since sRGB profiles go by many names."""
        return self.mode == "RGB" and np.abs(self.to_srgb(_PROBE) - _PROBE.astype(int)).max() <= 1

    def to_srgb(self, pixels: np.ndarray | Image.Image) -> np.ndarray:
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        return _transform(image.convert(self.mode), self._profile, _SRGB, "RGB")

    def from_srgb(self, pixels: np.ndarray) -> np.ndarray:
        return _transform(Image.fromarray(pixels), _SRGB, self._profile, str(self.mode))


def _transform(
    image: Image.Image,
    source: ImageCms.ImageCmsProfile,
    target: ImageCms.ImageCmsProfile,
    mode: str,
) -> np.ndarray:
    transform = ImageCms.buildTransform(source, target, image.mode, mode, _INTENT, flags=_FLAGS)
    return np.asarray(transform.apply(image).convert("RGB"))


def icc_for_primaries(number: int) -> bytes | None:
    """A profile for a HEIC that only numbers its gamut: sRGB's, with other primaries."""
    if number not in _PRIMARIES:
        return None
    icc = bytearray(_SRGB.tobytes().replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be")))
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), _PRIMARIES[number], strict=True):
        (start,) = struct.unpack_from(">I", icc, icc.index(tag) + 4)
        struct.pack_into(">3i", icc, start + 8, *(round(value * 65536) for value in xyz))
    return bytes(icc)
