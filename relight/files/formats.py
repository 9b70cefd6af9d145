"""The kinds of file that relight reads and writes, by suffix."""

from collections.abc import Collection
from pathlib import Path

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


def files_under(folder: Path, suffixes: Collection[str] = PHOTO_FORMATS) -> list[Path]:
    """The photos at any depth, in name order, without hidden files and folders."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder")
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
