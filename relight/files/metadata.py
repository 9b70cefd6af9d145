"""Which of a photo's EXIF data a relit copy keeps."""

from PIL import Image
from PIL.ExifTags import IFD, Base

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
    kept.update({tag: exif[tag] for tag in _DESCRIPTIVE if tag in exif})
    if capture := {
        tag: value for tag, value in exif.get_ifd(IFD.Exif).items() if tag not in _STALE
    }:
        kept[IFD.Exif] = capture
    if keep_location and (location := exif.get_ifd(IFD.GPSInfo)):
        kept[IFD.GPSInfo] = location
    return kept.tobytes() if kept else b""
