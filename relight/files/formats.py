"""The kinds of file that relight reads and writes, by suffix."""

PHOTO_FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jfif": "JPEG",
    ".png": "PNG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".heic": "HEIF",
    ".heif": "HEIF",
    ".avif": "AVIF",
}
VIDEO_OUTPUTS = (".mp4", ".mov", ".mkv", ".webm")
VIDEO_STAND_INS = {".gif": ".mp4", ".m4v": ".mp4", ".avi": ".mkv", ".3gp": ".mp4", ".mts": ".mkv"}
"""Formats that are only read, and what a folder's run writes in their place."""

VIDEO_SUFFIXES = (*VIDEO_OUTPUTS, *VIDEO_STAND_INS)
