"""Writes a photo with its alpha, profile, capture data and depth, as far as the format allows."""

import io
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from relight.errors import ImageError
from relight.files.formats import PHOTO_FORMATS
from relight.files.photo import Photo
from relight.pipeline.arrays import eight_bit
from runtimes.atomic import write_atomically

_EXIF_HEADER = b"Exif\0\0"
_HOLD_GREY = ("JPEG", "PNG", "TIFF")
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": "4:4:4"},
    "PNG": {"compress_level": 3},
    "WEBP": {"quality": 95, "exact": True},
    "AVIF": {"quality": 90, "subsampling": "4:4:4", "speed": 8},
    "HEIF": {"quality": 80, "enc_params": {"preset": "fast"}},
}


def write_photo(photo: Photo, path: Path) -> None:
    write_atomically(path, encode_photo(photo, path.suffix))


def encode_photo(photo: Photo, suffix: str) -> bytes:
    kind = PHOTO_FORMATS.get(suffix.lower())
    if kind is None:
        raise ImageError(f"a photo cannot be written as {suffix!r}: use {', '.join(PHOTO_FORMATS)}")
    if kind == "JPEG" and photo.alpha is not None:
        if eight_bit(photo.alpha).min() < 255:
            raise ImageError("JPEG would lose its transparency: write it as .png or .webp")
        photo = replace(photo, alpha=None)
    channels, icc = _stored(photo, kind)
    try:
        if kind == "TIFF":
            return _tiff(channels, icc, photo.exif)
        if kind == "HEIF":
            return _heif(channels, icc, photo.exif)
        if kind == "PNG" and channels.dtype == np.uint16:
            return _deep_png(channels, icc, photo.exif)
        file = io.BytesIO()
        image = Image.fromarray(eight_bit(channels))
        image.save(file, kind, icc_profile=icc, exif=photo.exif, **_OPTIONS[kind])
    except (OSError, ValueError, RuntimeError) as error:
        raise ImageError(f"it cannot be written as {kind}: {error}") from error
    return file.getvalue()


def _stored(photo: Photo, kind: str) -> tuple[np.ndarray, bytes | None]:
    """The channels to write, and a profile that is valid for them."""
    # OpenCV has no 16-bit grey with alpha.
    deep_alpha = photo.alpha is not None and photo.pixels.dtype == np.uint16
    as_grey = photo.grey and kind in _HOLD_GREY and not deep_alpha
    pixels, profile = photo.pixels, photo.profile
    if profile and profile.mode == "L" and not as_grey:
        pixels = photo.srgb * pixels.dtype.type(np.iinfo(pixels.dtype).max // 255)
        profile = None
    if as_grey and (profile is None or profile.mode == "L"):
        pixels = pixels[..., 0]
    channels = pixels if photo.alpha is None else np.dstack([pixels, photo.alpha])
    return np.ascontiguousarray(channels), profile.icc if profile else None


def _heif(channels: np.ndarray, icc: bytes | None, exif: bytes) -> bytes:
    import pillow_heif

    mode = "RGBA"[: channels.shape[2]] + (";16" if channels.dtype == np.uint16 else "")
    file = io.BytesIO()
    metadata = {name: data for name, data in (("icc_profile", icc), ("exif", exif)) if data}
    pillow_heif.encode(
        mode, channels.shape[1::-1], channels.tobytes(), file, **metadata, **_OPTIONS["HEIF"]
    )
    return file.getvalue()


def _deep_png(channels: np.ndarray, icc: bytes | None, exif: bytes) -> bytes:
    if channels.ndim == 3:
        channels = channels[..., [2, 1, 0, 3][: channels.shape[2]]]
    png = cv2.imencode(".png", channels)[1].tobytes()
    chunks = [b"iCCPICC\0\0" + zlib.compress(icc)] if icc else []
    chunks += [b"eXIf" + exif.removeprefix(_EXIF_HEADER)] if exif else []
    extra = b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)
    header_end = 33
    return png[:header_end] + extra + png[header_end:]


def _tiff(channels: np.ndarray, icc: bytes | None, exif: bytes) -> bytes:
    """An EXIF block is a TIFF without pixels. No library writes both it and 16-bit colour."""
    tags = Image.Exif()
    tags.load(exif)
    tags.endian = "<"
    rows, columns, samples = np.atleast_3d(channels).shape
    strip = zlib.compress(channels.astype(channels.dtype.newbyteorder("<")).tobytes(), 1)
    tags.update(
        {
            Base.ImageWidth: columns,
            Base.ImageLength: rows,
            Base.BitsPerSample: (8 * channels.itemsize,) * samples,
            Base.Compression: 8,  # Deflate
            Base.PhotometricInterpretation: 2 if samples > 2 else 1,
            Base.SamplesPerPixel: samples,
            Base.RowsPerStrip: rows,
            Base.StripOffsets: 0,  # Pillow moves this to the end of the block.
            Base.StripByteCounts: len(strip),
        }
    )
    if samples in (2, 4):
        tags[Base.ExtraSamples] = 2  # Alpha, not premultiplied
    if icc:
        tags[Base.InterColorProfile] = icc
    return tags.tobytes().removeprefix(_EXIF_HEADER) + strip
