"""Sets up an output that matches its source in all but the light."""

import re
from collections.abc import Mapping
from typing import Literal

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from relight.video.colour import copy_colour
from relight.video.orientation import Orientation

_ENCODERS = {
    "libx264": {"crf": "17", "preset": "veryfast"},
    "libx265": {"crf": "18", "preset": "superfast", "x265-params": "log-level=none"},
    "libvpx-vp9": {"crf": "22", "b": "0", "cpu-used": "5", "row-mt": "1"},
}
# Cameras hide places in many private tags, so only these are carried over.
_DESCRIPTIVE = re.compile(r"title|artist|copyright|date|language|creation_?(time|date)|make|model")
_LOCATION = re.compile(r"location.*|iso6709")


def _kept(tags: Mapping[str, str], keep_location: bool) -> dict[str, str]:
    wanted = (_DESCRIPTIVE, _LOCATION) if keep_location else (_DESCRIPTIVE,)
    return {
        key: value
        for key, value in tags.items()
        if any(pattern.fullmatch(key.lower().rpartition(".")[2]) for pattern in wanted)
    }


class Writer:
    def __init__(
        self,
        source: InputContainer,
        output: OutputContainer,
        first: av.VideoFrame,
        orientation: Orientation,
        *,
        keep_location: bool,
    ) -> None:
        self._output = output
        output.metadata.update(_kept(source.metadata, keep_location))
        if place := output.metadata.get("com.apple.quicktime.location.ISO6709"):
            output.metadata.setdefault("location", place)
        self._video = self._add_video(source.streams.video[0], first)
        if orientation.matrix:
            self._video.set_display_matrix(orientation.matrix)
        self._copies: dict[int, Stream] = {}
        self._recoded: dict[int, av.AudioStream] = {}
        for stream in (*source.streams.audio, *source.streams.subtitles):
            if added := self._add_companion(stream):
                added.metadata.update(_kept(stream.metadata, keep_location=False))

    def write_frame(self, frame: av.VideoFrame) -> None:
        self._output.mux(self._video.encode(frame))

    def carry(self, packet: av.Packet) -> None:
        """Sound and subtitles."""
        index = packet.stream_index
        if index in self._recoded:
            for frame in packet.decode():
                self._output.mux(self._recoded[index].encode(frame))
        elif index in self._copies and packet.size:
            packet.stream = self._copies[index]
            self._output.mux(packet)

    def finish(self) -> None:
        self._output.mux(self._video.encode(None))
        for stream in self._recoded.values():
            self._output.mux(stream.encode(None))

    @property
    def _is_webm(self) -> bool:
        return self._output.format.name == "webm"

    def _add_video(self, source: av.VideoStream, first: av.VideoFrame) -> av.VideoStream:
        deep = first.format.components[0].bits > 8
        codec = "libvpx-vp9" if self._is_webm else "libx265" if deep else "libx264"
        video = self._output.add_stream(codec, source.guessed_rate or 30, dict(_ENCODERS[codec]))
        assert isinstance(video, av.VideoStream)
        coder = video.codec_context
        coder.width, coder.height, coder.pix_fmt = first.width, first.height, first.format.name
        if source.time_base:
            video.time_base = coder.time_base = source.time_base
        copy_colour(first, coder)
        if source.sample_aspect_ratio:
            coder.sample_aspect_ratio = source.sample_aspect_ratio
        if codec == "libx265" and self._output.format.name != "matroska":
            coder.codec_tag = "hvc1"  # The only tag that Apple's players take.
        return video

    def _add_companion(self, stream: Stream) -> Stream | None:
        if stream.codec_context is None:
            return None  # FFmpeg cannot read it: an iPhone's spatial twin of its stereo track.
        if stream.codec_context.codec.canonical_name in self._output.supported_codecs:
            self._copies[stream.index] = self._output.add_stream_from_template(stream)
            return self._copies[stream.index]
        if isinstance(stream, av.AudioStream):
            codec: Literal["libopus", "aac"] = "libopus" if self._is_webm else "aac"
            layout = "mono" if stream.codec_context.channels == 1 else "stereo"
            self._recoded[stream.index] = self._output.add_stream(codec, 48_000, layout=layout)
            return self._recoded[stream.index]
        return None
