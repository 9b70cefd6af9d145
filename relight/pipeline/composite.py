"""The one step at full size: enlarge the canvas's maps and apply them to the original."""

import cv2
import numpy as np

from relight.pipeline.geometry import Grid, to_unit
from relight.pipeline.maps import Maps
from relight.pipeline.rasters import tripled

_STRIP_PIXELS = 40_000  # Small enough for a strip's floats to stay in the CPU's cache.
_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def composite(
    image: np.ndarray, canvas: Grid, maps: Maps, support: np.ndarray, mask: np.ndarray | None = None
) -> np.ndarray:
    """image * gain + offset, within `mask`. The maps are the identity where `support` is 0."""
    result = image.copy()
    white = np.iinfo(image.dtype).max
    factor = round(canvas.pitch[0])
    left, top = round(canvas.window.left), round(canvas.window.top)
    reach = cv2.dilate((support > 0).view(np.uint8), np.ones((3, 3), np.uint8))
    step = max(_STRIP_PIXELS // (canvas.columns * factor**2), 8)
    for row in range(0, canvas.rows, step):
        first, _, count, _ = cv2.boundingRect(reach[row : row + step])
        if not count:
            continue
        down = _Span(row, row + step, canvas.rows, factor, top, image.shape[0])
        across = _Span(first, first + count, canvas.columns, factor, left, image.shape[1])
        gain = _enlarged(maps.gain[down.cells, across.cells], down, across, factor)
        offset = _enlarged(maps.offset[down.cells, across.cells] * white, down, across, factor)
        strip = result[down.pixels, across.pixels]
        if mask is not None:
            weight = tripled(to_unit(mask[down.pixels, across.pixels]))
            gain, offset = 1 + (gain - 1) * weight, offset * weight
        cv2.add(strip * gain, offset, strip, dtype=_DEPTHS[image.dtype])
    return result


class _Span:
    """Some of the canvas's cells along one axis, and the photo's pixels under them."""

    def __init__(
        self, start: int, stop: int, cells: int, factor: int, origin: int, pixels: int
    ) -> None:
        stop = min(stop, cells)
        self.cells = slice(max(start - 1, 0), stop + 1)  # With neighbours, for the bilinear taps.
        remainder = pixels - origin - stop * factor
        self.spare = remainder if remainder < factor else 0  # What halving an odd size dropped.
        length = (stop - start) * factor + self.spare
        self.pixels = slice(origin + start * factor, origin + start * factor + length)
        skip = (start - self.cells.start) * factor
        self.inner = slice(skip, skip + length)


def _enlarged(cells: np.ndarray, down: _Span, across: _Span, factor: int) -> np.ndarray:
    if down.spare or across.spare:
        cells = cv2.copyMakeBorder(cells, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    return cv2.resize(cells, None, fx=factor, fy=factor)[down.inner, across.inner]
