"""The one step at full size: enlarge the canvas's maps and apply them to the original."""

import math

import cv2
import numpy as np

from relight.pipeline.geometry import Grid, to_unit
from relight.pipeline.maps import Maps
from relight.pipeline.matte import share_of
from relight.pipeline.own_mask import OwnMask
from relight.pipeline.rasters import tripled
from relight.pipeline.threads import for_each

_TILE_PIXELS = 40_000  # Small enough for a tile's floats to stay in the CPU's cache.
_LEAST_TILE_CELLS = 8  # Along a side. Each tile also enlarges a rim of its neighbours' cells.
_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def composite(
    image: np.ndarray,
    canvas: Grid,
    maps: Maps,
    support: np.ndarray,
    mask: OwnMask | None = None,
    *,
    in_place: bool = False,
) -> np.ndarray:
    """image * gain + offset, within `mask`. The maps are the identity where `support` is 0."""
    image = image if in_place else image.copy()
    factor = round(canvas.pitch[0])
    left, top = round(canvas.window.left), round(canvas.window.top)
    reach = cv2.dilate((support > 0).view(np.uint8), np.ones((3, 3), np.uint8))
    side = max(math.isqrt(_TILE_PIXELS) // factor, _LEAST_TILE_CELLS)
    levels = Maps(maps.gain, maps.offset * np.iinfo(image.dtype).max)

    def light_band(row: int) -> None:
        start, _, length, _ = cv2.boundingRect(reach[row : row + side])
        for column in range(start, start + length, side):
            x, y, width, height = cv2.boundingRect(reach[row : row + side, column : column + side])
            if width:
                down = _Span(row + y, height, factor, top, image.shape[0])
                across = _Span(column + x, width, factor, left, image.shape[1])
                _light_tile(image, levels, mask, down, across)

    for_each(light_band, range(0, canvas.rows, side), canvas.window)
    return image


class _Span:
    """Some of the canvas's cells along one axis, and the photo's pixels under them."""

    def __init__(self, start: int, count: int, factor: int, origin: int, pixels: int) -> None:
        stop = start + count
        self.factor = factor
        self.cells = slice(max(start - 1, 0), stop + 1)  # With neighbours, for the bilinear taps.
        remainder = pixels - origin - stop * factor
        self.spare = remainder if remainder < factor else 0  # What halving an odd size dropped.
        length = count * factor + self.spare
        self.pixels = slice(origin + start * factor, origin + start * factor + length)
        skip = (start - self.cells.start) * factor
        self.inner = slice(skip, skip + length)


def _light_tile(
    image: np.ndarray, levels: Maps, mask: OwnMask | None, down: _Span, across: _Span
) -> None:
    gain, offset = (_enlarged(raster, down, across) for raster in levels)
    if mask and (alpha := mask.alpha[down.pixels, across.pixels]).min() < 255:
        weight = tripled(share_of(to_unit(alpha), _enlarged(mask.backlight, down, across)))
        gain, offset = 1 + (gain - 1) * weight, offset * weight
    tile = image[down.pixels, across.pixels]
    scaled = cv2.multiply(tile, gain, gain, dtype=cv2.CV_32F)
    cv2.add(scaled, offset, tile, dtype=_DEPTHS[image.dtype])


def _enlarged(raster: np.ndarray, down: _Span, across: _Span) -> np.ndarray:
    cells = raster[down.cells, across.cells]
    if down.spare or across.spare:
        cells = cv2.copyMakeBorder(cells, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    return cv2.resize(cells, None, fx=across.factor, fy=down.factor)[down.inner, across.inner]
