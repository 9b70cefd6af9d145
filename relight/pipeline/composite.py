"""The one step at full size: enlarge the canvas's maps and apply them to the original."""

import cv2
import numpy as np

from relight.pipeline.geometry import Grid, to_unit
from relight.pipeline.maps import Maps
from relight.pipeline.rasters import tripled

_STRIP_PIXELS = 40_000  # Small enough for a strip's floats to stay in the CPU's cache.
_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def composite(
    image: np.ndarray,
    canvas: Grid,
    change: Maps,
    support: np.ndarray,
    mask: np.ndarray | None = None,
) -> np.ndarray:
    """image + (image * gain + offset) * mask. `change` must be zero wherever `support` is."""
    result = image.copy()
    factor = round(canvas.pitch[0])
    left, top = round(canvas.window.left), round(canvas.window.top)
    # One more pixel on every side, for the bilinear taps and for what halving an odd size drops.
    gain, offset, support = (
        cv2.copyMakeBorder(raster, 1, 2, 1, 2, cv2.BORDER_REPLICATE)
        for raster in (change.gain + 1, change.offset * np.iinfo(image.dtype).max, support)
    )
    spare_rows = image.shape[0] - top < (canvas.rows + 1) * factor
    spare_columns = image.shape[1] - left < (canvas.columns + 1) * factor
    rows, columns = canvas.rows + spare_rows, canvas.columns + spare_columns
    step = max(_STRIP_PIXELS // (columns * factor**2), 8)
    for row in range(0, rows, step):
        stop = min(row + step, rows)
        touched = np.flatnonzero(support[row : stop + 2].any(0))
        if not touched.size:
            continue
        first, last = max(touched[0] - 2, 0), min(touched[-1] + 1, columns)
        index = np.s_[
            top + row * factor : top + stop * factor, left + first * factor : left + last * factor
        ]
        strip = result[index]
        if not strip.size:
            continue
        inner = np.s_[factor : factor + strip.shape[0], factor : factor + strip.shape[1]]
        scale, relit = (
            cv2.resize(raster[row : stop + 2, first : last + 2], None, fx=factor, fy=factor)[inner]
            for raster in (gain, offset)
        )
        cv2.accumulateProduct(strip.astype(np.float32), scale, relit)
        if mask is not None:
            relit = strip + (relit - strip) * tripled(to_unit(mask[index]))
        cv2.add(relit, (0, 0, 0, 0), strip, dtype=_DEPTHS[image.dtype])
    return result
