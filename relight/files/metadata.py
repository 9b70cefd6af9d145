"""Which of a photo's EXIF data a relit copy keeps."""

import struct
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

_DESCRIPTIVE = (
    Base.Make,
    Base.Model,
    Base.Software,
    Base.DateTime,
    Base.Artist,
    Base.Copyright,
    Base.ImageDescription,
    Base.XResolution,
    Base.YResolution,
    Base.ResolutionUnit,
)
# Maker notes can hide previews and places. The others describe the pixels as they were stored.
_STALE = (
    Base.MakerNote,
    IFD.Interop,
    Base.ExifImageWidth,
    Base.ExifImageHeight,
    Base.SubjectLocation,
    0x9214,  # SubjectArea
)


def capture_data(exif: Image.Exif, *, keep_location: bool) -> bytes:
    """A new EXIF block, so with no orientation and no thumbnail. Empty if nothing is left."""
    kept = Image.Exif()
    kept.update(_writable({tag: exif[tag] for tag in _DESCRIPTIVE if tag in exif}, None))
    if capture := {
        tag: value for tag, value in exif.get_ifd(IFD.Exif).items() if tag not in _STALE
    }:
        kept[IFD.Exif] = _writable(capture, IFD.Exif)
    if keep_location and (location := exif.get_ifd(IFD.GPSInfo)):
        kept[IFD.GPSInfo] = _writable(location, IFD.GPSInfo)
    return kept.tobytes() if kept else b""


def _writable(tags: dict[int, Any], group: int | None) -> dict[int, Any]:
    """Cameras and editors store some tags as the wrong type, which must not cost the others."""
    kept = {}
    for tag, value in tags.items():
        with suppress(struct.error, TypeError, ValueError, AttributeError, OverflowError):
            directory = ImageFileDirectory_v2(group=group)
            directory[tag] = value
            directory.tobytes()
            kept[tag] = value
    return kept
