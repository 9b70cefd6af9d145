"""Opens video files, and reads their frames for those who only look at them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from relight.errors import ImageError
from relight.pipeline.arrays import check_size, eight_bit
from relight.video.colour import YuvPicture, as_planar
from relight.video.orientation import Orientation

# FFmpeg would otherwise follow a playlist that is named like a video to other files and hosts.
_ONLY_VIDEO_FILES = {
    "format_whitelist": "mov,matroska,avi,gif,mpegts",
    "protocol_whitelist": "file",
}


def open_video(source: Path) -> InputContainer:
    return av.open(str(source.absolute()), options=_ONLY_VIDEO_FILES)


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise ImageError(f"not a video, or a damaged one: {error.strerror}") from error


def read_frames(source: Path) -> Iterator[np.ndarray]:
    """Upright 8-bit RGB."""
    with explaining_damage(), open_video(source) as reader:
        for frame in reader.decode(video=0) if reader.streams.video else ():
            check_size(frame.width, frame.height)
            picture = YuvPicture(as_planar(frame, frame.width, frame.height))
            yield eight_bit(Orientation(frame).upright(picture.rgb))
