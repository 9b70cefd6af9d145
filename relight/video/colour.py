"""Shows a video frame to the pipeline as RGB, and adds the change back to its own YUV planes.

Nothing goes through a round trip, so range, gamut and HDR highlights stay as they were.
"""

from functools import cache
from typing import cast

import av
import cv2
import numpy as np

from relight.contract import GAMMA

# Numbers from ITU-T H.273, as FFmpeg reports them.
BT709, LIMITED_RANGE, FULL_RANGE, PQ, HLG = 1, 1, 2, 16, 18
_BT601_WEIGHTS = (0.299, 0.114)
_RED_AND_BLUE_WEIGHTS = {BT709: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_HEADROOM = 4.0  # What the pipeline sees as white in HDR, in diffuse whites.


def _hlg_to_linear(signal: np.ndarray) -> np.ndarray:
    """In diffuse whites, which ITU-R BT.2408 puts at 75% of the signal."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, bright) / 0.265


def _pq_to_linear(signal: np.ndarray) -> np.ndarray:
    """In diffuse whites of 203 nits."""
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return ratio ** (1 / 0.1593017578125) * 10_000 / 203


@cache
def _tables(transfer: int) -> tuple[np.ndarray, np.ndarray]:
    """16-bit look-ups from an HDR signal to plain gamma, where a gain means exposure, and back."""
    steps = np.linspace(0, 1, 1 << 16)
    linear = _pq_to_linear(steps) if transfer == PQ else _hlg_to_linear(steps)
    gamma = (linear / min(_HEADROOM, linear[-1])) ** (1 / GAMMA)
    there, back = np.minimum(gamma, 1), np.interp(steps, gamma, steps)
    return np.rint(there * 65535).astype(np.uint16), np.rint(back * 65535).astype(np.uint16)


def _planes(frame: av.VideoFrame, dtype: type) -> list[np.ndarray]:
    return [
        np.frombuffer(cast(bytes, plane), dtype).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


class YuvPicture:
    """A planar frame of 8 or 10 bits. `rgb` is 8-bit or 16-bit to match."""

    def __init__(self, frame: av.VideoFrame) -> None:
        self._frame = frame
        bits = frame.format.components[0].bits
        self._dtype = np.uint8 if bits == 8 else np.uint16
        self._top = 2**bits - 1
        self._hdr = _tables(frame.color_trc) if bits > 8 and frame.color_trc in (PQ, HLG) else None

        red, blue = _RED_AND_BLUE_WEIGHTS.get(frame.colorspace, _BT601_WEIGHTS)
        luma = np.array([red, 1 - red - blue, blue])
        rows = [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
        unit, full = 2 ** (bits - 8), frame.color_range == FULL_RANGE
        spans = np.full(3, self._top) if full else np.array([219, 224, 224]) * unit
        zero = np.array([0 if full else 16, 128, 128]) * unit
        self._to_yuv = spans[:, None] * rows / np.iinfo(self._dtype).max
        to_rgb = np.linalg.inv(self._to_yuv)

        size = frame.width, frame.height
        yuv = cv2.merge([cv2.resize(plane, size) for plane in _planes(frame, self._dtype)])
        signal = cv2.transform(yuv.astype(np.float32), np.column_stack([to_rgb, -to_rgb @ zero]))
        rgb: np.ndarray = _rounded(signal, np.iinfo(self._dtype).max).astype(self._dtype)
        self.rgb: np.ndarray = self._hdr[0].take(rgb) if self._hdr else rgb

    def edited(self, rgb: np.ndarray) -> av.VideoFrame:
        """A new frame, since a decoder goes on predicting from the old one."""
        after, before = (self._hdr[1].take(x) if self._hdr else x for x in (rgb, self.rgb))
        change = cv2.transform(cv2.subtract(after, before, dtype=cv2.CV_32F), self._to_yuv)
        frame = av.VideoFrame(self._frame.width, self._frame.height, self._frame.format.name)
        planes = _planes(frame, self._dtype), _planes(self._frame, self._dtype), cv2.split(change)
        for new, old, delta in zip(*planes, strict=True):
            delta = cv2.resize(delta, old.shape[::-1], interpolation=cv2.INTER_AREA)
            new[:] = _rounded(delta + old, self._top)
        copy_colour(self._frame, frame)
        return frame


def _rounded(values: np.ndarray, top: int) -> np.ndarray:
    return np.clip(np.rint(values, out=values), 0, top, out=values)


def copy_colour(source: av.VideoFrame, target: av.VideoFrame | av.VideoCodecContext) -> None:
    for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(target, name, getattr(source, name))


def as_planar(frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """4:2:0, which every player takes, unless a side is odd. 10-bit if it was more than 8."""
    layout = "yuv444p" if width % 2 or height % 2 else "yuv420p"
    if frame.format.components[0].bits > 8:
        layout += "10le"
    if not (frame.format.is_rgb or frame.format.has_palette):
        return frame.reformat(
            width,
            height,
            layout,
            src_color_range=frame.color_range,
            dst_color_range=frame.color_range,
        )
    planar = frame.reformat(width, height, layout, dst_colorspace="ITU709", dst_color_range="MPEG")
    planar.colorspace, planar.color_range = BT709, LIMITED_RANGE
    return planar
