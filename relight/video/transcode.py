"""Relights a video file frame by frame, so memory does not grow with its length."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from relight.errors import ImageError, NoFaceError
from relight.light import Lights, as_lighting
from relight.pipeline.arrays import check_size
from relight.pipeline.relighter import Relighter
from relight.video.colour import YuvPicture, as_planar
from relight.video.frames import explaining_damage, open_video
from relight.video.orientation import Orientation
from relight.video.writer import Writer
from runtimes.atomic import atomic_file

_MISSING_SECONDS = 0.5


def relight_video(
    relighter: Relighter,
    source: Path,
    target: Path,
    lights: Lights = None,
    *,
    keep_location: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> None:
    """Replaces `target` once all of it is written. Raises NoFaceError if no frame has a face."""
    lighting, stream, faces_seen = as_lighting(lights), relighter.stream(), False
    source.stat()  # So that a missing file is reported as one.
    with explaining_damage():
        first, orientation = _first_frame(source)
        with (
            open_video(source) as reader,
            atomic_file(target) as partial,
            av.open(str(partial.absolute()), "w") as output,
        ):
            writer = Writer(reader, output, first, orientation, keep_location=keep_location)
            # The stream is a frame late, so each frame waits here for its relit picture.
            waiting: deque[tuple[av.VideoFrame, YuvPicture]] = deque()

            def upright_frames() -> Iterator[np.ndarray]:
                for frame in _frames(reader, writer, on_progress):
                    picture = YuvPicture(as_planar(frame, first.width, first.height))
                    waiting.append((frame, picture))
                    yield orientation.upright(picture.rgb)

            times = (waiting[-1][0].time for _ in count())
            for relit in stream.relight_all(upright_frames(), lighting, timestamps=times):
                frame, picture = waiting.popleft()
                faces_seen |= stream.face_count > 0
                edited = picture.edited(orientation.stored(relit))
                edited.pts, edited.duration = frame.best_effort_timestamp, frame.duration
                edited.time_base = reader.streams.video[0].time_base
                writer.write_frame(edited)
            if not faces_seen:
                raise NoFaceError("no face was found in any frame")
            writer.finish()


def _frames(
    reader: InputContainer, writer: Writer, on_progress: Callable[[float], None]
) -> Iterator[av.VideoFrame]:
    """The pictures. What else the file holds goes straight to the writer."""
    video, clock = reader.streams.video[0], _Clock(reader)
    video.codec_context.thread_type = "AUTO"
    for packet in reader.demux():
        on_progress(clock.advance(packet))
        if packet.stream_index == video.index:
            yield from video.decode(packet)
        else:
            writer.carry(packet)
    clock.check_complete()


def _first_frame(source: Path) -> tuple[av.VideoFrame, Orientation]:
    """Only a decoded frame tells its colours and rotation, and the output needs them up front."""
    with open_video(source) as reader:
        frame = next(reader.decode(video=0), None) if reader.streams.video else None
    if frame is None:
        raise ImageError("it holds no video frames")
    check_size(frame.width, frame.height)
    return as_planar(frame, frame.width, frame.height), Orientation(frame)


class _Clock:
    """How much of the length that a file declares has been read."""

    def __init__(self, reader: InputContainer) -> None:
        self._declared = (reader.duration or 0) / av.time_base
        self._reached = 0.0

    def advance(self, packet: av.Packet) -> float:
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            end = float((stamp + (packet.duration or 0)) * packet.time_base)
            self._reached = max(self._reached, end)
        return min(self._reached / self._declared, 1) if self._declared else 0

    def check_complete(self) -> None:
        """FFmpeg takes a file that was cut short for one that has ended."""
        if self._reached < self._declared - _MISSING_SECONDS:
            raise ImageError(f"it is cut short at {self._reached:.1f} s of {self._declared:.1f} s")
