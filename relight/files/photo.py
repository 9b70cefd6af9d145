"""Reads a photo, however it was saved, as upright RGB with all that a copy must keep."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageCms, UnidentifiedImageError
from PIL.ExifTags import Base

from relight.errors import ImageError
from relight.files.metadata import capture_data
from relight.files.profiles import Profile, icc_for_primaries
from relight.pipeline.arrays import MAX_PIXELS, check_size, eight_bit

_HDR_TRANSFERS = (16, 18)  # PQ and HLG, in ITU-T H.273.
_GREY_MODES = ("1", "L", "LA", "I;16", "I;16B", "I;16L")
# For each EXIF orientation: whether to mirror, then how many quarter turns anticlockwise.
_UPRIGHT = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}

# Pillow's own guard against decompression bombs stops short of a 200 MP phone's photos.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray
    """Upright RGB, uint8 or uint16, in the colours of `profile`, or sRGB without one."""

    alpha: np.ndarray | None = None
    profile: Profile | None = None
    exif: bytes = b""
    grey: bool = False

    @cached_property
    def srgb(self) -> np.ndarray:
        """As 8-bit sRGB."""
        if self.profile is None or self.profile.is_srgb:
            return eight_bit(self.pixels)
        return self.profile.to_srgb(eight_bit(self.pixels))

    @property
    def editable(self) -> np.ndarray:
        """sRGB, at the photo's own depth where that needs no conversion."""
        return self.pixels if self.profile is None or self.profile.is_srgb else self.srgb

    def edited(self, srgb: np.ndarray) -> "Photo":
        """This photo, with `editable` changed to `srgb`."""
        if self.grey and not np.array_equal(srgb[..., :2], srgb[..., 1:]):
            return replace(self, pixels=srgb, profile=None, grey=False)
        if self.profile is None or self.profile.is_srgb:
            return replace(self, pixels=srgb)
        # Only the change goes back, so colours beyond sRGB and the background stay exact.
        after, before = self.profile.from_srgb(srgb), self.profile.from_srgb(self.srgb)
        scale = self.pixels.dtype.type(np.iinfo(self.pixels.dtype).max // 255)
        brightened = cv2.add(self.pixels, cv2.subtract(after, before) * scale)
        return replace(self, pixels=cv2.subtract(brightened, cv2.subtract(before, after) * scale))


def read_photo(path: Path | str, *, keep_location: bool = False) -> Photo:
    return decode_photo(Path(path).read_bytes(), keep_location=keep_location)


def read_mask(path: Path) -> np.ndarray:
    """8 bits a pixel: the file's alpha if it has any transparency, and else its brightness."""
    photo = read_photo(path)
    if photo.alpha is not None and eight_bit(photo.alpha).min() < 255:
        return eight_bit(photo.alpha)
    return cv2.cvtColor(eight_bit(photo.pixels), cv2.COLOR_RGB2GRAY)


def decode_photo(data: bytes, *, keep_location: bool = False) -> Photo:
    with _explained(), _open(data) as image:
        check_size(*image.size)
        _check_kind(image, len(data))
        exif = capture_data(image.getexif(), keep_location=keep_location)
        profile = _profile(image)
        if image.mode == "CMYK" and profile:
            return Photo(np.ascontiguousarray(_upright(profile.to_srgb(image), image)), exif=exif)
        channels = _deep_channels(image, data) if _is_deep(image, data) else _channels(image)
        channels = _upright(channels, image)
        alpha = channels[..., 3].copy() if channels.shape[2] == 4 else None
        pixels = np.ascontiguousarray(channels[..., :3])
        photo = Photo(pixels, alpha, profile, exif, _is_grey(image, data))
        _ = photo.srgb  # A broken profile shows itself only when it is used.
        return photo


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError(
            "not a JPEG, PNG, WebP, TIFF, HEIC or AVIF photo, or a damaged one"
        ) from error
    except Image.DecompressionBombError as error:
        raise ImageError(f"it is past the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        RuntimeError,
        TypeError,
        struct.error,
        cv2.error,
        ImageCms.PyCMSError,
    ) as error:
        raise ImageError(f"the photo is damaged: {' '.join(str(error).split())}") from error


def _open(data: bytes) -> Image.Image:
    if data[4:8] != b"ftyp":
        # Naming the formats keeps Pillow from loading, and trusting, its forty other readers.
        return Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP", "TIFF"))
    import pillow_heif

    pillow_heif.register_heif_opener()
    return Image.open(io.BytesIO(data), formats=("AVIF", "HEIF"))


def _check_kind(image: Image.Image, length: int) -> None:
    if image.format in ("PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False):
        raise ImageError("it is an animation: convert it to MP4 to relight it as a video")
    if image.mode in ("I", "F"):
        raise ImageError("it has signed or 32-bit samples: save it with 8 or 16 bits")
    if image.format == "TIFF":  # libtiff would print its own complaint as well.
        tags = image.getexif()
        if (
            np.max(np.add(tags.get(Base.StripOffsets, 0), tags.get(Base.StripByteCounts, 0)))
            > length
        ):
            raise ImageError("the photo is damaged: it is cut short")


def _profile(image: Image.Image) -> Profile | None:
    numbered = image.info.get("nclx_profile") or {}
    if numbered.get("transfer_characteristics") in _HDR_TRANSFERS:
        raise ImageError("it is a PQ or HLG still: export it in standard range first")
    icc = image.info.get("icc_profile") or icc_for_primaries(numbered.get("color_primaries", 0))
    profile = Profile(icc) if icc else None
    # Viewers ignore a profile that is for other channels than the file has.
    fitting = {"CMYK": ("CMYK",), "RGBA": ("RGB", "L"), "RGB": ("RGB",), "P": ("RGB",)}
    return profile if profile and profile.mode in fitting.get(image.mode, ("L", "RGB")) else None


def _is_grey(image: Image.Image, data: bytes) -> bool:
    png_grey_with_alpha = image.format == "PNG" and data[25] == 4  # Pillow widens it at 16 bits.
    return image.mode in _GREY_MODES or png_grey_with_alpha


def _is_deep(image: Image.Image, data: bytes) -> bool:
    if image.format == "TIFF":
        return np.max(image.getexif().get(Base.BitsPerSample, 8)) == 16 and image.mode != "CMYK"
    return data[24] == 16 if image.format == "PNG" else image.info.get("bit_depth", 8) > 8


def _channels(image: Image.Image) -> np.ndarray:
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _upright(stored: np.ndarray, image: Image.Image) -> np.ndarray:
    if image.format == "TIFF":  # Both Pillow and OpenCV turn these as they read them.
        return stored
    mirror, turns = _UPRIGHT.get(image.getexif().get(Base.Orientation, 1), (False, 0))
    return np.rot90(stored[:, ::-1] if mirror else stored, turns)


def _deep_channels(image: Image.Image, data: bytes) -> np.ndarray:
    """Pillow holds only 8 bits of colour."""
    if image.format == "HEIF":
        import pillow_heif

        channels = np.array(pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False))
        return channels if channels.ndim == 3 else cv2.cvtColor(channels, cv2.COLOR_GRAY2RGB)
    by_plane = (
        image.format == "TIFF"
        and image.getexif().get(Base.PlanarConfiguration) == 2
        and image.mode not in _GREY_MODES
    )
    image.load()  # It reports damage in an exception, where OpenCV prints to the terminal.
    stored = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None or by_plane:
        raise ImageError("its 16-bit layout cannot be read: save it as interleaved RGB")
    if stored.ndim == 2:
        return cv2.cvtColor(stored, cv2.COLOR_GRAY2RGB)
    return cv2.cvtColor(stored, cv2.COLOR_BGRA2RGBA if stored.shape[2] == 4 else cv2.COLOR_BGR2RGB)
