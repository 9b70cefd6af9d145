"""A phone stores its frames sideways, with a matrix that tells players how to turn them."""

import av
import cv2
import numpy as np


class Orientation:
    def __init__(self, frame: av.VideoFrame) -> None:
        stored = frame.side_data.get("DISPLAYMATRIX")
        self.matrix = None if stored is None else np.frombuffer(bytes(stored), np.int32).tolist()
        # A stored (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d, *_ = self.matrix or (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._flips = [axis for axis, sign in enumerate((down, across)) if sign < 0]

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        return self._flipped(self._turned(pixels))

    def stored(self, pixels: np.ndarray) -> np.ndarray:
        return self._turned(self._flipped(pixels))

    def _turned(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.transpose(pixels) if self._transposed else pixels

    def _flipped(self, pixels: np.ndarray) -> np.ndarray:
        for axis in self._flips:
            pixels = cv2.flip(pixels, axis)
        return pixels
